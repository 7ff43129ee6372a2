import random
from itertools import combinations, permutations

import numpy as np
import pytest
import torch

from ner_mtl.data.corpus import Corpus
from ner_mtl.document import Document, Relation, Span
from ner_mtl.heads.mlp.module import MlpHead
from ner_mtl.heads.nested.runtime import nested_spans, span_grid
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.relations.pairs import Candidates
from ner_mtl.heads.relations.structure import structure_sizes
from ner_mtl.heads.spans import IGNORED, Mentions
from ner_mtl.tags import Heads, RelationSet, TagSet
from ner_mtl.training.labels import label_corpus, tag_set
from ner_mtl.training.options import DataOptions, RunOptions
from ner_mtl.training.passages import TrainingTask

TAGS = TagSet("entities", ("A", "B"), "nested", 4, RelationSet(("R",), (("A", "A"), ("A", "B")), reach=3))


def training_task(documents, context=0):
    corpus = Corpus("t", "entities", documents, [], [], Heads("nested", relations=True))
    labelled = label_corpus(corpus)
    return TrainingTask("t", tag_set(corpus, labelled, RunOptions()), labelled.alignments, context, labelled.relations)


@pytest.mark.parametrize("seed", range(10))
def test_nested_decoding_is_greedy_and_never_crosses(seed):
    probabilities, lengths = np.random.default_rng(seed).dirichlet([0.3] * 3, (4, 12)), np.array([5, 7])
    cells = [
        (probabilities[w, n, 1:].max(), n, n + w + 1) for w, n in zip(*span_grid(lengths, 4).nonzero(), strict=True)
    ]
    expected = []
    for chance, first, end in sorted(cells, reverse=True):
        assert end <= 5 or 5 <= first < end <= 12
        if chance >= 0.4 and not any(a < first < b < end or first < a < end < b for a, b in expected):
            expected.append((first, end))
    (firsts, ends, _), _ = nested_spans(probabilities, lengths)
    assert sorted(zip(firsts, ends, strict=True)) == sorted(expected)
    assert len(nested_spans(probabilities, lengths, 0.2)[1]) == (probabilities[span_grid(lengths, 4), 1:] >= 0.2).sum()


@pytest.mark.parametrize("seed", range(10))
def test_candidates_are_near_pairs_of_seen_types_in_one_sentence(seed):
    rng = random.Random(seed)
    spans = [(first, end, rng.choice("AB")) for first, end in rng.sample(list(combinations(range(20), 2)), 12)]
    ranks = {span: rank for rank, span in enumerate(sorted(spans, key=lambda span: (span[0], -span[1])))}
    expected = [
        [spans.index(head), spans.index(tail)]
        for head, tail in permutations(spans, 2)
        if head[2] == "A" and abs(ranks[head] - ranks[tail]) <= 3 and (head[0] < 8) == (tail[0] < 8)
    ]
    candidates = Candidates(TAGS, Mentions.of(spans, TAGS.labels), np.array([8, 20]), np.array([20]))
    assert sorted(candidates.pairs.tolist()) == sorted(expected)
    bounds, structure = np.cumsum([0, *structure_sizes(TAGS)]), candidates.inputs()[1].structure
    assert ((bounds[:-1] <= structure) & (structure < bounds[1:])).all()


def test_a_pair_reads_its_own_words_and_those_between():
    mentions = Mentions.of([(3, 5, "A"), (8, 9, "B")], TAGS.labels)
    tokens, inputs = Candidates(TAGS, mentions, np.array([2, 9]), np.array([2, 9])).inputs()
    words = np.array(["", *"abcdefghi"[tokens]])
    assert ["".join(row) for row in words[inputs.entity_words]] == ["de", "i"]
    assert set(words[inputs.between[0]]) == {"", *"fgh"}
    assert inputs.entity_passages.tolist() == [1, 1]


def test_pairs_grow_with_the_entities_and_not_with_their_square():
    mentions = Mentions.of([(n, n + width, "A") for n in range(398) for width in (1, 2)], TAGS.labels)
    assert len(Candidates(TAGS, mentions, np.array([400]), np.array([400])).pairs) == 2 * (3 * 796 - 6)


@pytest.mark.parametrize("context", [0, 50])
def test_swapped_names_keep_nesting_and_relations(documents, context):
    person, city = Span(0, 14, "PER"), Span(30, 45, "LOC")
    longer = Document(
        "d", "Анна Ильинична живёт в городе Нижняя Ивановка.", [person, city], [Relation(person, city, "LIVES_IN")]
    )
    task = training_task([*documents[:3], *[longer] * 20], context)
    numbers = range(len(task.passages))
    plain, swapped = (task.batch(numbers, DataOptions(swap_mentions=share), 0) for share in (0, 1))
    assert plain.lengths.tolist() != swapped.lengths.tolist()
    assert plain.pairs.labels.tolist() == swapped.pairs.labels.tolist()
    assert (plain.pairs.labels > 0).sum() == 20 + sum(len(document.relations) for document in documents[:3])
    words = [word for passage in swapped.passages for word in passage]
    for width, first in zip(*(swapped.tags > 0).nonzero(), strict=True):
        mention, label = words[first : first + width + 1], task.tags.labels[swapped.tags[width, first] - 1]
        assert [word for word in mention if word.islower()] == (["банке", "города"] if label == "ORG" else [])
        assert mention[-1].istitle() and not words[first + width + 1].istitle()


def test_nothing_that_touches_an_unknown_stretch_is_taught_as_a_negative():
    spans = [Span(0, 1, "A"), Span(2, 3, "A"), Span(6, 7, "A")]
    document = Document("d", "а б в г д", spans, [Relation(spans[0], spans[2], "R")], unknown=[(6, 7)])
    batch = training_task([document]).batch([0], DataOptions(), 0)
    assert batch.tags[0].tolist() == [1, 1, 0, 1, 0]
    assert batch.tags[1].tolist() == [0, 0, IGNORED, IGNORED, IGNORED]
    taught = zip(batch.pairs.inputs.heads, batch.pairs.inputs.tails, batch.pairs.labels, strict=True)
    assert {(head, tail): label for head, tail, label in taught if label != IGNORED} == {
        (0, 1): 0,
        (1, 0): 0,
        (0, 2): 1,
    }


def test_the_mlp_learns_nothing_from_unknown_words_or_padding():
    tags = TagSet("entities", ("A",), "mlp")
    head, states = MlpHead(4, tags, HeadConfig(hidden_size=8)), torch.randn(4, 1, 4)
    allowed = tags.allowed(np.array([1, 2, 0, 0]), np.array([False, False, True, False]))[:, None]
    known = head.loss(states, np.array([[1], [2], [0], [0]]), np.array([2]))
    torch.testing.assert_close(head.loss(states, allowed, np.array([2])), known)
    opened = -head(states)[2, 0].softmax(0)[torch.from_numpy(allowed[2, 0])].sum().log()
    torch.testing.assert_close(head.loss(states, allowed, np.array([3])), known + opened)
