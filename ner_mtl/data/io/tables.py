"""CSV and TSV as people save them: any of three separators, title rows, empty rows."""

import csv
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from ner_mtl.data.io.reading import located
from ner_mtl.data.io.streams import Lines, Stream
from ner_mtl.errors import InputError

_SEPARATORS = ",;\t"
_LINES_BEFORE_HEADER = 30
_LONGEST_CELL = 100_000_000
# A table of one column has no separator, so its commas are text.
_NO_SEPARATOR = "\x1f"

csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))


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


def _find_header(stream: Stream, wanted: Sequence[str]) -> tuple[list[str], str, int]:
    """The cells, the separator and the wanted column. A space after the separator says that all rows have one."""
    seen = []
    for number, line in islice(stream.lines, _LINES_BEFORE_HEADER):
        with located(stream.name, number):
            readings = [(split_line(line, mark, is_padded=True), mark) for mark in _SEPARATORS]
        for cells, separator in sorted(readings, key=lambda reading: -len(reading[0])):
            if (column := find_name(cells, wanted)) is not None:
                padding = " " * (line.count(f"{separator} ") == len(cells) - 1)
                return cells, separator + padding if len(cells) > 1 else _NO_SEPARATOR, cells.index(column)
        if line.strip():
            seen.append((number, line.strip()[:80]))
    if not seen:
        return [], ",", 0
    problem = f"found no header with a column named {' or '.join(wanted)}; the table starts {seen[0][1]!r}"
    raise InputError(stream.name, problem, seen[0][0])


def _rows(name: str, lines: Lines, separator: str) -> Iterator[tuple[int, list[str]]]:
    separator, is_padded = separator[0], len(separator) > 1
    following = (line for _, line in lines)
    for number, line in lines:
        cells = line.rstrip("\r\n").split(separator)
        if is_padded or '"' in line:
            reader = csv.reader(chain([line], following), delimiter=separator, skipinitialspace=is_padded, strict=True)
            try:
                cells = next(reader)
            except csv.Error as error:
                # Tab-separated files are often written with no quoting: "Газпром" вырос.
                if separator in ",;" or reader.line_num > 1:
                    raise InputError(name, f"broken quoting in this row: {error}", number) from None
        if any(map(str.strip, cells)):
            yield number, cells


def _distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, name in enumerate(map(str.strip, header), 1):
        while not name or name in names:
            name = f"{name or 'column'}_{place}"
        names[name] = None
    return list(names)


def read_table(stream: Stream, wanted: Sequence[str]) -> Iterator[tuple[int, str, dict[str, str]]]:
    """For each row: its first line, its cell in the wanted column, and its other cells by name."""
    header, separator, column = _find_header(stream, wanted)
    names = _distinct_names(header)
    # Blank columns under no name are a spreadsheet's padding.
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
    for number, cells in _rows(stream.name, stream.lines, separator):
        if len(cells) != len(names):
            if len(cells) <= column or any(map(str.strip, cells[len(names) :])):
                raise InputError(stream.name, f"this row has {len(cells)} cells, and the header {len(names)}", number)
            cells = (cells + [""] * len(names))[: len(names)]
        fields = dict(zip(names, cells, strict=True))
        for name in unnamed:
            if not fields[name]:
                del fields[name]
        yield number, fields.pop(names[column]), fields
