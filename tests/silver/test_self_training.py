import pytest

from ner_mtl.recipes.silver.annotation import Annotated, Mention
from ner_mtl.recipes.silver.self_training import fill_in
from ner_mtl.runtime.results import Entity


def mention(text, name, label, source, score=1.0):
    return Mention(text.index(name), text.index(name) + len(name), label, source, score)


def shown(text, mentions, unknown):
    spans = [f"{text[one.start : one.end]}/{one.label}/{one.source}" for one in mentions]
    return spans, [text[start:end] for start, end in unknown]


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
