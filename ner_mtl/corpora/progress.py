"""A progress bar for a loop that is usually short."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def progress(items: Iterable[Item], doing: str, total: int | None = None, unit: str = "doc") -> Iterable[Item]:
    """It appears after a second, and only on a terminal."""
    return tqdm(items, doing, total, unit=unit, delay=1, leave=False, disable=None)
