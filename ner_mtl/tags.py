"""What a task's heads can say: BIO and its legal moves for entities, plain labels for words, and relations."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.document import TaskKind

# First token, one past the last token, label.
TokenSpan = tuple[int, int, str]


class Heads(NamedTuple):
    """What a task trains."""

    entities: str = "crf"
    relations: bool = False

    def __str__(self) -> str:
        return self.entities + "+relations" * self.relations


class RelationSet(NamedTuple):
    labels: tuple[str, ...]
    # The labels of a head and a tail that some training relation joins.
    type_pairs: tuple[tuple[str, str], ...]
    # How many entities on each side of it an entity is paired with.
    reach: int


@dataclass(frozen=True)
class TagSet:
    """For entities, tag 0 is `O`, and label n has `B` at 2n + 1 and `I` at 2n + 2. For words, tag n is label n."""

    kind: TaskKind
    labels: tuple[str, ...]
    head: str = "crf"
    max_width: int = 0  # of the nested head's spans, in tokens
    relations: RelationSet | None = None

    @property
    def heads(self) -> Heads:
        return Heads(self.head, self.relations is not None)

    @cached_property
    def type_pair_numbers(self) -> NDArray[np.int64]:
        """[head's label, tail's label]: the place among the relations' type pairs, or -1."""
        numbers = np.full((len(self.labels), len(self.labels)), -1)
        for number, (head, tail) in enumerate(self.relations.type_pairs if self.relations else ()):
            numbers[self.labels.index(head), self.labels.index(tail)] = number
        return numbers

    @cached_property
    def names(self) -> tuple[str, ...]:
        if self.kind == "words":
            return self.labels
        return ("O", *(f"{prefix}-{label}" for label in self.labels for prefix in "BI"))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def legal_starts(self) -> NDArray[np.bool_]:
        """Which tags may open a sentence: all but `I`."""
        return np.array([self.kind == "words" or not name.startswith("I-") for name in self.names])

    @cached_property
    def legal_moves(self) -> NDArray[np.bool_]:
        """[from, to]: `I` follows only `B` or `I` of its own label."""
        legal = np.tile(self.legal_starts, (len(self), 1))
        inside = np.flatnonzero(~self.legal_starts)
        legal[inside, inside] = legal[inside - 1, inside] = True
        return legal

    @cached_property
    def _first_tags(self) -> dict[str, int]:
        return {label: n if self.kind == "words" else 2 * n + 1 for n, label in enumerate(self.labels)}

    def encode(self, spans: Iterable[TokenSpan], length: int) -> NDArray[np.int64]:
        """One tag a token, from spans that do not overlap."""
        tags = np.zeros(length, np.int64)
        for first, end, label in spans:
            tags[first] = self._first_tags[label]
            tags[first + 1 : end] = self._first_tags[label] + 1
        return tags

    def allowed(self, tags: NDArray[np.int64], is_unknown: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """[tokens, K]: the tags that each token of a passage may have, given those from `encode`.

        An unknown token outside spans may have any. A span stays whole, and can grow only from an unknown end.
        """
        numbers = np.arange(len(self))
        allowed = tags[:, None] == numbers
        if self.kind == "words":
            return allowed | is_unknown[:, None]
        others = (tags == 0)[:, None] | (tags[:, None] + tags[:, None] % 2 == numbers)
        follows_known = ~np.append(True, is_unknown[:-1])
        return allowed | (is_unknown[:, None] & others & (self.legal_starts | ~follows_known[:, None]))

    def broken_at(self, scores: NDArray, breaks: Any) -> NDArray:
        """A copy of [..., K] scores in which no span carries on into the tokens that `breaks` indexes."""
        scores = scores.copy()
        scores[breaks] = np.where(self.legal_starts, scores[breaks], -np.inf)
        return scores

    def decode(self, tags: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.integer]]:
        """First tokens, ends and label numbers of the spans in a legal tag sequence, or in several joined."""
        if self.kind == "words":
            firsts = np.arange(len(tags))
            return firsts, firsts + 1, tags
        bounds = np.concatenate((self.legal_starts.take(tags), [True])).nonzero()[0]
        openers = tags[bounds[:-1]]
        is_entity = openers.nonzero()[0]
        return bounds[is_entity], bounds[is_entity + 1], openers[is_entity] >> 1
