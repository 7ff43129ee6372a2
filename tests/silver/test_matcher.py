import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.text.tokens import tokenize

LEXICON = Lexicon()


def found(entries, text):
    """Each match's text, with its label after / and with ? if it is doubtful."""
    matcher = Matcher([Entry(entry) if isinstance(entry, str) else entry for entry in entries], LEXICON)
    tokens = tokenize(text)
    return [
        text[tokens.starts[first] : tokens.ends[end - 1]] + f"/{label}" * bool(label) + "?" * is_doubtful
        for first, end, _, label, is_doubtful in matcher.find(tokens)
    ]


@pytest.mark.parametrize(
    ("entry", "mention"),
    [
        ("Опричнина", "опричнину"),
        ("Сталинградская битва", "Сталинградской битве"),
        ("Пётр Первый", "Петром Первым"),
        ("Потемкин", "ПОТЁМКИНА"),
        ("опри́чнина", "опричнино́й"),
        ("опричнина", "oпричнинy"),  # with Latin letters
        ("Анна Кузнецова", "Анне Кузнецовой"),
        ("прокат стали", "прокате стали"),
        ("русско-японская война", "Русско‑японской войне"),
        ("«Полярная звезда»", "Полярной звезде"),
        ("стрелец", "стрельцах"),
        ("НЭП", "НЭП"),
        ("Канкрин, Егор Францевич", "Егоре Канкрине"),
        ("Запорожцы (картина)", "Запорожцах"),
    ],
)
def test_an_entry_is_found_in_any_form(entry, mention):
    assert found([entry], f"Пишут о {mention} много.") == [mention]


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        ("Орёл", "В небе орёл, а под Орлом бой.", ["Орлом"]),
        ("Мир", "Мир заключён, и мир услышал о станции Мир.", ["Мир?", "Мир"]),
        ("ОН", "Он сказал, что он член ОН.", ["ОН"]),
        ("сталь", "Он стал ковать сталь, и все стали.", ["сталь", "стали?"]),
        ("стали", "Он стал ковать сталь.", ["сталь"]),
        ("Мы", "Мы читали Мы.", []),
        ("1812", "В 1812 году.", []),
        ("Новое время", "Настало новое время, и вышло «Новое время».", ["новое время?", "Новое время"]),
        ("Новое время", "Новое время требует перемен. Новое Время закрыли.", ["Новое время?", "Новое Время"]),
        ("Война и мир", "О войне и мире сказано в Войне и мире.", ["войне и мире?", "Войне и мире"]),
        ("Банк России", "Банк России назвал банк России.", ["Банк России", "банк России"]),
        ("новое время", "Настало новое время.", ["новое время"]),
        ("Крепостное право", "Пало крепостное право.", ["крепостное право"]),
        ("Война 1812 года", "Шла война 1812 года.", ["война 1812 года"]),
        ("Смутное время", "Оно было смутное. Время шло.", []),
    ],
)
def test_guards_against_everyday_words(entry, text, expected):
    assert found([entry], text) == expected


@pytest.mark.parametrize("case", [str.lower, str.capitalize, str.title, str.upper])
def test_a_glossary_of_terms_matches_however_it_uses_capitals(case):
    terms = map(case, ["война", "вира", "князь", "опричнина", "вотчина", "мировой суд"])
    assert found(terms, "После войны мировой суд дал князю виру.") == ["войны", "мировой суд", "князю", "виру"]


def test_the_longest_match_wins_even_if_it_starts_later():
    entries = ["великая северная", "северная морская война", "война", "великий"]
    assert found(entries, "Шла великая северная морская война.") == ["великая", "северная морская война"]


def test_a_name_beats_an_alias_and_a_shared_alias_has_no_label():
    man, town = Entry("Лев Толстой", "PER", ("Толстой", "Астапово")), Entry("Астапово", "LOC", ("Толстой",))
    assert found([man, town], "Жил Толстой, есть Астапово.") == ["Толстой", "Астапово/LOC"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.data())
def test_matches_equal_a_plain_search(data):
    words = st.sampled_from(["пищаль", "бердыш", "кафтан"])
    entries = data.draw(st.lists(st.lists(words, min_size=1, max_size=3), max_size=4))
    text, expected, taken = data.draw(st.lists(words, max_size=10)), [], set()
    for size in 3, 2, 1:
        for first in range(len(text) - size + 1):
            if text[first : first + size] in entries and taken.isdisjoint(places := range(first, first + size)):
                taken.update(places)
                expected.append((first, first + size))
    matcher = Matcher([Entry(" ".join(entry)) for entry in entries], LEXICON)
    assert [match[:2] for match in matcher.find(tokenize(" ".join(text)))] == sorted(expected)
