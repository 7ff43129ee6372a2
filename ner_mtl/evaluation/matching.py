"""Counting how far one document's predicted spans agree with its gold ones."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from ner_mtl.document import Relation, Span
from ner_mtl.text.tokens import Tokens

# exact: same offsets and label. partial: same label, any overlap. token: each token's label, without B and I.
SCHEMES = ("exact", "partial", "token")
PREDICTED_RIGHT, PREDICTED, GOLD_FOUND, GOLD = range(4)


def overlapping(span: Span, others: Sequence[Span]) -> Sequence[Span]:
    """Those of `others`, which are flat and in text order, that share a character with `span`."""
    first = bisect_right(others, span.start, key=attrgetter("end"))
    return others[first : bisect_left(others, span.end, first, key=attrgetter("start"))]


def _hits(spans: Sequence[Span], others: Sequence[Span], tokens: Tokens) -> Iterator[tuple[int, ...]]:
    """For each span, what the other side confirms and what there is to confirm, under each scheme in turn."""
    for span in spans:
        alike = [other for other in overlapping(span, others) if other.label == span.label]
        under = range(*tokens.touching(span.start, span.end))
        confirmed = {token for other in alike for token in range(*tokens.touching(other.start, other.end))}
        yield span in alike, 1, bool(alike), 1, len(confirmed.intersection(under)), len(under)


def count_exact(
    gold: Iterable[Span | Relation], predicted: Iterable[Span | Relation], labels: Sequence[str]
) -> NDArray[np.int64]:
    """[labels, 4], for spans that may nest or for relations."""
    wanted, found = set(gold), set(predicted)
    columns = [Counter(each.label for each in items) for items in (wanted & found, found, wanted & found, wanted)]
    return np.array([[column[label] for column in columns] for label in labels], np.int64)


def count_matches(
    gold: Sequence[Span], predicted: Sequence[Span], tokens: Tokens, labels: Sequence[str]
) -> NDArray[np.int64]:
    """[labels, schemes, 4]. Counts add up over documents and processes, which F1 does not."""
    counts = np.zeros((len(labels), len(SCHEMES), 2, 2), np.int64)
    for side, (spans, others) in enumerate([(predicted, gold), (gold, predicted)]):
        if spans:
            hits = np.array(list(_hits(spans, others, tokens))).reshape(len(spans), len(SCHEMES), 2)
            np.add.at(counts[:, :, side], [labels.index(span.label) for span in spans], hits)
    return counts.reshape(len(labels), len(SCHEMES), 4)
