"""Spans in JSON: our own shape, and those of spaCy, Prodigy, doccano and Label Studio."""

import json
import logging
from collections.abc import Iterable
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TextIO

from ner_mtl.data.formats import label_studio
from ner_mtl.data.formats.standoff import Mention, checked_pieces, covered_text, place_mentions
from ner_mtl.data.io.json_values import json_values
from ner_mtl.data.io.reading import located
from ner_mtl.data.io.streams import file_stream
from ner_mtl.document import Document, Offsets, Relation, Span
from ner_mtl.text.spelling import LONE_SURROGATE

log = logging.getLogger(__name__)

_SPAN_LISTS = ("entities", "spans", "ents", "label", "labels")
_SHAPE = '{"text": ..., "entities": [{"start": ..., "end": ..., "label": ...}]}'


def _first(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _lower_keys(record: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()} | record


def _offsets(pairs: Any) -> list[Offsets]:
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise ValueError(f"expected pairs of offsets, found {pairs!r:.60}")
    if not all(type(offset) is int or str(offset).removesuffix(".0").isdecimal() for offset in chain(*pairs)):
        raise ValueError(f"a span needs a start and an end that are whole numbers; found {pairs!r:.60}")
    return [(int(str(start).removesuffix(".0")), int(str(end).removesuffix(".0"))) for start, end in pairs]


def _label(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or LONE_SURROGATE.search(value):
        raise ValueError(f"a label must be a name; found {value!r:.60}")
    return value.strip()


def _mentions(item: Any, text: str, line: int) -> list[tuple[Any, Mention]]:
    """Each with its id, if it has one. Label Studio gives one span several labels."""
    if isinstance(item, list) and len(item) >= 3:
        item = dict(zip(("start", "end", "label"), item, strict=False))
    if not isinstance(item, dict):
        raise ValueError(f"a span is an object or [start, end, label]; found {item!r:.60}")
    item = _lower_keys(item)
    bounds = item.get("span") or [_first(item, "start", "start_offset"), _first(item, "end", "end_offset", "stop")]
    pieces = checked_pieces(text, _offsets(item.get("fragments") or [bounds]))
    labels, quote = _first(item, "label", "labels", "type"), item.get("text")
    return [
        (item.get("id"), Mention(pieces, _label(label), quote if isinstance(quote, str) else None, line))
        for label in (labels if isinstance(labels, list) and labels else [labels])
    ]


def _relation(item: Any, by_id: dict[str, Span]) -> Relation:
    if not isinstance(item, dict):
        raise ValueError(f"a relation is an object; found {item!r:.60}")
    ends = []
    for end in _first(item, "head_span", "from_id", "head"), _first(item, "child_span", "to_id", "tail"):
        key = f"{end.get('start')}-{end.get('end')}" if isinstance(end, dict) else str(end)
        if key not in by_id:
            raise ValueError(f"a relation names the span {key}, which is not in this document")
        ends.append(by_id[key])
    return Relation(ends[0], ends[1], _label(_first(item, "label", "type")))


def _list(record: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(value := record.get(key) or [], list):
        raise ValueError(f"{key} must be a list, as in {_SHAPE}")
    return value


def _sentences(record: dict[str, Any], text: str) -> list[list[Offsets]] | None:
    sentences = [_offsets(sentence) for sentence in _list(record, "token_offsets")]
    tokens = list(chain(*sentences))
    if any(a > b for a, b in pairwise([0, *chain(*tokens), len(text)])) or any(a == b for a, b in tokens):
        raise ValueError("token_offsets must be in order and within the text")
    return sentences or None


def _unknown(record: dict[str, Any], text: str) -> list[Offsets]:
    # A table's column of this name, passed through by `tag`, is not a list.
    stretches = _offsets(record["unknown"]) if isinstance(record.get("unknown"), list) else []
    if not all(0 <= start < end <= len(text) for start, end in stretches):
        raise ValueError("each unknown stretch must start before it ends, and lie within the text")
    return sorted(stretches)


def _document(path: Path, line: int, record: dict[str, Any], default_id: str) -> Document:
    if not isinstance(text := _first(record, "text", "data"), str):
        raise ValueError(f"no text here; expected {_SHAPE}")
    # Beside a list of spans, "label" is often the class of the whole text.
    key = next((key for key in _SPAN_LISTS if record.get(key) is not None), _SPAN_LISTS[0])
    found = [pair for item in _list(record, key) for pair in _mentions(item, text, line)]
    spans = place_mentions(path, text, [mention for _, mention in found])
    by_id = {}
    for place, ((name, mention), span) in enumerate(zip(found, spans, strict=True)):
        by_id[str(place if name is None else name)] = by_id["{}-{}".format(*mention.pieces[0])] = span
    relations = {_relation(item, by_id) for item in _list(record, "relations")}
    name = default_id if record.get("id") is None else str(record["id"])
    return Document(
        name, text, sorted(set(spans)), sorted(relations), _sentences(record, text), _unknown(record, text) or ()
    )


def _labelled_record(value: Any) -> dict[str, Any] | None:
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):
        value = {**value[1], "text": value[0]}  # spaCy's training pairs
    if not isinstance(value, dict):
        raise ValueError(f"expected {_SHAPE}")
    if isinstance(value.get("data"), dict):
        return label_studio.task_record(value)
    return None if value.get("answer") in ("reject", "ignore") else _lower_keys(value)


def read_json(path: Path) -> list[Document]:
    documents, skipped = [], []
    for count, (line, value) in enumerate(json_values(file_stream(path)), 1):
        with located(path, line):
            if (record := _labelled_record(value)) is None:
                skipped.append(line)
            else:
                documents.append(_document(path, line, record, f"{path.stem}-{count}"))
    if skipped:
        log.warning(
            "%s:%d: left out texts that are unlabelled, skipped or rejected: %d", path, skipped[0], len(skipped)
        )
    return documents


def _entity(text: str, span: Span) -> dict[str, Any]:
    fields = {key: value for key, value in span._asdict().items() if value != ()}
    return fields | {"text": covered_text(text, span.fragments or [span[:2]])}


def write_jsonl(documents: Iterable[Document], out: TextIO) -> None:
    """The one format that holds all of a Document. Relations name entities by their place in the list."""
    for document in documents:
        places = {span: place for place, span in enumerate(document.spans)}
        entities = [_entity(document.text, span) for span in document.spans]
        record: dict[str, Any] = {"id": document.id, "text": document.text, "entities": entities}
        if document.relations:
            record["relations"] = [
                {"head": places[head], "tail": places[tail], "label": label} for head, tail, label in document.relations
            ]
        if document.sentences:
            record["token_offsets"] = document.sentences
        if document.unknown:
            record["unknown"] = document.unknown
        out.write(json.dumps(record, ensure_ascii=False) + "\n")
