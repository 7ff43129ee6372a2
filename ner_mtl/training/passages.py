"""A task's training passages, and batches of them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.registry import resolved
from ner_mtl.heads.registry import HEADS
from ner_mtl.heads.relations.pairs import Candidates, PairTargets
from ner_mtl.heads.spans import Mentions
from ner_mtl.tags import TagSet, TokenSpan
from ner_mtl.text.alignment import Alignment
from ner_mtl.text.sentences import passage_ends
from ner_mtl.training.augmentation import MentionSwapper, Passage, recased, unpunctuated
from ner_mtl.training.labels import TokenRelation
from ner_mtl.training.options import DataOptions


@dataclass
class TrainingBatch:
    task: str
    passages: list[list[str]]
    tags: NDArray  # the entity head's targets
    lengths: NDArray[np.int64]  # [B]
    pairs: PairTargets | None = None


def _passages(alignment: Alignment, relations: Sequence[TokenRelation], context: int) -> list[Passage]:
    """A nested span that runs past its passage's end is cut there."""
    tokens, passages = alignment.tokens, []
    tails = defaultdict(list)
    for head, tail, label in relations:
        tails[head].append((tail, label))
    remaining, sentence_ends = alignment.spans[::-1], tokens.sentence_ends[::-1]
    for first, end in pairwise([0, *passage_ends(tokens.sentence_ends, context)]):
        own: dict[TokenSpan, int] = {}
        breaks = []
        while remaining and remaining[-1][0] < end:
            own.setdefault(remaining.pop(), len(own))
        while sentence_ends and sentence_ends[-1] <= end:
            breaks.append(sentence_ends.pop() - first)
        spans = [(left - first, min(right, end) - first, label) for left, right, label in own]
        links = [(own[head], own[tail], label) for head in own for tail, label in tails.get(head, ())]
        passages.append(Passage(tokens.words[first:end], spans, alignment.unknown[first:end], breaks, links))
    return passages


class TrainingTask:
    def __init__(
        self,
        name: str,
        tags: TagSet,
        alignments: Sequence[Alignment],
        context: int,
        relations: Sequence[Sequence[TokenRelation]] = (),
    ) -> None:
        self.name, self.tags = name, tags
        self.passages = list(chain(*map(_passages, alignments, relations or repeat(()), repeat(context))))
        self.lengths = np.array([len(passage.words) for passage in self.passages])
        self._swapper = MentionSwapper(self.passages, tags)

    def _augmented(self, number: int, options: DataOptions, rng: random.Random) -> Passage:
        passage = recased(
            self._swapper.swapped(number, options.swap_mentions, rng, options.surname_first), options, rng
        )
        may_lose_marks = options.unpunctuated and self.tags.kind == "entities" and not self.tags.relations
        return unpunctuated(passage) if may_lose_marks and rng.random() < options.unpunctuated else passage

    def batch(self, numbers: Sequence[int], options: DataOptions, seed: int) -> TrainingBatch:
        rng = random.Random(seed)
        passages = [self._augmented(number, options, rng) for number in numbers]
        lengths = np.array([len(passage.words) for passage in passages])
        own = list(zip(passages, accumulate(lengths.tolist(), initial=0), strict=False))
        spans = [(at + first, at + end, label) for passage, at in own for first, end, label in passage.spans]
        is_unknown = None
        if any(1 in passage.unknown for passage in passages):
            is_unknown = np.frombuffer(b"".join(one.unknown or bytes(len(one.words)) for one in passages), bool)
        targets = resolved(HEADS[self.tags.head].module).targets(self.tags, spans, lengths, is_unknown)
        batch = TrainingBatch(self.name, [passage.words for passage in passages], targets, lengths)
        if self.tags.relations:
            counted = zip(passages, accumulate((len(passage.spans) for passage in passages), initial=0), strict=False)
            links = [(at + head, at + tail, label) for passage, at in counted for head, tail, label in passage.links]
            mentions = Mentions.of(spans, self.tags.labels)
            sentence_ends = np.array([at + end for passage, at in own for end in passage.sentence_ends])
            candidates = Candidates(self.tags, mentions, sentence_ends, lengths.cumsum())
            batch.pairs = candidates.targets(links, is_unknown)
        return batch
