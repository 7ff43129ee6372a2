"""A document as a dataset's rows, a sentence each, and back. The rows' texts add up to the document's."""

import zlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from ner_mtl.data.formats.extras import EXTRAS, Record, extras_of, stored_relations
from ner_mtl.data.formats.token_tags import fitted_sentences, tags_of
from ner_mtl.document import Document, Offsets, Span, TaskKind


class Part(NamedTuple):
    """A row, read."""

    document: Document
    # The id and checksum of the whole document, and the row's number in it.
    whole: tuple[str, int]
    number: int
    spans_by_id: dict[int, Span]
    relations: list[Record]


def _moved(pairs: Iterable[Offsets], shift: int) -> list[Offsets]:
    return [(start + shift, end + shift) for start, end in pairs]


def _moved_span(span: Span, shift: int) -> Span:
    return Span(span.start + shift, span.end + shift, span.label, tuple(_moved(span.fragments, shift)))


def rows_of(document: Document, kind: TaskKind) -> Iterator[Record]:
    """Offsets count from the row's start. A relation is in its head's row."""
    text, extras = document.text, extras_of(document)
    sentences = fitted_sentences(document, document.spans) or [[]]
    starts = [0, *(sentence[0][0] for sentence in sentences[1:])]
    tags, checksum = iter(tags_of(document, list(chain(*sentences)), kind)), zlib.crc32(text.encode())
    spans, relations, unknown = (defaultdict[int, list](list) for _ in range(3))
    row_of = {}
    for record in extras["spans"]:
        row = row_of[record["id"]] = bisect_right(starts, record["start"]) - 1
        spans[row].append(record | _moved_span(document.spans[record["id"]], -starts[row])._asdict())
    for record in extras["relations"]:
        relations[row_of[record["head"]]].append(record)
    bounds = list(pairwise([*starts, len(text)]))
    for start, end in document.unknown:
        for row in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
            unknown[row] += _moved([(max(start, starts[row]), min(end, bounds[row][1]))], -starts[row])
    for row, (tokens, (first, last)) in enumerate(zip(sentences, bounds, strict=True)):
        own = {"spans": spans[row], "relations": relations[row], "unknown": unknown[row]}
        place = {"checksum": checksum, "row": row, "token_offsets": _moved(tokens, -first)}
        yield {
            "id": document.id,
            "tokens": [text[start:end] for start, end in tokens],
            "tags": [next(tags) for _ in tokens],
            "text": text[first:last],
            EXTRAS: extras | own | place,
        }


def _joined(parts: Sequence[Part]) -> Document:
    spans: list[Span] = []
    sentences: list[list[Offsets]] = []
    unknown: list[Offsets] = []
    by_id: dict[int, Span] = {}
    shift = 0
    for part in parts:
        moved = {span: _moved_span(span, shift) for span in part.document.spans}
        spans += moved.values()
        by_id |= {place: moved[span] for place, span in part.spans_by_id.items()}
        sentences += [_moved(sentence, shift) for sentence in part.document.sentences or () if sentence]
        for start, end in _moved(part.document.unknown, shift):
            goes_on = unknown and unknown[-1][1] == start == shift
            unknown.append((unknown.pop()[0] if goes_on else start, end))
        shift += len(part.document.text)
    relations = stored_relations(chain.from_iterable(part.relations for part in parts), by_id)
    text = "".join(part.document.text for part in parts)
    has_tokens = all(part.document.sentences is not None for part in parts)
    name = parts[0].document.id
    return Document(name, text, spans, sorted(relations), sentences or None if has_tokens else None, unknown or ())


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
