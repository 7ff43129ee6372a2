"""JSON Lines and JSON arrays: our own shape, and those of doccano, Prodigy, spaCy and Hugging Face."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO, get_args

from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.extras import Record, score_field, with_fields
from ner_mtl.data.formats.label_studio import UNLABELLED, is_task, latest_annotations, task_records
from ner_mtl.data.formats.literals import literal
from ner_mtl.data.formats.records import RECORD_OPTIONS, TEXT_KEYS, record_documents
from ner_mtl.data.formats.registry import CorpusFormat, Feature
from ner_mtl.data.formats.standoff import covered_text
from ner_mtl.data.io.json_values import json_values
from ner_mtl.data.io.streams import file_stream
from ner_mtl.data.io.tables import find_name
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.document import Document, Span, TaskKind
from ner_mtl.errors import InputError

_JSON_START = re.compile(r'\{\s*".*":|\[\s*\[?\s*[{"].*"')
# spaCy's training pairs, as its examples write them: TRAIN_DATA = [("text", {"entities": [...]})]
_PYTHON_START = re.compile(r"""\s*(\w+ ?= ?(?=\[)|(?=\[\s*(\(\s*["']|\{\s*')))""")
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def _recognizes(lines: Sequence[str]) -> bool:
    opening = " ".join(line for line in lines[:4] if line[0] != "#")
    is_indented = bool(lines) and lines[0] in ("[", "{") and bool(_JSON_START.match(opening))
    return is_indented or bool(lines and _JSON_START.match(lines[0])) or bool(_PYTHON_START.match(opening))


def _values(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    stream = file_stream(path, encoding)
    top = list(islice(stream.lines, 3))
    opening = "".join(line for _, line in top)
    if not (assignment := _PYTHON_START.match(opening)):
        return json_values(stream._replace(lines=chain(top, stream.lines)))
    text = "".join(chain([opening[assignment.end() :]], (line for _, line in stream.lines)))
    if not isinstance(values := literal(text), list):
        raise InputError(path, "this is neither JSON nor one Python list of plain values", 1)
    return ((1, value) for value in values)


def _keyed_records(value: Record) -> list[Record]:
    """Of an object of records by id, or of columns by row as pandas writes it."""
    if len(value) < 2 or not all(isinstance(each, dict) for each in value.values()):
        return []
    if column := find_name(value, TEXT_KEYS):
        ids = value[column] if all(each.keys() == value[column].keys() for each in value.values()) else ()
        return [{"id": row} | {key: cells[row] for key, cells in value.items()} for row in ids]
    has_texts = all(find_name(each, (*TEXT_KEYS, "tokens")) for each in value.values())
    return [{"id": key} | each for key, each in value.items() if has_texts]


def _inner_records(value: Any) -> tuple[str, list[Any]] | None:
    """The one list of records in an object that wraps them, as {"classes": [...], "annotations": [...]} does."""
    if not isinstance(value, dict) or is_task(value) or isinstance(value.get(find_name(value, TEXT_KEYS) or ""), str):
        return None
    if rows := _keyed_records(value):
        return "", rows
    found = [inner for each in value.values() if (inner := _inner_records(each))]
    for key, items in value.items():
        first = next(filter(None, items), None) if isinstance(items, list) else None
        if _is_pair(first) or (isinstance(first, dict) and any(isinstance(each, list) for each in first.values())):
            found += [] if isinstance(first, dict) and "start" in first else [(key, items)]
    return found[0] if len(found) == 1 else None


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and type(value[0]) is str and isinstance(value[1], dict | list)


def read_json(path: Path, options: ReadOptions = DEFAULTS) -> list[Document]:
    values = list(_values(path, options.encoding))
    if len(values) == 1 and not options.field and (inner := _inner_records(values[0][1])):
        note(f"keys beside the records in {inner[0]!r:.60}, left out", (len(values[0][1]) - 1) * bool(inner[0]))
        values = [(values[0][0], value) for value in inner[1]]
    records = []
    for line, value in values:
        if _is_pair(value):
            value = (value[1] if isinstance(value[1], dict) else {"entities": value[1]}) | {"text": value[0]}
        elif isinstance(value, dict) and "result" in value and isinstance(value.get("task"), dict):
            value = value["task"] | {"annotations": [value]}  # as Label Studio saves it to cloud storage
        if value is None or (isinstance(value, dict) and value.get("answer") in ("reject", "ignore")):
            note(UNLABELLED, 1, path, line)
        elif isinstance(value, dict):
            records.append((line, value))
        else:
            raise InputError(path, f'expected {{"text": ..., "entities": [...]}}; found {value!r:.100}', line)
    records, options = task_records(path, latest_annotations(path, records), options)
    return record_documents(path, records, options)


def json_line(record: Record) -> str:
    return _encode(record) + "\n"


def _entity(document: Document, span: Span) -> Record:
    start, end, label, fragments = span
    entity: Record = {"start": start, "end": end, "label": label}
    if fragments:
        entity["fragments"] = fragments
    entity["text"] = covered_text(document.text, fragments) if fragments else document.text[start:end]
    return with_fields(entity | score_field(document, span), document.span_meta.get(span, {}))


def write_jsonl(documents: Iterable[Document], out: TextIO, kind: TaskKind = "entities") -> None:
    """The one format that holds all of a Document. Relations name entities by their place in the list."""
    for document in documents:
        entities = [_entity(document, span) for span in document.spans]
        record: Record = {"id": document.id, "text": document.text, "entities": entities}
        if document.relations:
            places = {span: place for place, span in enumerate(document.spans)}
            record["relations"] = [
                {"head": places[each.head], "tail": places[each.tail], "label": each.label}
                | score_field(document, each)
                for each in document.relations
            ]
        if document.sentences:
            record["token_offsets"] = document.sentences
        if document.unknown:
            record["unknown"] = document.unknown
        out.write(json_line(with_fields(record, document.meta, ["relations", "token_offsets"])))


FORMAT = CorpusFormat(
    "jsonl",
    [".jsonl", ".jsonlines", ".ndjson"],
    read_json,
    write_jsonl,
    holds=get_args(Feature),
    options=["encoding", *RECORD_OPTIONS],
    recognizes=_recognizes,
)
