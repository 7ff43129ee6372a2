"""What each kind of head is taught on a batch. Tokens are counted through its passages, joined end to end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.heads.base import IGNORED
from ner_mtl.heads.relations.pairs import Candidates, PairInputs
from ner_mtl.heads.spans import Integers, Mentions, span_grid
from ner_mtl.nn.padding import side_by_side
from ner_mtl.tags import TagSet, TokenSpan

Mask = NDArray[np.bool_] | None
# The places of the head and the tail in a list of spans, and the label.
Link = tuple[int, int, str]


class PairTargets(NamedTuple):
    tokens: slice
    inputs: PairInputs
    labels: Integers  # [P]: 0 for no relation, 1 + the label's number, or `IGNORED`


def tag_targets(tags: TagSet, spans: Sequence[TokenSpan], lengths: Integers, is_unknown: Mask) -> NDArray:
    """[T, B], or with unknown stretches [T, B, K], true where a tag is allowed."""
    joined = tags.encode(spans, lengths.sum())
    return side_by_side(joined if is_unknown is None else tags.allowed(joined, is_unknown), lengths)


def span_targets(tags: TagSet, spans: Sequence[TokenSpan], lengths: Integers, is_unknown: Mask) -> NDArray:
    """The span grid. No span that touches an unknown stretch is taught as "no entity"."""
    grid = np.where(span_grid(lengths, tags.max_width, is_unknown), 0, IGNORED)
    firsts, ends, labels = Mentions.of([span for span in spans if span[1] - span[0] <= tags.max_width], tags.labels)
    grid[ends - firsts - 1, firsts] = labels + 1
    return grid


def pair_targets(
    tags: TagSet, mentions: Mentions, candidates: Candidates, links: Sequence[Link], is_unknown: Mask
) -> PairTargets | None:
    """No pair with an entity that touches an unknown stretch is taught as "no relation"."""
    assert tags.relations
    if not len(candidates.pairs):
        return None
    wanted = {(head, tail): tags.relations.labels.index(label) + 1 for head, tail, label in links}
    labels = np.array([wanted.get((head, tail), 0) for head, tail in candidates.pairs.tolist()])
    if is_unknown is not None:
        labels[mentions.touching(is_unknown)[candidates.pairs].any(1) & (labels == 0)] = IGNORED
    return PairTargets(*candidates.inputs(), labels)
