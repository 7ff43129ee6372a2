from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from ner_mtl.heads.decoding import decode
from ner_mtl.heads.lattice import Chain, Posterior, best_tags, expectations
from ner_mtl.tags import TagSet

LENGTHS = np.array([4, 1, 5, 2, 3, 1], np.int32)


@pytest.fixture(params=list(product(["entities", "words"], [0.5, 3, 40])), ids=str)
def case(request):
    kind, spread = request.param
    tags, rng = TagSet(kind, ("A", "B")), np.random.default_rng(int(spread))
    count = len(tags)
    transitions = rng.normal(size=count), rng.normal(size=(count, count)), rng.normal(size=count)
    return tags, transitions, rng.normal(0, spread, (LENGTHS.max(), len(LENGTHS), count)).astype(np.float32)


def all_paths(chain, emissions):
    """The log partition, and every path's probability, by enumeration."""
    paths = list(product(range(emissions.shape[1]), repeat=len(emissions)))
    scores = np.array([emissions[range(len(path)), path].sum(dtype=float) for path in paths])
    scores += [chain.start[p[0]] + sum(chain.moves[move] for move in pairwise(p)) + chain.end[p[-1]] for p in paths]
    log_partition = np.logaddexp.reduce(scores)
    return log_partition, dict(zip(paths, np.exp(scores - log_partition), strict=True))


def test_inference_agrees_with_enumeration(case):
    tags, transitions, emissions = case
    chain = Chain(tags, *transitions)
    found = expectations(chain, emissions, LENGTHS)
    by_tag, by_move = np.zeros(emissions.shape), np.zeros(chain.moves.shape)
    for row, length in enumerate(LENGTHS):
        log_partition, paths = all_paths(chain, emissions[:length, row])
        assert found.log_partition[row] == pytest.approx(log_partition)
        for best in best_tags(chain, emissions, LENGTHS), Posterior(chain, emissions, LENGTHS).best_tags():
            assert tuple(best[:length, row]) == max(paths, key=paths.get)
        for path, probability in paths.items():
            by_tag[range(length), row, path] += probability
            for move in pairwise(path):
                by_move[move] += probability
    np.testing.assert_allclose(found.tags, by_tag, atol=1e-9)
    np.testing.assert_allclose(found.moves, by_move, atol=1e-9)


@pytest.mark.parametrize("threshold", [None, 0.001, 0.3])
def test_a_spans_score_is_its_probability(case, threshold):
    tags, transitions, emissions = case
    chain = Chain(tags, *transitions)
    sentences = [emissions[:length, row] for row, length in enumerate(LENGTHS)]
    probabilities, best = Counter(), []
    for sentence, offset in zip(sentences, LENGTHS.cumsum() - LENGTHS, strict=True):
        _, paths = all_paths(chain, sentence)
        likeliest = max(paths, key=paths.get)
        for path in filter(paths.get, paths):
            for first, end, label in zip(*tags.decode(np.array(path)), strict=True):
                probabilities[offset + first, offset + end, label] += paths[path]
                best += [(offset + first, offset + end, label)] * (path == likeliest)
    expected = best if threshold is None else sorted(span for span, p in probabilities.items() if p >= threshold)

    *spans, scores = decode(chain, np.concatenate(sentences), LENGTHS, threshold)
    assert list(zip(*spans, strict=True)) == expected != []
    assert list(scores) == pytest.approx([probabilities[span] for span in expected], abs=1e-6)


def test_a_long_sentence_whose_best_tags_are_all_illegal_stays_finite():
    tags = TagSet("entities", ("A", "B"))
    chain = Chain(tags, np.zeros(5), np.zeros((5, 5)), np.zeros(5))
    emissions = np.zeros((400, 1, 5), np.float32)
    emissions[::2, 0, 2] = emissions[1::2, 0, 4] = 1000
    found = expectations(chain, emissions, np.array([400]))
    assert np.isfinite(found.log_partition).all()
    np.testing.assert_allclose(found.tags.sum(2), 1)
