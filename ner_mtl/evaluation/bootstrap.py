"""Whether two systems differ by more than the choice of test documents would explain."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.evaluation.report import precision_recall_f1

RESAMPLES = 2000


class Difference(NamedTuple):
    points: float
    low: float
    high: float
    p_value: float


def paired_bootstrap(counts: NDArray[np.integer], baseline: NDArray[np.integer]) -> Difference:
    """F1 less the baseline's, each a mean over seeds, with its 95% interval. Counts are [seeds, documents, 4].

    Both systems are scored on the same resample of documents, so what is hard for both cancels out.
    """

    def difference(times_drawn: NDArray[np.integer]) -> float:
        ours, theirs = (precision_recall_f1(times_drawn @ side)[2].mean() for side in (counts, baseline))
        return float(ours - theirs)

    documents = counts.shape[1]
    rng = np.random.default_rng(0)
    draws = (np.bincount(rng.integers(documents, size=documents), minlength=documents) for _ in range(RESAMPLES))
    resampled = np.array([difference(times_drawn) for times_drawn in draws])
    low, high = np.percentile(resampled, [2.5, 97.5])
    p_value = min(1.0, 2 * (1 + min((resampled <= 0).sum(), (resampled >= 0).sum())) / (RESAMPLES + 1))
    return Difference(difference(np.ones(documents, int)), float(low), float(high), float(p_value))
