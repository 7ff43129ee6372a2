import pytest

from ner_mtl.document import Document, Span
from ner_mtl.text.alignment import align
from ner_mtl.text.sentences import MAX_SENTENCE_TOKENS, passage_ends
from ner_mtl.text.spelling import clean, fold
from ner_mtl.text.tokens import tokenize


def sentences(text):
    tokens = tokenize(text)
    firsts = [0, *tokens.sentence_ends]
    return [text[tokens.starts[a] : tokens.ends[b - 1]] for a, b in zip(firsts, tokens.sentence_ends, strict=False)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Баку-Москва, кто-то по-русски", "Баку - Москва , кто-то по-русски"),
        ("5-го в 10:30 выросли на 3,5%...", "5-го в 10:30 выросли на 3,5 % ..."),
        ("«А.С.Пушкин»", "« А . С . Пушкин »"),
        ("Тверь😀завтра", "Тверь 😀 завтра"),
        ("\ufeffМо\xadскву\u0301\u200b.", "Мо\xadскву\u0301 ."),
        (" \u200b\n", ""),
    ],
)
def test_tokens(text, words):
    assert tokenize(text).words == words.split()


@pytest.mark.parametrize(
    "expected",
    [
        ["Он ушёл. ", "Она осталась! ", "«Почему?» ", "Неясно"],
        ["Доклад прочёл А. С. Лисин на ул. Мира в г. Тверь."],
        ["Это было в 1999 г. ", "Потом всё прошло."],
        ["Заголовок\n", "Текст, который\r\nпродолжается\r\n\r\n", "и новый абзац"],
        ["Иванов И.И.\n", "Петров П. П.\r\n", "СИДОРОВ С.\n", "Козлова А.В.\nи другие"],
        ["Указ подписал президент России В. В.\nПутин в среду."],
        ["А.С.\nПушкин и поэт М.\nЛермонтов жили в Твери, ул.\nВольного Новгорода"],
    ],
)
def test_sentences(expected):
    assert sentences("".join(expected)) == [sentence.strip() for sentence in expected]


def test_an_overlong_sentence_is_cut_outside_names():
    found = sentences("вчера опять Иван Петрович Сидоров " * 500)
    assert max(len(sentence.split()) for sentence in found) <= MAX_SENTENCE_TOKENS
    assert {sentence.split()[0] for sentence in found} <= {"вчера", "опять"}


def test_passages_hold_whole_sentences():
    assert passage_ends([4, 9, 30, 32, 35], 10) == [9, 30, 35]
    assert passage_ends([4, 9], 0) == [4, 9]


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ("Сaмаре", "Самаре"),
        ("Во\u0301лге", "Волге"),
        ("и\u0306од", "йод"),
        ("Мiсrоsоft", "Microsoft"),
        ("ｉｂｍ", "ibm"),
    ],
)
def test_odd_spellings_are_cleaned(odd, plain):
    assert clean(odd) == plain
    assert fold(odd) == fold(plain)


def test_a_span_inside_a_token_is_widened_and_reported():
    spans = [Span(0, 4, "PER"), Span(7, 12, "LOC")]
    alignment = align(Document("a", "Иван в Москве", spans), "entities")
    assert alignment.spans == [(0, 1, "PER"), (2, 3, "LOC")]
    assert alignment.inexact == spans[1:]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ('НПО "Связь "Би-Си"" - это "А",- да', "НПО « Связь « Би - Си » » — это « А » , - да"),
        ('в " Связь банке " и " Б " – 5', "в « Связь банке » и « Б » — 5"),
        ('"\u200bДа"\u200b -\u200b нет', "« Да » — нет"),
    ],
)
def test_the_bilstm_sees_which_way_a_quote_faces_and_a_transformer_sees_the_text(text, seen):
    words, starts, ends, _ = tokenize(text)
    assert " ".join(map(fold, words)) == seen
    assert list(map(clean, words)) == [text[start:end] for start, end in zip(starts, ends, strict=True)]
