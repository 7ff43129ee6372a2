"""CSV and TSV as people save them: any separator, Excel's `sep=` line, title rows, empty rows, stray quotes."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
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
# As in "# exported", "Date:" and "Sales, May 2024".
_NOTE = re.compile(r"^# |:\s*$|\b20\d\d\b")
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t])"[^"]*$')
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
    """Whether lines that quotes join into one row look like a row each."""
    rows = [line.split(separator) for line in lines if line.strip()]
    if width == 1 or len(rows) == 1 or any(len(row) == 1 for row in rows):
        return False
    if all(_NUMBER.fullmatch(row[0]) for row in rows):
        return True
    return separator not in _ALWAYS_QUOTED and all(len(row) == width and row[0].strip() for row in rows)


def _count_up(lines: list[str], separator: str) -> bool:
    """Whether the lines start with 7, 8, 9 or the like."""
    firsts = [line.partition(separator)[0].strip() for line in lines if line.strip()]
    is_numbered = all(first.isdecimal() and len(first) < 20 for first in firsts)
    return is_numbered and all(int(first) + 1 == int(following) for first, following in pairwise(firsts))


class _RowReader:
    """Quotes are read as CSV has them, unless they plainly belong to the text."""

    def __init__(self, stream: Stream, separator: str, width: int, is_padded: bool = False) -> None:
        self.stream, self.width, self.is_padded = stream, width, is_padded
        self.separator = separator if width > 1 else _NO_SEPARATOR
        self._put_back: deque[tuple[int, str]] = deque()

    def rows(self) -> Rows:
        for number, line in self._lines():
            cells = line.rstrip("\r\n").split(self.separator)
            if self.is_padded or '"' in line:
                cells = self._unquoted(number, line, cells)
            yield number, cells if any(map(str.strip, cells)) else []

    def _lines(self) -> Lines:
        while numbered := self._put_back.popleft() if self._put_back else next(self.stream.lines, None):
            yield numbered

    def _from(self, line: str, taken: list[tuple[int, str]]) -> Iterator[str]:
        yield line
        for numbered in self.stream.held(self._lines()):
            taken.append(numbered)
            yield numbered[1]

    def _unquoted(self, number: int, line: str, plain: list[str]) -> list[str]:
        """The cells of the row that starts on this line, or `plain` if its quotes are stray."""
        taken: list[tuple[int, str]] = []
        may_be_plain = self.separator not in _ALWAYS_QUOTED
        lines = self._from(line, taken)
        try:
            cells = next(csv.reader(lines, delimiter=self.separator, skipinitialspace=self.is_padded, strict=True))
        except csv.Error as error:
            if not may_be_plain or (taken and len(plain) != self.width):
                raise InputError(self.stream.name, f"broken quoting in this row: {error}", number) from None
        else:
            only_plain_fits = may_be_plain and len(plain) == self.width != len(cells)
            if not only_plain_fits and not (taken and self._joins_rows(number, [line, *(rest for _, rest in taken)])):
                return cells
        self._put_back.extendleft(reversed(taken))
        return plain

    def _joins_rows(self, number: int, lines: list[str]) -> bool:
        if not _are_rows(lines, self.separator, self.width):
            return False
        if self.separator not in _ALWAYS_QUOTED:
            return True
        # This is sound CSV, so only the rows' numbers can show otherwise.
        following = list(islice(self._lines(), 1))
        self._put_back.extendleft(following)
        if _count_up([*lines, *(line for _, line in following)], self.separator):
            return True
        problem = "%s:%d: quotes join %d lines into one row, though each looks like a row; is a quote stray?"
        log.warning(problem, self.stream.name, number, len(lines))
        return False


def _is_under_titles(cells: list[str], above: list[list[str]]) -> bool:
    """Whether only titles and empty rows are above. A row as wide as this one is the header, or else a note."""
    if len(cells) == 1:
        return not above or not _filled(above[-1]) or " " in "".join(above[0]).strip()
    last = max([1, *(place for place, cell in enumerate(cells) if cell.strip())])
    wide = [row for row in above if _filled(row[last:])]
    is_plain = not any(_NOTE.search(cell) or _NUMBER.fullmatch(cell) for cell in cells)
    return all(is_plain and any(map(_NOTE.search, row)) for row in wide)


def _looks_like_data(cells: list[str]) -> bool:
    """As the first row of a table with no header does, though one of its cells is the word "text"."""
    return bool(_NUMBER.fullmatch(cells[0])) and any(len(cell.split()) > 2 for cell in cells[1:])


def _top_rows(lines: Lines, head: list[tuple[int, str]]) -> Lines:
    """Rows as one line each, since a heading may wrap. The lines that are read are added to `head`."""
    for number, row in lines:
        head.append((number, row))
        while row.count('"') % 2 and _OPEN_QUOTE.search(row) and (following := next(lines, None)):
            head.append(following)
            row = f"{row.rstrip()} {following[1]}"
        yield number, row


def _commonest_shape(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines have the commonest width over 1, and that width."""
    widths = Counter(len(split_line(line, separator)) for line in lines)
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))


def open_table(stream: Stream, is_header: Callable[[list[str]], object]) -> Table:
    """The header is the first row that `is_header` accepts, if only titles are above it."""
    head: list[tuple[int, str]] = []
    above: dict[str, list[list[str]]] = {separator: [] for separator in _SEPARATORS}
    for number, line in _top_rows(islice(stream.lines, _LINES_BEFORE_HEADER), head):
        if number == 1 and (stated := _SEPARATOR_LINE.fullmatch(line)):
            above = {stated[1]: []}
            head.clear()
            continue
        with located(stream.name, number):
            readings = {separator: split_line(line, separator, is_padded=True) for separator in above}
        for separator, cells in sorted(readings.items(), key=lambda reading: -len(reading[1])):
            if not _filled(cells) or not is_header(cells) or _looks_like_data(cells):
                continue
            rivals = (other for other in above if other == separator or readings[other][1:])
            if all(_is_under_titles(readings[other], above[other]) for other in rivals):
                if titles := sum(_filled(row) > 0 for row in above[separator]):
                    log.warning("%s: skipped title rows above the header on line %d: %d", stream.name, number, titles)
                # A space after the header's separators says that all rows have one.
                is_padded = len(cells) > 1 and line.count(f"{separator} ") == len(cells) - 1
                return Table(cells, _RowReader(stream, separator, len(cells), is_padded).rows())
        for separator, cells in readings.items():
            above[separator].append(cells)
    with located(stream.name, None):
        shapes = {separator: _commonest_shape([line for _, line in head], separator) for separator in above}
    separator = max(shapes, key=lambda separator: (shapes[separator][0], separator == "\t"))
    whole = stream._replace(lines=chain(head, stream.lines))
    return Table(None, _RowReader(whole, separator, shapes[separator][1]).rows())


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
        repeats = 0
        for number, cells in rows:
            if not cells:
                continue
            if cells == header and len(cells) > 1:  # as in tables joined by `cat`
                repeats += 1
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
        if repeats:
            log.warning("%s: skipped rows that repeat the header: %d", source, repeats)

    return list(names), by_name()


def read_table(stream: Stream, wanted: Sequence[str], advice: str = "") -> Iterator[tuple[int, str, dict[str, str]]]:
    """For each row: its first line, its cell in the wanted column, and its other cells by name."""
    header, rows = open_table(stream, lambda cells: find_name(cells, wanted))
    if header is None:
        # The first row may be a title, and a later one broken.
        filled = (row for row in rows if row[1])
        for number, cells in islice(filled, 1):
            with suppress(InputError):
                wider = (row for row in chain([(number, cells)], islice(filled, 4)) if _filled(row[1]) > 1)
                number, cells = next(wider, (number, cells))
            found = repr(", ".join(cell.strip()[:40] for cell in cells))[1:-1]
            problem = f"found no header with a column named {' or '.join(wanted)}; the columns are {found:.400}{advice}"
            raise InputError(stream.name, problem, number)
        return
    column = header.index(find_name(header, wanted) or "")
    names, records = named_rows(stream.name, header, rows, column)
    for number, fields in records:
        yield number, fields.pop(names[column]), fields
