from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl.data.formats.token_tags import sentence_rows
from ner_mtl.document import Document, Span
from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Mention
from ner_mtl.recipes.silver.unification import UsualLabels, unify
from ner_mtl.text.tokens import tokenize

LEXICON = Lexicon()


def found_at(start, end, label=None, is_doubtful=False):
    return start, end, label, is_doubtful


def unified_tags(text, names, general):
    tokens = tokenize(text)
    matches = Matcher([Entry(name) for name in names], LEXICON).find(tokens)
    found = [found_at(tokens.starts[match.first], tokens.ends[match.end - 1]) for match in matches]
    tagged = [Mention(text.index(name), text.index(name) + len(name), label, "general") for name, label in general]
    document = Document("", text, [Span(*mention[:3]) for mention in unify(tagged, found)[0]])
    return " ".join(row[1] for rows in sentence_rows(document, "entities") for row in rows)


# The figures of Mikhailov and Shavrina (2020). They open a one-word entity with I, which is B here.
def test_figure_4_the_vocabulary_alone():
    tags = unified_tags("Иван Грозный ввел опричнину.", ["Иван Грозный", "Опричнина"], [])
    assert tags == "B-MISC I-MISC O B-MISC O"


def test_figure_5_the_general_label_wins():
    tags = unified_tags("Иван Грозный ввел опричнину.", ["Иван Грозный", "Опричнина"], [("Иван Грозный", "PER")])
    assert tags == "B-PER I-PER O B-MISC O"


def test_figure_6_a_longer_match_holds_a_place():
    text = "Принимал участие в Битве за Москву, Сталинградской битве и освобождал Крым."
    names = ["Битва за Москву", "Сталинградская битва", "Москва", "Крым"]
    tags = unified_tags(text, names, [("Москву", "LOC"), ("Крым", "LOC")])
    assert tags == "O O O B-MISC I-MISC I-MISC O B-MISC I-MISC O O B-LOC O"


GENERAL = Mention(10, 20, "PER", "general")


@pytest.mark.parametrize(
    ("match", "mentions", "doubts"),
    [
        (found_at(10, 20), [GENERAL._replace(source="both")], []),
        (found_at(10, 20, "PER"), [GENERAL._replace(source="both")], []),
        (found_at(10, 20, "SHIP"), [Mention(10, 20, "SHIP", "vocabulary")], []),
        (found_at(10, 15, "SHIP"), [GENERAL], []),
        (found_at(10, 25), [Mention(10, 25, "MISC", "vocabulary")], []),
        (found_at(15, 25), [GENERAL], [(15, 25)]),
        (found_at(5, 15), [GENERAL], [(5, 15)]),
        (found_at(0, 5, None, True), [GENERAL], [(0, 5)]),
        (found_at(20, 25), [GENERAL, Mention(20, 25, "MISC", "vocabulary")], []),
    ],
)
def test_overlaps(match, mentions, doubts):
    assert unify([GENERAL], [match]) == (mentions, doubts)


_flat = st.sets(st.integers(0, 14)).map(lambda edges: list(zip(sorted(edges)[::2], sorted(edges)[1::2], strict=False)))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(_flat, _flat)
def test_the_result_is_flat_and_nothing_is_lost(general, matches):
    mentions, doubts = unify(
        [Mention(*span, "PER", "general") for span in general], [found_at(*span) for span in matches]
    )
    assert all(left.end <= right.start for left, right in pairwise(mentions))
    for start, end in general + matches:
        assert (start, end) in doubts or any(one.start <= start and end <= one.end for one in mentions)


def test_a_name_gets_its_usual_label_in_every_form():
    cases = [
        ("Тверью", "MISC", "vocabulary", 1.0, "LOC"),
        ("Твери", "PER", "both", 0.7, "LOC"),
        ("Твери", "ORG", "both", 0.99, "ORG"),
        ("Твери", "SHIP", "vocabulary", 1.0, "SHIP"),
        *[("Тверь", "LOC", "both", 1.0, "LOC")] * 8,
        ("Опричнина", "ORG", "both", 0.99, "MISC"),
        *[("опричнину", "MISC", "vocabulary", 1.0, "MISC")] * 2,
        ("Владимир", "PER", "general", 0.7, "PER"),
        ("Владимире", "LOC", "general", 0.7, "LOC"),
    ]
    mentions = [(text, Mention(0, len(text), *rest)) for text, *rest, _ in cases]
    usual = UsualLabels(Counter(case[:2] for case in cases), LEXICON, "MISC")
    assert [usual.applied(*pair).label for pair in mentions] == [case[-1] for case in cases]
