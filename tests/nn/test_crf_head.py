from copy import deepcopy

import numpy as np
import pytest
import torch

from ner_mtl.heads.crf.module import CrfHead
from ner_mtl.tags import TagSet

ENTITIES = TagSet("entities", ("LOC", "PER"))
WORDS = TagSet("words", ("ADJ", "I-NOT-BIO", "NOUN"))


def random_case(tags, seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    head = CrfHead(6, tags)
    for weights in head.parameters():
        torch.nn.init.normal_(weights)
    lengths = rng.integers(1, 2 + 2 * seed, size=5)
    gold = np.zeros((lengths.max(), 5), np.int64)
    for step, row in np.ndindex(gold.shape):
        gold[step, row] = rng.choice(
            np.flatnonzero(tags.legal_moves[gold[step - 1, row]] if step else tags.legal_starts)
        )
    return head, torch.randn(lengths.max(), 5, 6, requires_grad=True), gold, lengths


def oracle(head, lengths):
    """pytorch-crf, with illegal moves made hopeless."""
    head = deepcopy(head)
    head.crf.transitions.data[~head.tags.legal_moves] = -1e4
    head.crf.start_transitions.data[~head.tags.legal_starts] = -1e4
    return head, torch.from_numpy(np.arange(lengths.max())[:, None] < lengths)


@pytest.mark.parametrize("tags", [ENTITIES, WORDS])
@pytest.mark.parametrize("seed", range(5))
def test_loss_gradients_and_decoding_equal_pytorch_crf(tags, seed):
    head, states, gold, lengths = random_case(tags, seed)
    reference, mask = oracle(head, lengths)
    loss = head.loss(states, gold, lengths)
    expected = -reference.crf(reference.emissions(states), torch.from_numpy(gold), mask)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(
        torch.autograd.grad(3 * loss, [states, *head.parameters()]),
        torch.autograd.grad(3 * expected, [states, *reference.parameters()], materialize_grads=True),
        atol=1e-3,
        rtol=1e-3,
    )
    best = np.concatenate(reference.crf.decode(reference.emissions(states), mask))
    np.testing.assert_equal(tuple(head.mentions(states, lengths, np.zeros(len(best), bool))), tags.decode(best))


def test_illegal_moves_get_no_probability_however_high_they_score():
    head, states, _, _ = random_case(ENTITIES, 1)
    inside = ENTITIES.names.index("I-PER")
    head.emissions.bias.data[inside] = 50
    head.crf.start_transitions.data[inside] = head.crf.transitions.data[0, inside] = 50
    states, lengths = states[:2, :1], np.array([2])
    assert np.ravel(head.mentions(states, lengths, np.zeros(2, bool))).tolist() == [0, 2, ENTITIES.labels.index("PER")]
    legal = [(a, b) for a, b in zip(*ENTITIES.legal_moves.nonzero(), strict=True) if ENTITIES.legal_starts[a]]
    total = sum((-head.loss(states, np.array(path)[:, None], lengths)).exp().item() for path in legal)
    assert total == pytest.approx(1, abs=1e-4)
