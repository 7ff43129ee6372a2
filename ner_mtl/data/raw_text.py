"""Streaming raw texts from plain text, JSON Lines, tables and Parquet, for tagging and for word vectors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from ner_mtl._internal.files import visible_files
from ner_mtl.data.io.json_values import json_objects
from ner_mtl.data.io.streams import (
    STANDARD_INPUT,
    OnBytes,
    Stream,
    content_suffix,
    list_files,
    open_streams,
)
from ner_mtl.data.io.tables import find_name, read_table
from ner_mtl.errors import InputError

# "lines" is a document a line, "whole" a document a file. "csv" takes commas, semicolons or tabs.
RecordFormat = Literal["lines", "whole", "jsonl", "csv", "parquet"]
RECORD_FORMATS: tuple[RecordFormat, ...] = get_args(RecordFormat)
TEXT_FIELDS = ("text", "content", "body", "текст")

_TEXT_SUFFIXES: dict[str, RecordFormat] = {
    **dict.fromkeys((".txt", ".text", ".md"), "lines"),
    **dict.fromkeys((".jsonl", ".jsonlines", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
}
_BY_SUFFIX: dict[str, RecordFormat] = {**_TEXT_SUFFIXES, ".parquet": "parquet"}
_NO_FIELDS: Mapping[str, Any] = {}


class Record(NamedTuple):
    text: str
    # The rest of the JSON object or table row.
    fields: Mapping[str, Any]
    source: str
    # In Parquet, the row.
    line: int


def _json_records(stream: Stream, wanted: Sequence[str]) -> Iterator[Record]:
    for number, fields in json_objects(stream):
        key = wanted[0] if wanted[0] in fields else find_name(fields, wanted)
        if key is None:
            found = repr(", ".join(fields))[1:-1] or "none"  # on one line
            raise InputError(stream.name, f"no field named {' or '.join(wanted)}; this object has {found:.200}", number)
        if not isinstance(text := fields.pop(key), str | None):
            raise InputError(stream.name, f"the field {key} is not a string", number)
        yield Record(text or "", fields, stream.name, number)


def _files(path: Path, form: RecordFormat | None) -> list[Path]:
    """Beside text files, Parquet is nearly always a copy of them or data of another kind."""
    files = visible_files(path) if path.is_dir() else []
    found = {content_suffix(file) for file in files if file.stem.lower() != "readme"}
    is_parquet = form == "parquet" or (form is None and found.isdisjoint([*_TEXT_SUFFIXES, ".zip"]))
    return list_files([path], [".parquet"] if is_parquet and ".parquet" in found else _TEXT_SUFFIXES)


class RecordReader:
    """The records of files and folders, in order. No path, or `-`, is standard input.

    Without `form`, each file's name decides, and an unknown name means "lines". A blank line is an empty record.
    """

    def __init__(self, paths: Sequence[Path | str], form: RecordFormat | None = None, field: str | None = None) -> None:
        self.files = [file for path in paths or [STANDARD_INPUT] for file in _files(Path(path), form)]
        self.form, self.field = form, field
        self._wanted = [field] if field else TEXT_FIELDS

    @property
    def total_bytes(self) -> int | None:
        """The size on disk, unless some input is a pipe."""
        return sum(file.stat().st_size for file in self.files) if all(map(Path.is_file, self.files)) else None

    def read_with_progress(self, work: str | None = None) -> Iterator[Record]:
        """With a bar, on a terminal, once reading has taken a second."""
        from ner_mtl._internal.progress import progress

        with progress(desc=work, total=self.total_bytes, unit="B") as bar:
            yield from self.read(bar.update)

    def read(self, on_bytes: OnBytes = lambda count: None) -> Iterator[Record]:
        """`on_bytes` is told the size of each block taken from disk: pass a progress bar's `update`."""
        for file in self.files:
            yield from self.read_file(file, on_bytes)

    def form_of(self, suffix: str) -> RecordFormat:
        return self.form or _BY_SUFFIX.get(suffix, "lines")

    def read_file(self, file: Path, on_bytes: OnBytes, row_groups: range | None = None) -> Iterator[Record]:
        if self.form_of(content_suffix(file)) != "parquet":
            for stream in open_streams(file, _TEXT_SUFFIXES, on_bytes):
                yield from self.read_stream(stream)
            return
        from ner_mtl.data.io.parquet import read_parquet

        if not file.is_file() or content_suffix(file) != file.suffix.lower():
            raise InputError(file, "Parquet is read from a plain file, not from a pipe or a compressed one")
        name = str(file)
        for number, text, fields in read_parquet(file, self._wanted, on_bytes, row_groups):
            yield Record(text, fields, name, number)

    def read_stream(self, stream: Stream) -> Iterable[Record]:
        name, form = stream.name, self.form_of(stream.suffix)
        if form == "jsonl":
            return _json_records(stream, self._wanted)
        if form == "csv":
            return (Record(text, fields, name, number) for number, text, fields in read_table(stream, self._wanted))
        if form == "whole":
            return [Record("".join(line for _, line in stream.lines), _NO_FIELDS, name, 1)]
        return (Record(line.rstrip("\r\n"), _NO_FIELDS, name, number) for number, line in stream.lines)
