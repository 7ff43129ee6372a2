"""A document as a dataset's rows, a sentence each, and back. The rows' texts add up to the document's."""

import zlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ner_mtl.data.formats.columns import listed
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.extras import EXTRAS, Record, extras_of, stored_relations
from ner_mtl.data.formats.token_tags import fitted_sentences, note_refitted, tags_of
from ner_mtl.data.io.tables import find_name
from ner_mtl.document import Document, Offsets, Relation, Span, TaskKind, shifted
from ner_mtl.errors import InputError


class Part(NamedTuple):
    """A row, read."""

    document: Document
    # The id and checksum of the whole document, and the row's number in it.
    whole: tuple[str, int]
    number: int
    spans_by_id: dict[int, Span]
    relations: list[Record]


def rows_of(document: Document, kind: TaskKind) -> Iterator[Record]:
    """Offsets count from the row's start. A relation is in its head's row."""
    text, extras = document.text, extras_of(document)
    sentences = fitted_sentences(document, document.spans) or [[]]
    note_refitted(document, sentences)
    starts = [0, *(sentence[0][0] for sentence in sentences[1:])]
    tags = iter(tags_of(document, list(chain(*sentences)), kind))
    checksum = zlib.crc32(f"{starts}{text}".encode())  # copies of a text may be cut into other rows
    spans, relations, unknown = (defaultdict[int, list](list) for _ in range(3))
    row_of = {}
    for record in extras["spans"]:
        row = row_of[record["id"]] = bisect_right(starts, record["start"]) - 1
        spans[row].append(record | document.spans[record["id"]].shifted(-starts[row])._asdict())
    for record in extras["relations"]:
        relations[row_of[record["head"]]].append(record)
    bounds = list(pairwise([*starts, len(text)]))
    for start, end in document.unknown:
        for row in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
            unknown[row] += shifted([(max(start, starts[row]), min(end, bounds[row][1]))], -starts[row])
    for row, (tokens, (first, last)) in enumerate(zip(sentences, bounds, strict=True)):
        own = {"spans": spans[row], "relations": relations[row], "unknown": unknown[row]}
        place = {"checksum": checksum, "row": row, "token_offsets": shifted(tokens, -first)}
        yield {
            "id": document.id,
            "tokens": [text[start:end] for start, end in tokens],
            "tags": [next(tags) for _ in tokens],
            "text": text[first:last],
            EXTRAS: extras | own | place,
        }


def _concatenated(documents: Sequence[Document], gap: str = "") -> tuple[Document, list[dict[Span, Span]]]:
    """One document, and where each one's spans are in it. Its fields are those that they all share."""
    sentences: list[list[Offsets]] = []
    unknown: list[Offsets] = []
    scores: dict[Span | Relation, float] = {}
    span_meta: dict[Span, Any] = {}
    relations, moves, shift = [], [], 0
    for document in documents:
        moved: dict[Any, Any] = {span: span.shifted(shift) for span in document.spans}
        moves.append(dict(moved))
        moved |= {each: Relation(moved[each.head], moved[each.tail], each.label) for each in document.relations}
        relations += [moved[each] for each in document.relations]
        scores |= {moved[item]: score for item, score in document.scores.items()}
        span_meta |= {moved[span]: fields for span, fields in document.span_meta.items()}
        sentences += [shifted(sentence, shift) for sentence in document.sentences or () if sentence]
        for start, end in shifted(document.unknown, shift):
            goes_on = unknown and unknown[-1][1] == start == shift
            unknown.append((unknown.pop()[0] if goes_on else start, end))
        shift += len(document.text + gap)
    first, has_tokens = documents[0], all(document.sentences is not None for document in documents)
    meta = {key: value for key, value in first.meta.items() if all(one.meta.get(key) == value for one in documents)}
    for key in first.meta.keys() - meta.keys():
        note(f"documents whose rows differ in {key!r:.60}, which is left out")
    text, spans = gap.join(one.text for one in documents), [span for move in moves for span in move.values()]
    whole = Document(first.id, text, spans, relations, sentences or None if has_tokens else None, unknown or ())
    return replace(whole, meta=meta, scores=scores, span_meta=span_meta), moves


def _joined(parts: Sequence[Part]) -> Document:
    whole, moves = _concatenated([part.document for part in parts])
    by_id = {
        place: move[span] for part, move in zip(parts, moves, strict=True) for place, span in part.spans_by_id.items()
    }
    relations = stored_relations(chain.from_iterable(part.relations for part in parts), by_id)
    return replace(whole, relations=sorted(relations))


def grouped_documents(source: Path, documents: list[Document], asked: str | None) -> list[Document]:
    """Records with the same value in the key `asked` are the lines of one document."""
    if asked is None:
        return documents
    keys = dict.fromkeys(["id", *(key for document in documents for key in document.meta)])
    if not (key := find_name(keys, [str(asked)])):
        raise InputError(source, f"has no key {asked!r:.60} for --document; the others are {listed(keys)}")
    groups = defaultdict(list)
    for document in documents:
        value = document.id if key == "id" else document.meta.get(key)
        groups[document.id if value in (None, "") else str(value)].append(document)
    return [replace(_concatenated(group, "\n")[0], id=name) for name, group in groups.items()]


def joined_documents(parts: Iterable[Part]) -> Iterator[Document]:
    """The rows may be in any order. A document that lacks some gives one for each unbroken run of the rest."""
    copies: Counter[tuple] = Counter()
    wholes = defaultdict(list)
    for part in parts:
        copies[part.whole, part.number] += 1
        wholes[part.whole, copies[part.whole, part.number]].append(part)
    for own in wholes.values():
        in_order = enumerate(sorted(own, key=lambda part: part.number))
        for _, run in groupby(in_order, lambda pair: pair[1].number - pair[0]):
            yield _joined([part for _, part in run])
