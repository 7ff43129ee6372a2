import random

import numpy as np
import pytest
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from ner_mtl import write_factru_answers
from ner_mtl.document import Document, Span, flatten
from ner_mtl.evaluation.error_analysis import find_mistakes
from ner_mtl.evaluation.gold import Gold
from ner_mtl.evaluation.scorer import Judged, Prediction, Scorer, judge
from ner_mtl.tags import TagSet
from ner_mtl.text.tokens import tokenize
from ner_mtl.training.metrics import TaskMetric

TAGS = TagSet("entities", ("LOC", "ORG", "PER"))
TEXT = "Олег Лисин из Твери ушёл в Банк России вчера"
GOLD = [Span(0, 10, "PER"), Span(14, 19, "LOC"), Span(27, 38, "ORG")]
PREDICTED = [Span(0, 4, "PER"), Span(5, 10, "PER"), Span(14, 19, "ORG"), Span(27, 38, "ORG"), Span(39, 44, "LOC")]


def scores(documents, kind="entities", labels=TAGS.labels):
    metric = TaskMetric(Scorer(TagSet(kind, tuple(labels)), []))
    metric.update(Judged(None, tokens, Gold(gold, []), Prediction(found)) for gold, found, tokens in documents)
    return metric.scores()


def random_tagging(rng, tokens):
    tags = [0]
    for _ in tokens.words:
        tags.append(rng.choice([0, *TAGS.legal_moves[tags[-1]].nonzero()[0]]))
    spans = zip(*TAGS.decode(np.array(tags[1:])), strict=True)
    names = [TAGS.names[tag] for tag in tags[1:]]
    return names, [Span(tokens.starts[first], tokens.ends[end - 1], TAGS.labels[label]) for first, end, label in spans]


@pytest.mark.parametrize("seed", range(10))
def test_exact_match_equals_strict_seqeval(seed):
    rng = random.Random(seed)
    sentences = [tokenize("слово " * rng.randint(1, 9)) for _ in range(80)]
    gold_tags, gold = zip(*(random_tagging(rng, tokens) for tokens in sentences), strict=True)
    predicted_tags, predicted = zip(*(random_tagging(rng, tokens) for tokens in sentences), strict=True)
    ours = scores(list(zip(gold, predicted, sentences, strict=True)))["exact"]
    theirs = classification_report(list(gold_tags), list(predicted_tags), mode="strict", scheme=IOB2, output_dict=True)
    for name, figures in {**ours["by_label"], "micro avg": ours}.items():
        expected = [100 * theirs[name][key] for key in ("precision", "recall", "f1-score")]
        assert [figures["precision"], figures["recall"], figures["f1"]] == pytest.approx(expected)
        assert figures["support"] == theirs[name]["support"]


def test_the_three_schemes_on_a_worked_example():
    result = scores([(GOLD, PREDICTED, tokenize(TEXT))])
    expected = {"exact": (1 / 5, 1 / 3), "partial": (3 / 5, 2 / 3), "token": (4 / 6, 4 / 5)}
    for scheme, shares in expected.items():
        assert (result[scheme]["precision"] / 100, result[scheme]["recall"] / 100) == pytest.approx(shares)
    assert result["score"] == pytest.approx(25)


def test_word_labels_are_scored_by_accuracy():
    gold = [Span(0, 1, "ADP"), Span(2, 5, "NOUN"), Span(5, 6, "PUNCT")]
    predicted = [gold[0], Span(2, 5, "ADP"), gold[2]]
    result = scores([(gold, predicted, tokenize("в лес."))], "words", ["ADP", "NOUN", "PUNCT"])
    assert result["score"] == result["accuracy"] == pytest.approx(200 / 3)


def test_nothing_to_find_scores_zero():
    assert scores([([], [], tokenize("да"))])["score"] == 0


def test_flattening_keeps_the_longest_continuous_spans():
    nested = [*GOLD, Span(32, 38, "LOC"), Span(5, 13, "ORG"), Span(0, 44, "ORG", ((0, 4), (39, 44))), GOLD[0]]
    assert flatten(nested) == GOLD


def test_mistakes_have_kinds():
    judged = judge(Document("d", TEXT, GOLD), tokenize(TEXT), Prediction(PREDICTED[:3] + PREDICTED[4:]), TAGS)
    mistakes = list(find_mistakes(judged))
    assert [(mistake.kind, mistake.gold, mistake.predicted) for mistake in mistakes] == [
        ("boundary", "Олег Лисин/PER", "Олег/PER + Лисин/PER"),
        ("label", "Твери/LOC", "Твери/ORG"),
        ("missed", "Банк России/ORG", ""),
        ("spurious", "", "вчера/LOC"),
    ]


def test_factru_answers_cover_documents_without_entities(tmp_path):
    write_factru_answers([Document("book_1", TEXT, GOLD), Document("book_2", TEXT)], tmp_path / "answers")
    assert (tmp_path / "answers/book_1.task1").read_text() == "per 0 10\nloc 14 5\norg 27 11\n"
    assert (tmp_path / "answers/book_2.task1").read_text() == ""
