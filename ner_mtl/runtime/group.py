"""Pieces of text that are tagged together. Their tokens are counted end to end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import sub

import numpy as np

from ner_mtl.document import Span
from ner_mtl.heads.relations.pairs import Links
from ner_mtl.heads.spans import Integers, Mentions
from ner_mtl.runtime.chunks import Piece
from ner_mtl.runtime.results import Context, Doc, Entity, Relation, Row
from ner_mtl.text.alignment import token_spans


class Group:
    def __init__(self, members: list[tuple[Doc, Piece]]) -> None:
        self._members = members
        words: list[str] = []
        # The numbers of each piece's first token, and of the token after the last piece.
        self._bounds, ends = [0], [0]
        for _, piece in members:
            ends += map(len(words).__add__, piece.passage_ends)
            words += piece.tokens.words
            del words[ends[-1] :]
            self._bounds.append(len(words))
        self.words, self.lengths = words, np.fromiter(map(sub, ends[1:], ends), np.int32, len(ends) - 1)

    def sentence_ends(self) -> Integers:
        ends = []
        for (_, piece), first, limit in zip(self._members, self._bounds, self._bounds[1:], strict=False):
            own = piece.tokens.sentence_ends
            ends += [first + end for end in own[: bisect_left(own, limit - first)]] + [limit]
        return np.array(ends)

    def firm_breaks(self) -> Integers:
        breaks = []
        for (_, piece), first, limit in zip(self._members, self._bounds, self._bounds[1:], strict=False):
            breaks += [first + at for at in piece.breaks if first + at < limit]
        return np.array(breaks, np.intp)

    def add_token_bounds(self) -> None:
        """To their documents."""
        for (doc, piece), first, limit in zip(self._members, self._bounds, self._bounds[1:], strict=False):
            if doc.token_bounds and (count := limit - first):
                starts, ends, sentence_ends = doc.token_bounds
                own = piece.tokens.sentence_ends
                sentence_ends += [len(starts) + end for end in (*own[: bisect_left(own, count)], count)]
                for bounds, places in (starts, piece.tokens.starts), (ends, piece.tokens.ends):
                    bounds += map(piece.offset.__add__, places[:count]) if piece.offset else places[:count]

    def given_entities(self, spans: Sequence[Span], labels: Sequence[str]) -> tuple[list[Entity], Mentions]:
        """Those of a document's sorted spans that start in the group's one piece, and have one of `labels`."""
        ((doc, piece),), count = self._members, len(self.words)
        at, tokens = piece.offset, piece.tokens
        if not count:
            return [], Mentions.of([], labels)
        near = spans[bisect_left(spans, (at + tokens.starts[0],)) : bisect_left(spans, (at + tokens.ends[count - 1],))]
        found = list(token_spans(tokens, (Span(start - at, end - at, label) for start, end, label, _ in near), labels))
        entity = Context(doc.text).entity
        entities = [entity((at + s, at + e, label, doc.text[at + s : at + e], 1.0)) for (s, e, label, _), _ in found]
        return entities, Mentions.of([(first, min(end, count), label) for _, (first, end, label) in found], labels)

    def add_entities(self, task: str, rows: Iterable[Row]) -> list[Entity]:
        """To their documents. Returns them all."""
        bounds, added = self._bounds, []
        number = limit = 0
        for first, end, label, score, known in rows:
            if first >= limit:
                number = bisect_right(bounds, first, number) - 1
                doc, piece = self._members[number]
                base, limit, found = bounds[number], bounds[number + 1], doc.layers[task]
                offset, starts, ends = piece.offset, piece.tokens.starts, piece.tokens.ends
                context = (found[0].context if found else None) or Context(doc.text)
            start, stop = offset + starts[first - base], offset + ends[end - 1 - base]
            found.append(entity := context.entity(fields := (start, stop, label, doc.text[start:stop], score)))
            if known:
                context.known[fields] = known
            added.append(entity)
        return added

    def add_relations(
        self, task: str, labels: Sequence[str], links: Links, firsts: Integers, entities: Sequence[Entity | None]
    ) -> None:
        """`firsts` and `entities` go with the mentions that `links` counts. One that is None has no relations."""
        owners = np.searchsorted(self._bounds, firsts[links.heads], "right") - 1
        for owner, head, tail, label, score in zip(*map(np.ndarray.tolist, (owners, *links)), strict=True):
            if (source := entities[head]) and (target := entities[tail]):
                self._members[owner][0].relation_layers[task].append(Relation(source, target, labels[label], score))
