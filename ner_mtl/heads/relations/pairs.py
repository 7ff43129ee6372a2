"""The pairs of entities that the relation head scores, and what it is told of each."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ner_mtl.heads.relations.structure import pair_structure, parents
from ner_mtl.heads.spans import IGNORED, LEAST_PROBABILITY, Floats, Integers, Mask, Mentions
from ner_mtl.tags import TagSet

_ENTITY_WORDS = 16  # the most that are averaged
_BETWEEN_WORDS = 6  # read from each end of the stretch between two entities
_PAIRS_AT_ONCE = 2048

# The places of the head and the tail in a list of spans, and the label.
Link = tuple[int, int, str]


class PairInputs(NamedTuple):
    """Words are counted from 1 within a slice of the tokens; 0 is no word."""

    entity_words: Integers  # [E, K]
    entity_lasts: Integers  # [E]
    entity_labels: Integers  # [E]
    entity_passages: Integers  # [E]
    heads: Integers  # [P]
    tails: Integers  # [P]
    between: Integers  # [P, 2 * _BETWEEN_WORDS]
    structure: Integers  # [P, features]


class PairTargets(NamedTuple):
    tokens: slice
    inputs: PairInputs
    labels: Integers  # [P]: 0 for no relation, 1 + the label's number, or `IGNORED`


class Links(NamedTuple):
    """Relations, by the numbers of their mentions and labels."""

    heads: Integers
    tails: Integers
    labels: Integers
    scores: Floats


class Candidates:
    """Each entity and the `reach` that follow it in its sentence, both ways round, if training saw their types related.

    So there are at most 2 * reach pairs for each entity, however many a sentence has.
    """

    def __init__(self, tags: TagSet, mentions: Mentions, sentence_ends: Integers, passage_ends: Integers) -> None:
        assert tags.relations
        self._tags, self._passage_ends = tags, passage_ends
        order = np.lexsort((mentions.labels, -mentions.ends, mentions.firsts))
        self._mentions = Mentions(*(column[order] for column in mentions))
        self._parents = parents(self._mentions)
        sentences = np.searchsorted(sentence_ends, self._mentions.firsts, "right")
        following = np.arange(len(order))[:, None] + np.arange(1, min(tags.relations.reach + 1, len(order)))
        lefts, steps = (following < np.searchsorted(sentences, sentences, "right")[:, None]).nonzero()
        pairs = np.stack([lefts, lefts + steps + 1], 1)
        pairs = np.hstack([pairs, pairs[:, ::-1]]).reshape(-1, 2)
        types = self._mentions.labels[pairs]
        self._pairs = pairs[tags.type_pair_numbers[types[:, 0], types[:, 1]] >= 0]
        # [P, 2]: each pair's head and tail, by their places among the mentions as they were given.
        self.pairs: Integers = order[self._pairs]

    def inputs(self, chosen: slice = slice(None)) -> tuple[slice, PairInputs]:
        """For some of the pairs, the tokens that they lie in and the relation head's arguments."""
        pairs = self._pairs[chosen]
        used, places = np.unique(pairs.ravel(), return_inverse=True)
        firsts, ends, labels = (column[used] for column in self._mentions)
        tokens = slice(int(firsts[0]), int(ends.max()))
        passages = np.searchsorted(self._passage_ends, firsts, "right")
        firsts, ends = firsts - tokens.start + 1, ends - tokens.start + 1
        words = firsts[:, None] + np.arange(min(int((ends - firsts).max()), _ENTITY_WORDS))
        places = places.reshape(-1, 2)  # type: ignore[assignment]
        opening, closing = ends[places].min(1, keepdims=True), firsts[places].max(1, keepdims=True)
        between = np.hstack([opening + np.arange(_BETWEEN_WORDS), closing - 1 - np.arange(_BETWEEN_WORDS)])
        between *= (opening <= between) & (between < closing)
        structure = pair_structure(self._tags, self._mentions, self._parents, *pairs.T)
        columns = words * (words < ends[:, None]), ends - 1, labels, passages, *places.T, between, structure
        return tokens, PairInputs(*(np.ascontiguousarray(column, np.int64) for column in columns))

    def targets(self, links: Sequence[Link], is_unknown: Mask) -> PairTargets | None:
        """No pair with an entity that touches an unknown stretch is taught as "no relation"."""
        assert self._tags.relations
        if not len(self.pairs):
            return None
        wanted = {(head, tail): self._tags.relations.labels.index(label) + 1 for head, tail, label in links}
        labels = np.array([wanted.get((head, tail), 0) for head, tail in self.pairs.tolist()])
        if is_unknown is not None:
            labels[self._mentions.touching(is_unknown)[self._pairs].any(1) & (labels == 0)] = IGNORED
        return PairTargets(*self.inputs(), labels)

    def links(self, classify: Callable[..., Floats], states: Any, summaries: Any) -> Links:
        """The relations that `classify`, a relation head, finds. They are ordered by their earlier entity."""
        labels, scores = np.empty(len(self.pairs), np.intp), np.empty(len(self.pairs))
        for first in range(0, len(self.pairs), _PAIRS_AT_ONCE):
            tokens, inputs = self.inputs(chosen := slice(first, first + _PAIRS_AT_ONCE))
            probabilities = classify(states[tokens], summaries, *inputs)[:, 1:]
            labels[chosen], scores[chosen] = probabilities.argmax(1), probabilities.max(1)
        scores = scores.round(6)
        is_found = scores >= LEAST_PROBABILITY
        return Links(self.pairs[is_found, 0], self.pairs[is_found, 1], labels[is_found], scores[is_found])
