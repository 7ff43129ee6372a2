from itertools import product

import pytest

from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Annotated, Mention
from ner_mtl.recipes.silver.grades import Grades, grade_words
from ner_mtl.recipes.silver.partial_labels import Doubter
from ner_mtl.recipes.silver.self_training import fill_in
from ner_mtl.runtime.results import Entity
from ner_mtl.text.tokens import tokenize

LEXICON = Lexicon()
LETTERS = {"острый": "A", "цистит": "N", "отёк": "N", "форма": "n", "новый": "?", "случай": "N", "-": "-", ".": "."}
BOTH = ["рак/X/vocabulary", "почки/Y/vocabulary"]


def mention(text, name, label, source, score=1.0):
    return Mention(text.index(name), text.index(name) + len(name), label, source, score)


def shown(text, mentions, unknown):
    spans = [f"{text[one.start : one.end]}/{one.label}/{one.source}" for one in mentions]
    return spans, [text[start:end] for start, end in unknown]


@pytest.mark.parametrize(
    ("text", "given", "spans", "unknown"),
    [
        ("был острый цистит", [], ["острый цистит/DISO/guess"], []),
        ("был острый бронхит", [("бронхит", "X", "vocabulary")], ["острый бронхит/X/extended"], []),
        ("был новый бронхит", [("бронхит", "X", "vocabulary")], ["бронхит/X/vocabulary"], ["новый бронхит"]),
        ("новый и бронхит", [("бронхит", "X", "vocabulary")], ["бронхит/X/vocabulary"], ["новый"]),
        ("был цистит-2 острый", [], ["цистит-2/DISO/guess"], ["цистит-2 острый"]),
        ("отёк цистит", [], ["отёк/DISO/guess", "цистит/DISO/guess"], []),
        ("острый отёк", [("отёк", "X", "vocabulary")], ["острый отёк/X/extended"], []),
        *[
            (text, [("рак", "X", "vocabulary"), ("почки", "Y", "vocabulary")], BOTH, [text])
            for text in ("рак почки", "рак-почки", "рак форма почки", "острый рак почки")
        ],
        (
            "рак цистит",
            [("рак", "X", "vocabulary"), ("цистит", "Y", "vocabulary")],
            [BOTH[0], "цистит/Y/vocabulary"],
            [],
        ),
        ("была форма", [], [], ["форма"]),
        ("был случай", [], [], []),
        ("был отёк Квинке", [("Квинке", "PER", "general")], ["Квинке/PER/general"], ["отёк"]),
        ("был у Квинке", [("Квинке", "PER", "general", 0.4)], [], ["Квинке"]),
        ("был больной", [("больной", "X", "vocabulary")], [], ["больной"]),
        ("острый\n\nцистит", [], ["цистит/DISO/guess"], ["острый"]),
    ],
)
def test_guesses_and_unknown_stretches(text, given, spans, unknown):
    tokens = tokenize(text)
    letters = dict.fromkeys(tokens.words, "w") | LETTERS
    grades = Grades(letters, dict.fromkeys(["цистит", "отёк"], "DISO"), {"цистит"}, {"случай"}, {"больной"})
    marked = Doubter(grades, {"PER"}, True).mark(tokens, [mention(text, *one) for one in given], [])
    assert shown(text, *marked) == (spans, unknown)


ILLS = "бронхит гастрит артрит гепатит колит отит нефрит дерматит синусит ринит менингит миозит"
DRUGS = "пенициллин ампициллин тетрациклин эритромицин гентамицин стрептомицин аспирин инсулин гепарин атропин"
KINDS = "острый хронический вирусный гнойный токсический"
ENTRIES = [
    ((kind, name), label)
    for names, label in ((ILLS, "DISO"), (DRUGS, "CHEM"))
    for kind, name in product(KINDS.split(), names.split())
]
PLAIN = "год работа город стол окно дорога улица письмо человек время"
WORDS = dict.fromkeys(PLAIN.split(), 50) | {"циститом": 2, "азитромицина": 2, "и": 90}


def test_words_like_those_of_the_entries_are_likely_and_get_their_labels():
    grades = grade_words(ENTRIES, WORDS, 100, LEXICON)
    assert {word for word, letter in grades.letters.items() if letter != "w"} == {"циститом", "азитромицина"}
    assert grades.labels == {"циститом": "DISO", "азитромицина": "CHEM"}
    assert "стол" in grades.everyday


def test_no_more_words_are_likely_than_the_matches_warrant():
    assert len(grade_words(ENTRIES, WORDS, 3, LEXICON).labels) == 1


def test_a_small_vocabulary_gives_doubts_and_no_guesses():
    grades = grade_words(ENTRIES[:5], {"острого": 1, "азитромицина": 1, "стол": 1}, 100, LEXICON)
    assert grades.letters == {"острого": "?", "азитромицина": "?", "стол": "w"}


@pytest.mark.parametrize(
    ("name", "score", "spans", "unknown"),
    [
        ("острый отёк мозга", 0.9, ["острый отёк мозга/NEW/self-training"], []),
        ("острый отёк мозга", 0.5, ["отёк мозга/OLD/vocabulary"], ["острый отёк мозга"]),
        ("острый", 0.9, ["острый/NEW/self-training", "отёк мозга/OLD/vocabulary"], []),
        *[
            (name, 0.9, ["отёк мозга/OLD/vocabulary"], [])
            for name in ("острый отёк", "мозга", "отёк мозга", "был острый")
        ],
    ],
)
def test_the_first_model_only_fills_in_unknown_stretches(name, score, spans, unknown):
    text = "был острый отёк мозга"
    document = Annotated("", text, [], [mention(text, "отёк мозга", "OLD", "vocabulary")], [(4, len(text))])
    filled = fill_in(document, [Entity(*mention(text, name, "NEW", name, score))])
    assert shown(text, filled.mentions, filled.unknown) == (spans, unknown)


def test_the_first_model_never_makes_two_mentions_one():
    text = "рак почки"
    mentions = [mention(text, name, "X", "vocabulary") for name in text.split()]
    filled = fill_in(Annotated("", text, [], mentions, [(0, 9)]), [Entity(0, 9, "X", text, 0.9)])
    assert (filled.mentions, filled.unknown) == (mentions, [(0, 9)])


def test_a_name_that_the_first_model_misses_stays_unknown():
    text = "Правил тогда Пётр"
    assert fill_in(Annotated("", text, [(0, 17)], [], [(0, 17)]), []).unknown == [(13, 17)]
