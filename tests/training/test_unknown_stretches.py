import io
import json
from itertools import product

import numpy as np
import pytest
import torch

from ner_mtl.data.formats.jsonl import read_json, write_jsonl
from ner_mtl.document import Document, Span
from ner_mtl.errors import InputError
from ner_mtl.heads.crf.module import CrfHead
from ner_mtl.tags import TagSet
from ner_mtl.text.alignment import align
from ner_mtl.training.options import DataOptions
from ner_mtl.training.passages import TrainingTask

TAGS = TagSet("entities", ("A", "B"))


def legal_paths(length):
    for path in product(range(len(TAGS)), repeat=length):
        if TAGS.legal_starts[path[0]] and TAGS.legal_moves[path[:-1], path[1:]].all():
            yield path


def fits(path, spans, unknown):
    """What the docs promise, said in spans."""
    found = [(first, end, TAGS.labels[label]) for first, end, label in zip(*TAGS.decode(np.array(path)), strict=True)]
    for first, end, label in spans:
        if not any(
            (left == first or (left < first and unknown[first - 1] and unknown[first]))
            and (right == end or (right > end and unknown[end - 1] and unknown[end]))
            for left, right, other in found
            if other == label
        ):
            return False
    labelled = {place for first, end, _ in spans for place in range(first, end)}
    return all(tag == 0 or unknown[place] or place in labelled for place, tag in enumerate(path))


@pytest.mark.parametrize("spans", [[], [(1, 2, "A")], [(1, 3, "B")], [(0, 1, "A"), (2, 4, "A")]])
def test_the_allowed_paths_are_those_that_keep_the_spans(spans):
    for unknown in product([False, True], repeat=4):
        allowed = TAGS.allowed(TAGS.encode(spans, 4), np.array(unknown))
        for path in legal_paths(4):
            assert allowed[range(4), path].all() == fits(path, spans, unknown), (unknown, path)


@pytest.mark.parametrize("seed", range(4))
def test_partial_loss_and_gradients_equal_enumeration(seed):
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    head, lengths, states = CrfHead(6, TAGS), np.array([4, 1, 3]), torch.randn(4, 3, 6, requires_grad=True)
    for weights in head.parameters():
        torch.nn.init.normal_(weights)
    allowed = np.stack([TAGS.allowed(TAGS.encode([(row, 3, "A")], 4), rng.random(4) < 0.6) for row in range(3)], 1)
    expected = 0
    for row, length in enumerate(lengths):
        paths = torch.tensor(list(legal_paths(length)))
        scores = head.emissions(states)[range(length), row, paths].sum(1) + head.crf.start_transitions[paths[:, 0]]
        scores = scores + head.crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)
        scores = scores + head.crf.end_transitions[paths[:, -1]]
        expected += scores.logsumexp(0) - scores[allowed[range(length), row, paths.numpy()].all(1)].logsumexp(0)
    loss, inputs = head.loss(states, allowed, lengths), [states, *head.parameters()]
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(
        torch.autograd.grad(loss, inputs), torch.autograd.grad(expected, inputs), atol=1e-4, rtol=1e-4
    )


def test_unknown_words_stay_unknown_when_mentions_are_swapped():
    text = "Иван и некто. Пётр Ильич Котов и другой."
    document = Document("d", text, [Span(0, 4, "A"), Span(14, 30, "A")], unknown=[(7, 12)])
    task = TrainingTask("t", TAGS, [align(document, "entities")], 0)
    for seed in range(8):
        batch = task.batch([0, 1], DataOptions(swap_mentions=1), seed)
        open_words = [
            word for row, words in enumerate(batch.passages) for step, word in enumerate(words)
            if batch.tags[step, row].sum() > 1
        ]  # fmt: skip
        assert open_words == ["некто"]


def test_spans_that_touch_an_unknown_stretch_are_not_scored():
    document = Document("d", "один два три", unknown=[(5, 8)])
    assert document.scorable([Span(0, 4, "A"), Span(0, 8, "A"), Span(9, 12, "A")]) == [
        (0, 4, "A", ()),
        (9, 12, "A", ()),
    ]


def test_json_lines_keep_unknown_stretches(tmp_path):
    document, out = Document("d", "один два", [Span(0, 4, "A")], [], unknown=[(5, 8)]), io.StringIO()
    write_jsonl([document], out)
    (path := tmp_path / "a.jsonl").write_text(out.getvalue(), encoding="utf-8")
    assert read_json(path) == [document]
    path.write_text(json.dumps({"text": "abc", "entities": [], "unknown": [[2, 9]]}))
    with pytest.raises(InputError, match=r"a\.jsonl:1.*within the text"):
        read_json(path)
