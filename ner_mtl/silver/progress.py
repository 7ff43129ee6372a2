"""A progress bar that shows on a terminal, once work has taken a second."""

from functools import partial

from tqdm import tqdm

progress = partial(tqdm, unit="", unit_scale=True, delay=1, leave=False, disable=None)
