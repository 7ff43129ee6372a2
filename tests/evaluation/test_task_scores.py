from dataclasses import replace

import pytest
from sklearn.metrics import precision_recall_fscore_support

from ner_mtl.document import Document, Relation, Span
from ner_mtl.evaluation.error_analysis import find_mistakes
from ner_mtl.evaluation.scorer import Prediction, Scorer, judge
from ner_mtl.evaluation.tag_table import tag_scores
from ner_mtl.tags import RelationSet, TagSet
from ner_mtl.text.tokens import tokenize

TEXT = "Олег ушёл в Банк России. Там Анна Лисина"
OLEG, BANK, RUSSIA, ANNA = Span(0, 4, "PER"), Span(12, 23, "ORG"), Span(17, 23, "LOC"), Span(29, 40, "PER")
WORKS, LIES, ACROSS = Relation(OLEG, BANK, "WORKS"), Relation(BANK, RUSSIA, "IN"), Relation(ANNA, BANK, "WORKS")
BROKEN = Span(0, 16, "ORG", ((0, 4), (12, 16)))
DOCUMENT = Document("d", TEXT, [OLEG, BROKEN, BANK, RUSSIA, ANNA], [WORKS, LIES, ACROSS])
TAGS = TagSet("entities", ("LOC", "MONEY", "ORG", "PER"), "nested", 8, RelationSet(("IN", "WORKS"), (), 8))
PREDICTED = Prediction(
    [OLEG, BANK, Span(17, 23, "ORG"), Span(29, 33, "PER")], [WORKS], [WORKS, Relation(RUSSIA, BANK, "IN")]
)


def scores(document=DOCUMENT, predicted=PREDICTED, tags=TAGS):
    scorer = Scorer(tags, [document])
    return scorer.scores(scorer.count(judge(document, tokenize(TEXT), predicted, tags)))


def figures(row):
    return pytest.approx([row["precision"], row["recall"], row["f1"]])


def test_the_nested_head_answers_for_discontinuous_spans_too():
    exact = scores()["exact"]
    assert figures(exact) == [50, 40, 400 / 9]
    assert figures(exact["macro"]) == [100 / 3] * 3  # LOC 0, ORG 50, PER 50; nobody uses MONEY


def test_relations_need_their_direction_and_one_sentence():
    relations = scores()["relations"]
    assert figures(relations["gold_entities"]) == [50, 50, 50]
    assert figures(relations["predicted_entities"]) == [100, 50, 200 / 3]
    assert relations["left_out"] == 1


def test_a_flat_head_leaves_out_the_relations_of_inner_spans():
    relations = scores(predicted=Prediction([OLEG, BANK], [WORKS], [WORKS]), tags=replace(TAGS, head="crf"))[
        "relations"
    ]
    assert (relations["gold_entities"]["f1"], relations["left_out"]) == (100, 2)


def test_relations_of_an_unknown_stretch_are_neither_right_nor_wrong():
    relations = scores(replace(DOCUMENT, unknown=[(0, 4)]))["relations"]["gold_entities"]
    assert (list(relations["by_label"]), relations["support"]) == (["IN"], 1)


def test_nested_and_relation_mistakes():
    mistakes = find_mistakes(judge(DOCUMENT, tokenize(TEXT), PREDICTED, TAGS), is_nested=True)
    assert [(mistake.kind, mistake.gold, mistake.predicted) for mistake in mistakes] == [
        ("missed", "Олег ушёл в Банк/ORG", ""),
        ("label", "России/LOC", "России/ORG"),
        ("boundary", "Анна Лисина/PER", "Анна/PER"),
        ("missed relation", "Банк России/ORG -IN-> России/LOC", ""),
        ("spurious relation", "", "России/LOC -IN-> Банк России/ORG"),
    ]


@pytest.mark.parametrize("one_label", [False, True])
def test_the_tag_table_equals_scikit_learns_weighted_report(one_label):
    predicted = Prediction([Span(0, 4, "LOC"), BANK, Span(25, 33, "PER")])
    table = tag_scores([judge(DOCUMENT, tokenize(TEXT), predicted, TAGS)], one_label)
    sides = "B-PER O O B-ORG I-ORG O O B-PER I-PER", "B-LOC O O B-ORG I-ORG O B-PER I-PER O"
    gold, found = ([tag[:2] + "MISC" if one_label and tag != "O" else tag for tag in side.split()] for side in sides)
    expected = precision_recall_fscore_support(gold, found, average="weighted", zero_division=0)
    assert figures(table["weighted"]) == [100 * value for value in expected[:3]]
    assert {tag: row["support"] for tag, row in table["by_tag"].items()} == {
        tag: gold.count(tag) for tag in gold + found
    }


def test_the_tag_table_skips_unknown_words_and_the_spans_that_touch_them():
    document = replace(DOCUMENT, spans=[OLEG, ANNA], unknown=[(34, 40)])
    table = tag_scores([judge(document, tokenize(TEXT), Prediction([OLEG]), TAGS)])
    assert table["weighted"] == {"precision": 100, "recall": 100, "f1": 100, "support": 7}
