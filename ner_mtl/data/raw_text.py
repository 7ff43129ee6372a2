"""Streaming raw texts from plain text, JSON Lines, tables and Parquet."""

import logging
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from ner_mtl._internal.files import STANDARD_INPUT, visible_files
from ner_mtl._internal.progress import progress
from ner_mtl.data.io.decoding import Lines, codec_name
from ner_mtl.data.io.json_values import json_objects
from ner_mtl.data.io.streams import OnBytes, Stream, content_suffix, list_files, open_streams
from ner_mtl.data.io.tables import find_name, read_table
from ner_mtl.errors import InputError, NerMtlError

log = logging.getLogger(__name__)

RecordFormat = Literal["lines", "paragraphs", "whole", "jsonl", "csv", "parquet"]
RECORD_FORMATS: tuple[RecordFormat, ...] = get_args(RecordFormat)
TEXT_FIELDS = ("text", "content", "body", "текст")

_TEXT_SUFFIXES: dict[str, RecordFormat] = {
    **dict.fromkeys((".txt", ".text", ".md"), "lines"),
    **dict.fromkeys((".jsonl", ".jsonlines", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
}
_BY_SUFFIX: dict[str, RecordFormat] = {**_TEXT_SUFFIXES, ".parquet": "parquet", ".html": "whole", ".htm": "whole"}
_NO_FIELDS: Mapping[str, Any] = {}
_LINES_TO_TELL_WRAPPING = 100
_NAME_THE_FIELD = ". Say which holds the text with --field"


@dataclass(frozen=True)
class TextOptions:
    """How raw texts are read.

    Args:
        format: What one text is: "lines", "paragraphs" (parted by blank lines), "whole" (a file), "jsonl", "csv" or
            "parquet". By default each file's name decides, and an unknown name means "lines".
        field: The key or column that holds the text. With several, each gives a text of its own.
        encoding: The encoding of text files, such as cp1251.
    """

    format: RecordFormat | None = None
    field: str | Sequence[str] | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        codec_name(self.encoding)
        if self.format not in (None, *RECORD_FORMATS):
            raise NerMtlError(f"unknown text format {self.format!r:.60}; choose from {', '.join(RECORD_FORMATS)}")

    @property
    def fields(self) -> list[str]:
        return [self.field] if isinstance(self.field, str) and self.field else list(dict.fromkeys(self.field or ()))


class Record(NamedTuple):
    text: str
    # The rest of the JSON object or table row. Where a row gives several texts, "field" says which this is.
    fields: Mapping[str, Any]
    source: str
    # In Parquet, the row.
    line: int


def _take_text(fields: dict[str, Any], wanted: Sequence[str], source: str, line: int) -> str:
    key = wanted[0] if wanted[0] in fields else find_name(fields, wanted)
    if key is None:
        found = repr(", ".join(fields))[1:-1] or "none"  # on one line
        problem = f"no field named {' or '.join(wanted)}; this record has {found:.200}{_NAME_THE_FIELD}"
        raise InputError(source, problem, line)
    if not isinstance(text := fields.pop(key), str | None):
        raise InputError(source, f"the field {key} is not a string", line)
    return text or ""


def _paragraphs(stream: Stream) -> Iterator[Record]:
    for number, line in stream.lines:
        if line.strip():
            rest = stream._replace(lines=takewhile(lambda numbered: numbered[1].strip(), stream.lines)).rest()
            yield Record((line + rest).rstrip("\r\n"), _NO_FIELDS, stream.name, number)


def _files(path: Path, form: RecordFormat | None, without: Collection[Path]) -> list[Path]:
    """Beside text files, Parquet is nearly always a copy of them or data of another kind."""
    files = visible_files(path) if path.is_dir() else []
    found = {content_suffix(file) for file in files if file.stem.lower() != "readme" and file not in without}
    is_parquet = form == "parquet" or (form is None and found.isdisjoint([*_TEXT_SUFFIXES, ".zip"]))
    return list_files([path], [".parquet"] if is_parquet and ".parquet" in found else _TEXT_SUFFIXES, without)


class RecordReader:
    """The records of files and folders, in order. No path, or `-`, is standard input."""

    def __init__(
        self, paths: Sequence[str | PathLike[str]], options: TextOptions | None = None, without: Collection[Path] = ()
    ) -> None:
        """`without` are files in the folders that are not to be read."""
        self.options = options = options or TextOptions()
        paths = paths or [STANDARD_INPUT]
        self.files = [file for path in paths for file in _files(Path(path), options.format, without)]
        self._wanted = options.fields[:1] or TEXT_FIELDS
        # A user who names the format knows the file.
        self._checks_wrapping = options.format is None

    @property
    def total_bytes(self) -> int | None:
        """The size on disk, unless some input is a pipe."""
        return sum(file.stat().st_size for file in self.files) if all(map(Path.is_file, self.files)) else None

    def read_with_progress(self, work: str | None = None) -> Iterator[Record]:
        """With a bar, on a terminal, once reading has taken a second."""
        with progress(desc=work, total=self.total_bytes, unit="B") as bar:
            yield from self.read(bar.update)

    def read(self, on_bytes: OnBytes = lambda count: None) -> Iterator[Record]:
        """`on_bytes` is told the size of each block taken from disk: pass a progress bar's `update`."""
        # What is added to a file from now on may be our own output, as in `tag . | tee tagged.jsonl`.
        sizes = [file.stat().st_size if file.is_file() else None for file in self.files]
        for file, size in zip(self.files, sizes, strict=True):
            yield from self.read_file(file, on_bytes, size=size)

    def form_of(self, suffix: str) -> RecordFormat:
        return self.options.format or _BY_SUFFIX.get(suffix, "lines")

    def may_have_fields(self, file: Path) -> bool:
        is_any = self.options.format is None and file.suffix.lower() == ".zip"
        return is_any or self.form_of(content_suffix(file)) in ("jsonl", "csv", "parquet")

    def read_file(
        self, file: Path, on_bytes: OnBytes, row_groups: range | None = None, size: int | None = None
    ) -> Iterator[Record]:
        if self.form_of(content_suffix(file)) != "parquet":
            streams = open_streams(file, _TEXT_SUFFIXES, on_bytes, self.options.encoding, size)
            return chain.from_iterable(map(self.read_stream, streams))
        from ner_mtl.data.io.parquet import read_parquet

        if not file.is_file() or content_suffix(file) != file.suffix.lower():
            raise InputError(file, "Parquet is read from a plain file, not from a pipe or a compressed one")
        return self._records(str(file), read_parquet(file, self._wanted, on_bytes, row_groups, self.options.fields[1:]))

    def read_stream(self, stream: Stream) -> Iterable[Record]:
        name, form, wanted = stream.name, self.form_of(stream.suffix), self._wanted
        if form == "jsonl":
            objects = json_objects(stream)
            return self._records(name, ((line, _take_text(row, wanted, name, line), row) for line, row in objects))
        if form == "csv":
            return self._records(name, read_table(stream, wanted, _NAME_THE_FIELD))
        if form == "whole":
            return [Record(stream.rest(), _NO_FIELDS, name, 1)]
        if form == "paragraphs":
            return _paragraphs(stream)
        lines = chain(self._first_lines(stream), stream.lines) if self._checks_wrapping else stream.lines
        return (Record(line.rstrip("\r\n"), _NO_FIELDS, name, number) for number, line in lines)

    def _first_lines(self, stream: Stream) -> Lines:
        """Passed on as they come, with a warning, once, if they are wrapped paragraphs."""
        from ner_mtl.text.layout import is_hard_wrapped

        seen = []
        for number, line in islice(stream.lines, _LINES_TO_TELL_WRAPPING):
            seen.append(line[:1000])
            yield number, line
        if is_hard_wrapped(seen):
            self._checks_wrapping = False
            log.warning(
                "%s is hard-wrapped, but is read a line at a time, which splits names at line ends. "
                "Use --from paragraphs, or --from lines if each line is a text",
                stream.name,
            )

    def _records(self, source: str, rows: Iterable[tuple[int, str, dict[str, Any]]]) -> Iterator[Record]:
        """Each row comes with the text of the first field."""
        names = self.options.fields
        if len(names) < 2:
            yield from (Record(text, fields, source, line) for line, text, fields in rows)
            return
        for line, text, fields in rows:
            texts = [text, *(_take_text(fields, [name], source, line) for name in names[1:])]
            if "field" in fields:
                fields[free_name("field", fields)] = fields["field"]
            for name, text in zip(names, texts, strict=True):
                yield Record(text, fields | {"field": name}, source, line)


def free_name(name: str, taken: Container[str]) -> str:
    """The name under which to keep an input's field, when the output needs its own."""
    while name in taken:
        name = f"input_{name}"
    return name
