"""What tags cannot say, as plain values that a DocBin or a dataset keeps beside them.

Other tools edit the tags and leave these alone, so a reader takes them only as far as the tags agree.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from operator import index
from pathlib import Path
from typing import Any

from ner_mtl.data.formats.standoff import make_span
from ner_mtl.document import Document, Offsets, Relation, Span, flatten
from ner_mtl.errors import InputError

EXTRAS = "ner_mtl"
Record = dict[str, Any]
# Each with its line, or its row in a dataset.
Numbered = list[tuple[int, Record]]


def with_fields(record: Record, fields: Mapping[str, Any], reserved: Collection[str] = ()) -> Record:
    """`record`, given the user's own fields. One whose name the format needs gains an underscore."""
    for name, value in fields.items():
        while name in record or name in reserved:
            name = f"{name}_"
        record[name] = value
    return record


def score_field(document: Document, item: Span | Relation) -> Record:
    return {"score": float(document.scores[item])} if item in document.scores else {}


def extras_of(document: Document) -> Record:
    """Relations name spans by `id`."""
    ids = {span: place for place, span in enumerate(document.spans)}
    return {
        "own_tokens": document.sentences is not None,
        "spans": [{"id": place, **span._asdict()} for span, place in ids.items()],
        "relations": [
            {"head": ids[head], "tail": ids[tail], "label": label} for head, tail, label in document.relations
        ],
        "unknown": list(document.unknown),
    }


@contextmanager
def extras_checked(source: Path, problem: str) -> Iterator[None]:
    """The functions below take extras on trust, and fail in these ways on ones of another shape."""
    try:
        yield
    except AttributeError, LookupError, OverflowError, TypeError, ValueError:
        raise InputError(source, problem) from None


def _label(record: Record) -> str:
    if not record["label"].strip().encode():
        raise ValueError(record)
    return record["label"]


def stored_spans(extras: Record, text: str) -> dict[int, Span]:
    return {
        span["id"]: make_span(text, span["fragments"] or [(span["start"], span["end"])], _label(span))
        for span in extras["spans"]
    }


def stored_offsets(pairs: Iterable[Offsets], text: str) -> list[Offsets]:
    stretches = [(index(start), index(end)) for start, end in pairs]
    if not all(0 <= start < end <= len(text) for start, end in stretches):
        raise ValueError(stretches)
    return stretches


def surviving(stored: Mapping[int, Span], spans: Collection[Span]) -> dict[int, Span]:
    """By id, the stored spans that are still among `spans`. A flat one may have had its label changed."""
    by_extent = {span[:2]: span for span in flatten(spans)}
    now = {span: by_extent[span[:2]] for span in flatten(stored.values()) if span[:2] in by_extent}
    now |= {span: span for span in spans}
    return {place: now[span] for place, span in stored.items() if span in now}


def stored_relations(records: Iterable[Record], spans: Mapping[int, Span]) -> list[Relation]:
    """Those that still have both ends."""
    return [
        Relation(spans[record["head"]], spans[record["tail"]], _label(record))
        for record in records
        if record["head"] in spans and record["tail"] in spans
    ]
