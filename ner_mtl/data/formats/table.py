"""CSV and TSV with a text a row, whose spans or tags are a list in a cell, as pandas and Label Studio write them."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from ner_mtl.data.formats.label_studio import latest_annotations
from ner_mtl.data.formats.literals import literal
from ner_mtl.data.formats.records import RECORD_OPTIONS, SPAN_KEYS, START_KEYS, TEXT_KEYS, record_documents
from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.formats.token_table import TAG_NAMES, TOKEN_NAMES
from ner_mtl.data.io.streams import file_stream
from ner_mtl.data.io.tables import find_name, named_rows, open_table
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document
from ner_mtl.errors import InputError

_LIST_CELL = re.compile(r"""(^|[,;\t|] ?)"?(\[[\[({]|\{["']|\[["'][^\t]{1,99}?["'][,\s\]]|\[-?\d+,? -?\d)""")
_TAG = r"(O|[BIESLU]-[^\s,;\"]+)"
_TAGS_CELL = re.compile(rf'(^|[,;\t|] ?)("?{_TAG}( {_TAG})+|"{_TAG}(, ?{_TAG})+)"?($|[,;\t|])')


def _recognizes(lines: Sequence[str]) -> bool:
    tagged = sum(bool(_TAGS_CELL.search(line)) for line in lines)
    for line in lines[:5]:
        names = re.split('[,;\t|"]+', line)
        has_spans = find_name(names, (*SPAN_KEYS[:3], *START_KEYS)) and not find_name(names, TOKEN_NAMES[:-2])
        if find_name(names, ["annotation_id"]) or (has_spans and find_name(names, TEXT_KEYS)):
            return True
        if tagged and find_name(names, TOKEN_NAMES) and find_name(names, TAG_NAMES):
            return True
    has_lists = any(len(line) > 12 and _LIST_CELL.search(line) and "]" in line[4:] for line in lines)
    return has_lists or 3 * tagged > len(lines)


def _is_data(cell: str) -> bool:
    return bool(_LIST_CELL.match(cell) or _TAGS_CELL.match(cell) or cell in ("[]", "O"))


def _parse_lists(path: Path, name: str, rows: list[tuple[int, dict[str, Any]]]) -> None:
    """In a column that is mostly lists, each cell must be one."""
    filled = [(line, row) for line, row in rows if row.get(name, "").strip()]
    values = [literal(row[name]) if row[name].lstrip()[0] in "[{" else None for _, row in filled]
    if 2 * sum(value is not None for value in values) >= len(values):
        for (line, row), value in zip(filled, values, strict=True):
            if value is None and row[name].strip().lower() not in ("nan", "none", "null"):
                raise InputError(path, f"the column {name!r:.60} holds lists, but not here: {row[name]!r:.100}", line)
            row[name] = value


def _read(path: Path, options: ReadOptions) -> list[Document]:
    def is_header(cells: list[str]) -> bool:
        return sum(map(bool, cells)) > 1 and not any(map(_is_data, cells))

    def has_known_name(cells: list[str]) -> bool:
        return is_header(cells) and bool(find_name(cells, [str(options.field), *TEXT_KEYS, *TOKEN_NAMES]))

    header, rows = open_table(file_stream(path, options.encoding), has_known_name)
    if header is None:
        top = next((row for row in rows if row[1]), (1, []))
        header = top[1] if is_header(top[1]) else [str(number) for number in range(1, len(top[1]) + 1)]
        rows = rows if header is top[1] else chain([top], rows)
    names, named = named_rows(str(path), header, rows)
    records: list[tuple[int, dict[str, Any]]] = list(named)
    for name in names:
        if name != (options.field or "text"):
            _parse_lists(path, name, records)
    return record_documents(path, latest_annotations(path, records), options)


FORMAT = CorpusFormat("table", read=_read, options=["encoding", *RECORD_OPTIONS], recognizes=_recognizes)
