"""Cutting input files into slices that can be read apart, and give the records that the whole files would."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ner_mtl._internal.streaming import groups
from ner_mtl.data.io.damage import damage_reported
from ner_mtl.data.io.decoding import codec_name
from ner_mtl.data.io.parquet import row_group_sizes
from ner_mtl.data.io.streams import OnBytes, Stream, content_suffix, decoded_lines
from ner_mtl.data.raw_text import Record, RecordReader
from ner_mtl.errors import InputError

SLICE_BYTES = 64 << 20
# Only a line like this may open a slice of JSON: any other could be taken for the start of an array or indented JSON.
_is_json_object = re.compile(rb'(\xef\xbb\xbf)?[ \t]*\{ *".*\}\s*').fullmatch


class Slice(NamedTuple):
    file: Path
    # Of the whole file, as the driver saw it.
    file_size: int
    size: int
    row_groups: range | None = None
    # The slice has the lines from the first that may open a slice after one offset, to the first after the other.
    offsets: tuple[int, int] | None = None
    lines_before: int = 0


def _has_a_record_a_line(reader: RecordReader, file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix == ".zip" or suffix != content_suffix(file) or codec_name(reader.options.encoding) != "utf-8":
        return False
    if reader.form_of(suffix) != "jsonl":
        return reader.form_of(suffix) == "lines"
    with damage_reported(file), file.open("rb") as opened:
        return bool(_is_json_object(opened.read(SLICE_BYTES // 4).lstrip().partition(b"\n")[0]))


def cut(reader: RecordReader, file: Path) -> list[Slice]:
    """Compressed files, CSV and JSON arrays cannot be entered midway, so they stay whole."""
    size = file.stat().st_size
    if size > SLICE_BYTES and reader.form_of(file.suffix.lower()) == "parquet":
        runs = list(groups(enumerate(row_group_sizes(file)), lambda group: group[1], SLICE_BYTES))
        return [Slice(file, size, size // len(runs), range(run[0][0], run[-1][0] + 1)) for run in runs]
    if size > SLICE_BYTES and _has_a_record_a_line(reader, file):
        bounds = pairwise([*range(0, size, SLICE_BYTES), size])
        return [Slice(file, size, end - start, offsets=(start, end)) for start, end in bounds]
    return [Slice(file, size, size)]


def _line_start(file: BinaryIO, offset: int, may_open: Callable[[bytes], object]) -> int:
    if not offset:
        return 0
    file.seek(offset)
    place = offset + len(file.readline())
    while (line := file.readline()) and not may_open(line):
        place += len(line)
    return place


def _check_seen(part: Slice) -> None:
    if not part.file.is_file() or part.file.stat().st_size != part.file_size:
        raise InputError(part.file, "a worker finds this file missing or changed; inputs must be on shared storage")


def _raw_lines(reader: RecordReader, part: Slice, on_bytes: OnBytes) -> Iterator[bytes]:
    may_open = _is_json_object if reader.form_of(part.file.suffix.lower()) == "jsonl" else bool
    with damage_reported(part.file), part.file.open("rb", buffering=1 << 20) as file:
        place, end = (_line_start(file, offset, may_open) for offset in part.offsets or ())
        file.seek(place)
        while place < end and (line := file.readline()):
            place += len(line)
            on_bytes(len(line))
            yield line


def count_lines(reader: RecordReader, part: Slice) -> int:
    """As streams number them: a lone carriage return ends a line too."""
    _check_seen(part)
    return sum(len(line.splitlines()) if b"\r" in line else 1 for line in _raw_lines(reader, part, bool))


def numbered(slices: Iterable[Slice], line_counts: dict[Slice, int]) -> Iterator[Slice]:
    lines = 0
    for part in slices:
        if not part.offsets or not part.offsets[0]:
            lines = 0
        yield part._replace(lines_before=lines)
        lines += line_counts.get(part, 0)


def read_slice(reader: RecordReader, part: Slice, on_bytes: OnBytes) -> Iterator[Record]:
    _check_seen(part)
    if not part.offsets:
        yield from reader.read_file(part.file, on_bytes, part.row_groups)
        return
    try:
        name = str(part.file)
        stream = Stream(name, part.file.suffix.lower(), decoded_lines(name, _raw_lines(reader, part, on_bytes)))
        for text, fields, source, line in reader.read_stream(stream):
            yield Record(text, fields, source, part.lines_before + line)
    except InputError as error:
        raise InputError(error.path, error.problem, error.line and part.lines_before + error.line) from None
