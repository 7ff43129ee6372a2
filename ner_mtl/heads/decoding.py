"""From tag scores to spans.

A span's probability is that of its first tag, of each stay inside it, and of not staying after its last.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ner_mtl.heads.lattice import Chain, Floats, Integers, Posterior
from ner_mtl.heads.spans import Spans, in_text_order
from ner_mtl.nn.batches import batches

_SCORES_AT_ONCE = 1 << 16


def _rounded(probabilities: Floats) -> Floats:
    """The last bits depend on the batch."""
    return np.rint(probabilities * 1e6) / 1e6


def decode(chain: Chain, scores: Floats, lengths: NDArray[np.int32], threshold: float | None) -> Spans:
    """The best tagging, or all spans from a threshold up, of [tokens, K] scores of passages joined end to end."""
    found: list[Spans] = []
    for places, batch_lengths in batches(lengths, _SCORES_AT_ONCE // len(chain.tags)):
        posterior = Posterior(chain, scores.take(places, 0, mode="clip"), batch_lengths)
        if threshold is None:
            found.append(_best(chain, places, batch_lengths, posterior))
        else:
            found += _likely(chain, places, posterior, threshold)
    if threshold is None and len(lengths) == 1:
        return found[0]
    return in_text_order(found)


def _best(chain: Chain, places: Integers, lengths: Integers, posterior: Posterior) -> Spans:
    best = posterior.best_tags()
    is_tagged = best if chain.tags.kind == "entities" else np.ones_like(best)
    if len(lengths) > 1 or lengths[0] < len(best):
        is_tagged = is_tagged * (np.arange(len(best))[:, None] < lengths)
    rows, steps = is_tagged.T.nonzero()
    if not len(rows):
        return Spans(rows, rows, rows, np.empty(0))
    # With `O` left out, each span runs up to the next.
    tags = best[steps, rows]
    firsts, ends, labels = chain.tags.decode(tags)
    factors, lasts = posterior.stays(steps, tags, rows), ends - 1
    factors[lasts] = 1 - factors[lasts]
    scores = posterior.marginals[steps, tags, rows][firsts] * np.multiply.reduceat(factors, firsts)
    tokens = places[steps, rows]
    return Spans(tokens[firsts], tokens[lasts] + 1, labels, _rounded(scores))


def _likely(chain: Chain, places: Integers, posterior: Posterior, threshold: float) -> Iterator[Spans]:
    """Spans grow a token at a time, for as long as they could still reach the threshold."""
    floor = threshold - 1e-6
    openers = chain.tags.encode(
        ((n, n + 1, label) for n, label in enumerate(chain.tags.labels)), len(chain.tags.labels)
    )
    steps, labels, rows = (posterior.marginals[:, openers] >= floor).nonzero()
    tags = openers[labels]
    firsts, chances = places[steps, rows], posterior.marginals[steps, tags, rows]
    for length in count(1):
        staying = chances * posterior.stays(steps, tags, rows)
        scores = _rounded(chances - staying)
        kept = scores >= threshold
        yield Spans(firsts[kept], firsts[kept] + length, labels[kept], scores[kept])
        alive = staying >= floor
        if not alive.any():
            return
        steps, tags, chances = steps[alive] + 1, chain.continuations[0][tags[alive]], staying[alive]
        firsts, labels, rows = firsts[alive], labels[alive], rows[alive]
