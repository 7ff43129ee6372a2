"""The one analyser of Russian words. `dictionary` gives a word's cases and forms, and `lexicon` its lemmas."""

from functools import cache
from typing import Any


@cache
def analyzer() -> Any:
    """pymorphy3 on its own dictionary, which PYMORPHY2_DICT_PATH would replace with one that it cannot read."""
    from pymorphy3 import MorphAnalyzer
    from pymorphy3_dicts_ru import get_path

    return MorphAnalyzer(get_path(), "ru")
