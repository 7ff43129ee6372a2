"""The borders between the cells of a table in plain text: tabs, bars and wide runs of spaces."""

import re
from collections.abc import Iterable, Sequence

from ner_mtl.document import Offsets

_PARAGRAPH_WORDS = 20  # in lower case; a row has fewer
_match_number = re.compile(r"(?:[\d.]{1,12}[.)]|\w\)|[-–—])\s++").match
# A bar that is no sign in a formula.
_has_bar = re.compile(r"^\||\s\|\s|\w\w\W?\|\W?\w\w|[│║]").search
_find_bars = re.compile(r"[\t|│║][\s|│║]*+").finditer
_find_tabs = re.compile(r"\t\s*+").finditer
_find_gaps = re.compile("[ \xa0]{2,}+").finditer


def has_cells(text: str) -> bool:
    """A quick test that passes most plain text by."""
    return "\t" in text or "|" in text or "│" in text or "║" in text or "   " in text or "\xa0\xa0" in text


def _in_columns(gaps: Iterable[Offsets], others: Iterable[Offsets]) -> list[Offsets]:
    """The gaps that start or end where one of the others does."""
    edges = {edge for start, end in others for edge in (-start, end)}
    return [(start, end) for start, end in gaps if -start in edges or end in edges]


def _is_prose(lines: Sequence[str], number: int, first: int, gaps: list[Offsets]) -> bool:
    """Whether a line's wide gaps only justify it, or are a typing slip."""
    line, below = lines[number], "".join(lines[number + 1 : number + 2])
    near = list(filter(None, [*lines[max(number - 2, 0) : number], *lines[number + 1 : number + 3]]))
    aligned = [other for other in near if _in_columns(gaps, (gap.span() for gap in _find_gaps(other))) == gaps]
    twins = sum(len(other) == len(line) for other in near)
    sizes = [len(gap) for gap in re.findall(" +", line[first:])] or [0]
    is_even, small_words = max(sizes) - min(sizes) < 2, sum(map(str.islower, line.split()))
    runs_on = line[first].islower() or below.lstrip("> ")[:1].islower() or small_words > 2
    if small_words > _PARAGRAPH_WORDS and max(sizes) < 5 and not aligned:
        return True
    if near and all(other in aligned or "   " in other.lstrip("> ") for other in near):
        return is_even and twins == len(near) and (runs_on or twins > max(len(aligned), 1))
    if sum(size > 2 for size in sizes) == 1 and max(sizes) < 5 and small_words > 2 and len(aligned) < 2:
        return True
    if is_even:
        return twins > 1 or (runs_on and bool(twins or (below and not aligned)))
    return runs_on and twins > 0 and not aligned


def cell_borders(lines: Sequence[str], margins: Sequence[int]) -> dict[int, list[Offsets]]:
    """By the number of the line. Its margin, and the space after a list's number, are no borders."""
    borders: dict[int, list[Offsets]] = {}
    gaps: dict[int, list[Offsets]] = {}
    wide: dict[int, list[Offsets]] = {}
    for number, (line, first) in enumerate(zip(lines, margins, strict=True)):
        if numbered := _match_number(line, first):
            first = numbered.end()
        if ("|" in line or "│" in line or "║" in line) and _has_bar(line[first:]):
            borders[number] = [found.span() for found in _find_bars(line, first)]
        elif line.find("\t", first) >= 0:
            borders[number] = [found.span() for found in _find_tabs(line, first)]
        elif own := [found.span() for found in _find_gaps(line, first)]:
            gaps[number], own = own, [(start, end) for start, end in own if end - start > 2]
            if own and not _is_prose(lines, number, first, gaps[number]):
                wide[number] = own
    for number, own in gaps.items():  # two spaces are enough in a column of wider gaps
        if own := _in_columns(own, (gap for near in range(number - 2, number + 3) for gap in wide.get(near, ()))):
            borders[number] = own
    return borders
