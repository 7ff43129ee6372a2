"""How two entities stand to each other, as a few categories. Entities are in text order, outer before inner."""

import numpy as np

from ner_mtl.heads.spans import Integers, Mentions
from ner_mtl.tags import TagSet

# The least number of words between two entities for each class of distance. Below 0 they overlap.
_GAPS = np.array([0, 1, 2, 3, 4, 6, 8, 12, 18, 30])
_MOST_STEPS, _MOST_RIVALS = 10, 2


def parents(mentions: Mentions) -> Integers:
    """For each entity, the last one before it that encloses it, or -1."""
    ends, found = mentions.ends.tolist(), []
    enclosing: list[int] = []
    for number, end in enumerate(ends):
        while enclosing and ends[enclosing[-1]] < end:
            enclosing.pop()
        found.append(enclosing[-1] if enclosing else -1)
        enclosing.append(number)
    return np.array(found, np.int64)


def structure_sizes(tags: TagSet) -> list[int]:
    """How many values each column of `pair_structure` has."""
    assert tags.relations
    in_each_direction = len(_GAPS) + 5, _MOST_STEPS, (_MOST_RIVALS + 1) ** 2, 16
    return [len(tags.relations.type_pairs), *[len(tags.labels) + 1] * 2, *(2 * size for size in in_each_direction)]


def pair_structure(tags: TagSet, mentions: Mentions, parent: Integers, heads: Integers, tails: Integers) -> Integers:
    """[pairs, features]. Each feature has its own range of numbers, so one table embeds them all."""
    firsts, ends, labels = mentions
    left, right = np.minimum(heads, tails), np.maximum(heads, tails)
    shared_edges = (firsts[left] == firsts[right]) + 2 * (ends[left] == ends[right])
    distance = 4 + np.searchsorted(_GAPS, firsts[right] - ends[left], "right")
    placing = np.where(ends[right] <= ends[left], shared_edges, distance)
    steps = np.minimum(right - left, _MOST_STEPS) - 1
    between = left[:, None] + np.arange(1, (right - left).max())
    between_labels = np.where(between < right[:, None], labels.take(between, mode="clip"), -1)

    def rivals(own: Integers) -> Integers:
        """Entities of its own type that stand nearer to the other one."""
        return np.minimum((between_labels == labels[own][:, None]).sum(1), _MOST_RIVALS)

    def kinship(own: Integers, other: Integers) -> Integers:
        """It has no parent; its parent is the other; encloses the other too; or does not."""
        above = parent[own]
        is_shared = (firsts[above] <= firsts[other]) & (ends[other] <= ends[above])
        return np.select([above < 0, above == other, is_shared], [0, 1, 2], 3)

    parent_types = (np.where(parent[own] < 0, 0, labels[parent[own]] + 1) for own in (heads, tails))
    rivalry = (_MOST_RIVALS + 1) * rivals(heads) + rivals(tails)
    family = 4 * kinship(heads, tails) + kinship(tails, heads)
    directed = (2 * column + (heads < tails) for column in (placing, steps, rivalry, family))
    columns = np.stack([tags.type_pair_numbers[labels[heads], labels[tails]], *parent_types, *directed], 1)
    return columns + np.cumsum([0, *structure_sizes(tags)[:-1]])
