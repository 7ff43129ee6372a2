"""A progress bar for work that is often short."""

from collections.abc import Iterable
from typing import Any

from ner_mtl._internal.logs import printable


def progress(
    items: Iterable[Any] | None = None, desc: str | None = None, total: int | None = None, unit: str = "", **more: Any
) -> Any:
    """A tqdm that appears after a second, only on a terminal, and goes when it is done."""
    from tqdm import tqdm  # slow to import, and tagging seldom needs it

    settings: dict[str, Any] = {"iterable": items, "unit_scale": unit == "B", "delay": 1, "disable": None} | more
    return tqdm(desc=desc and printable(desc), total=total, unit=unit, leave=False, **settings)
