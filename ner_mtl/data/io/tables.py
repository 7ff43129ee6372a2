"""CSV and TSV as people save them: any separator, Excel's `sep=` line, title rows, empty rows, stray quotes."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

from ner_mtl.data.io.decoding import Lines
from ner_mtl.data.io.reading import located
from ner_mtl.data.io.streams import Stream
from ner_mtl.errors import InputError

log = logging.getLogger(__name__)

Rows = Iterator[tuple[int, list[str]]]

_SEPARATORS = ",;\t|"
# Files with other separators are often written with no quoting: "Газпром" вырос.
_ALWAYS_QUOTED = ",;"
# A table of one column has no separator, so its commas are text.
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(r'(?i)"?sep=([^\r\n])"?[,;\t]*\s*')
_NUMBER = re.compile(r"\s*\d[\d\s.,:/-]*")
_LINES_BEFORE_HEADER = 30
_LONGEST_CELL = 100_000_000

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))


class Table(NamedTuple):
    # None if no row passes for one. The rows then start at the top of the file.
    header: list[str] | None
    # Each with its first line. An empty row has no cells.
    rows: Rows


def find_name(names: Collection[str], wanted: Sequence[str]) -> str | None:
    """The first wanted name that is among `names` in any letter case, as it is spelt there."""
    spellings = {name.strip().casefold(): name for name in reversed(list(names))}
    for name in wanted:
        if name.casefold() in spellings:
            return name if name in names else spellings[name.casefold()]
    return None


def split_line(line: str, separator: str, is_padded: bool = False) -> list[str]:
    """The cells of a row that is one line. Raises ValueError."""
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=is_padded))
    except csv.Error as error:
        raise ValueError(error) from None


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether lines that quotes join into one row look like a row each, so that the quotes are stray."""
    rows = [line.split(separator) for line in lines if line.strip()]
    firsts = [row[0].strip() for row in rows]
    if width == 1 or len(rows) == 1 or any(len(row) < width for row in rows):
        return False
    if all(first.isdecimal() and len(first) < 20 for first in firsts):
        return separator not in _ALWAYS_QUOTED or all(int(a) + 1 == int(b) for a, b in pairwise(firsts))
    kinds = {(len(row), bool(first), first[:1].isdecimal()) for row, first in zip(rows, firsts, strict=True)}
    return separator not in _ALWAYS_QUOTED and len(kinds) == 1 and len(rows[0]) == width


def _rows(stream: Stream, separator: str, width: int, is_padded: bool = False) -> Rows:
    put_back: deque[tuple[int, str]] = deque()

    def lines() -> Lines:
        while numbered := put_back.popleft() if put_back else next(stream.lines, None):
            yield numbered

    def row_lines(taken: list[tuple[int, str]]) -> Iterator[str]:
        yield taken[0][1]
        for numbered in stream.held(lines()):
            taken.append(numbered)
            yield numbered[1]

    for number, line in lines():
        cells = line.rstrip("\r\n").split(separator)
        if is_padded or '"' in line:
            taken = [(number, line)]
            reader = csv.reader(row_lines(taken), delimiter=separator, skipinitialspace=is_padded, strict=True)
            try:
                quoted = next(reader)
            except csv.Error as error:
                if separator in _ALWAYS_QUOTED or (len(taken) > 1 and len(cells) != width):
                    raise InputError(stream.name, f"broken quoting in this row: {error}", number) from None
                is_stray = True
            else:
                is_stray = separator not in _ALWAYS_QUOTED and len(cells) == width != len(quoted)
                is_stray |= len(taken) > 1 and _are_rows([line for _, line in taken], separator, width)
            if is_stray:
                put_back.extendleft(reversed(taken[1:]))
            else:
                cells = quoted
        yield number, cells if any(map(str.strip, cells)) else []


def _is_under_titles(cells: list[str], above: list[list[str]]) -> bool:
    """Whether only titles and empty rows are above: a row as wide as this one would be the header itself."""
    if len(cells) == 1:
        return not above or not _filled(above[-1])
    last = max(1, *(place for place, cell in enumerate(cells) if cell.strip()))
    return not any(_filled(row[last:]) for row in above)


def _looks_like_data(cells: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells)) and any(len(cell.split()) > 2 for cell in cells)


def _commonest_shape(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest width over 1, and that width."""
    return max(((count, width) for width, count in Counter(map(len, rows)).items() if width > 1), default=(0, 1))


def open_table(stream: Stream, is_header: Callable[[list[str]], object]) -> Table:
    """The header is the first row that `is_header` accepts, if only titles are above it."""
    head: list[tuple[int, str]] = []
    above: dict[str, list[list[str]]] = {separator: [] for separator in _SEPARATORS}
    for number, line in islice(stream.lines, _LINES_BEFORE_HEADER):
        if not head and (stated := _SEPARATOR_LINE.fullmatch(line)):
            above = {stated[1]: []}
            continue
        with located(stream.name, number):
            readings = {separator: split_line(line, separator, is_padded=True) for separator in above}
        for separator, cells in sorted(readings.items(), key=lambda reading: -len(reading[1])):
            is_likely = _filled(cells) and is_header(cells) and not _looks_like_data(cells)
            if is_likely and _is_under_titles(cells, above[separator]):
                if titles := sum(map(any, above[separator])):
                    log.warning("%s: skipped title rows above the header on line %d: %d", stream.name, number, titles)
                # A space after the header's separators says that all rows have one.
                is_padded = len(cells) > 1 and line.count(f"{separator} ") == len(cells) - 1
                return Table(cells, _rows(stream, separator if cells[1:] else _NO_SEPARATOR, len(cells), is_padded))
        head.append((number, line))
        for separator, cells in readings.items():
            above[separator].append(cells)
    separator = max(above, key=lambda separator: (_commonest_shape(above[separator])[0], separator == "\t"))
    width = _commonest_shape(above[separator])[1]
    stream = stream._replace(lines=chain(head, stream.lines))
    return Table(None, _rows(stream, separator if width > 1 else _NO_SEPARATOR, width))


def named_rows(
    source: str, header: list[str], rows: Rows, needed: int = 0
) -> tuple[list[str], Iterator[tuple[int, dict[str, str]]]]:
    """A distinct name for each column, and each row that is not empty by those names.

    A row may lack its last cells, but not that of the column `needed`.
    """
    names: dict[str, None] = {}
    for place, name in enumerate(map(str.strip, header), 1):
        while not name or name in names:
            name = f"{name or 'column'}_{place}"
        names[name] = None
    # Blank columns under no name are a spreadsheet's padding.
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]

    def by_name() -> Iterator[tuple[int, dict[str, str]]]:
        for number, cells in rows:
            if not cells or cells == header:  # tables joined by `cat` repeat it
                continue
            if len(cells) != len(names):
                if len(cells) <= needed or _filled(cells[len(names) :]):
                    raise InputError(source, f"this row has {len(cells)} cells, and the header {len(names)}", number)
                cells = (cells + [""] * len(names))[: len(names)]
            fields = dict(zip(names, cells, strict=True))
            for name in unnamed:
                if not fields[name]:
                    del fields[name]
            yield number, fields

    return list(names), by_name()


def read_table(stream: Stream, wanted: Sequence[str], advice: str = "") -> Iterator[tuple[int, str, dict[str, str]]]:
    """For each row: its first line, its cell in the wanted column, and its other cells by name."""
    header, rows = open_table(stream, lambda cells: find_name(cells, wanted))
    if header is None:
        if top := [row for row in islice(rows, 5) if row[1]] or list(islice((row for row in rows if row[1]), 1)):
            number, cells = max(top, key=lambda row: min(_filled(row[1]), 2))
            found = repr(", ".join(cell.strip()[:40] for cell in cells))[1:-1]
            problem = f"found no header with a column named {' or '.join(wanted)}; the columns are {found:.400}{advice}"
            raise InputError(stream.name, problem, number)
        return
    column = header.index(find_name(header, wanted) or "")
    names, records = named_rows(stream.name, header, rows, column)
    for number, fields in records:
        yield number, fields.pop(names[column]), fields
