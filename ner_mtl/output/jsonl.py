"""One JSON object a document, written in parts so that a huge document is never copied whole."""

import json
from collections.abc import Iterator, Mapping
from json.encoder import encode_basestring
from typing import TYPE_CHECKING, Any

from ner_mtl.data.raw_text import Record, free_name
from ner_mtl.output.registry import OutputFormat
from ner_mtl.runtime.results import Doc, Entity, relation_objects

if TYPE_CHECKING:
    from ner_mtl.output.job import Job

_CHARACTERS_AT_ONCE, _ENTITIES_AT_ONCE = 1 << 18, 1 << 12
_OWN_KEYS = frozenset({"text", "entities", "layers"})
_RELATION_KEYS = frozenset({"relations", "layer_relations"})
_encode = json.JSONEncoder(ensure_ascii=False).encode


def _with_own_fields(fields: Mapping[str, Any], own: Mapping[str, Any], doc: Doc) -> dict[str, Any]:
    """An input field whose name the output needs is kept as `input_NAME`."""
    merged = dict(own)
    for name, value in fields.items():
        if name in own or name in _OWN_KEYS or (doc.relation_layers and name in _RELATION_KEYS):
            name = free_name(name, {*fields, *merged})
        merged[name] = value
    return merged


def entity_objects(entities: list[Entity], normal: bool) -> list[dict[str, Any]]:
    objects = [entity._asdict() | {"normal": entity.normal} if normal else entity._asdict() for entity in entities]
    if _has_known(entities):
        return [own | {"id": entity.id} if entity.id else own for own, entity in zip(objects, entities, strict=True)]
    return objects


def _has_known(entities: list[Entity]) -> bool:
    return bool(entities and entities[0].context and entities[0].context.known)


def _entities(entities: list[Entity], normal: bool) -> str:
    if normal or _has_known(entities):
        return _encode(entity_objects(entities, normal))[1:-1]
    return ", ".join(
        [
            f'{{"start": {start}, "end": {end}, "label": {encode_basestring(label)}, '
            f'"text": {encode_basestring(text)}, "score": {score}}}'
            for start, end, label, text, score in entities
        ]
    )


def _entity_list(entities: list[Entity], normal: bool) -> Iterator[str]:
    yield "[" + _entities(entities[:_ENTITIES_AT_ONCE], normal)
    for first in range(_ENTITIES_AT_ONCE, len(entities), _ENTITIES_AT_ONCE):
        yield ", " + _entities(entities[first : first + _ENTITIES_AT_ONCE], normal)
    yield "]"


def json_line(fields: Mapping[str, Any], doc: Doc, normal: bool) -> Iterator[str]:
    yield _encode(fields)[:-1] + ', "text": "' if fields else '{"text": "'
    for first in range(0, len(doc.text), _CHARACTERS_AT_ONCE):
        yield encode_basestring(doc.text[first : first + _CHARACTERS_AT_ONCE])[1:-1]
    yield '", "entities": '
    yield from _entity_list(doc.entities, normal)
    if len(doc.layers) > 1:
        for number, (task, entities) in enumerate(list(doc.layers.items())[1:]):
            yield (", " if number else ', "layers": {') + encode_basestring(task) + ": "
            yield from _entity_list(entities, normal)
        yield "}"
    if doc.relation_layers:
        layers = {task: relation_objects(doc.layers[task], found) for task, found in doc.relation_layers.items()}
        if (first_task := next(iter(doc.layers))) in layers:
            yield ', "relations": ' + _encode(layers.pop(first_task))
        if layers:
            yield ', "layer_relations": ' + _encode(layers)
    yield "}\n"


def object_line(row: Mapping[str, Any]) -> str:
    return escape_line_breaks(_encode(row)) + "\n"


def escape_line_breaks(part: str) -> str:
    """JSON allows these three as they are, but readers such as Python's `splitlines` break at them."""
    return part.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def _render(doc: Doc, record: Record, job: "Job") -> Iterator[str]:
    own = {"source": record.source, "line": record.line} if job.cites_source else {}
    return json_line(_with_own_fields(record.fields, own, doc) if record.fields else own, doc, job.normal)


JSONL = OutputFormat(
    "jsonl",
    _render,
    ("", ".jsonl", ".jsonlines", ".ndjson", ".json"),
    escape=escape_line_breaks,
    holds=("tasks", "normal", "overlaps", "relations"),
)
