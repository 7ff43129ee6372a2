import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl.errors import NerMtlError
from ner_mtl.normal import normal_forms

HARD_INPUTS = Path(__file__).parents[1] / "cases/hard-inputs.jsonl"


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Зырянова], как видно, нет. Зато есть [Пётр Зырянов].", "Зырянов; Пётр Зырянов"),
        ("Отчёт у [Зырянова]. Так решила [Анна Зырянова].", "Зырянов; Анна Зырянова"),
        ("Фото: [Зырянова]. Мы были у [Анны Зыряновой].", "Зырянова; Анна Зырянова"),
        ("С [Кьезой] и о [Кьезе]. Фильм [Кьезы].", "Кьеза; Кьеза; Кьеза"),
        ("В [Омахе|LOC] тихо. Он любит [Омаху|LOC] и гордится [Омахой|LOC].", "Омаха; Омаха; Омаха"),
        (
            "[Пётр Зырянов] и [Анна Зырянова] дома. [Зырянова] сказала, что у [Зырянова] грипп.",
            "Пётр Зырянов; Анна Зырянова; Зырянова; Зырянов",
        ),
        ("ПОЖАР В [ТУЛЕ|LOC]. Из [Тулы|LOC] пишут, что в [туле|LOC] дым.", "Тула; Тула; Тула"),
        ("У [Ковалева] гости. [Иван Ковалёв] рад.", "Ковалёв; Иван Ковалёв"),
        ("[Евгения Иванова] пришла первой, а [Евгений Иванов] опоздал.", "Евгения Иванова; Евгений Иванов"),
        ("[Сергей Белов] уехал. Потом [Белова] сказала, что останется.", "Сергей Белов; Белова"),
        ("[Белов] уехал. [Белова] ждала большая семья. Книга [Белова] вышла.", "Белов; Белов; Белов"),
        ("[Белов] уехал, заявила [Белова]. Затем пришла [Белова].", "Белов; Белова; Белова"),
        ("[Белов] уехал. Вчера встретила [Белова], а ведь боялась [Белова].", "Белов; Белов; Белов"),
        ("В [США|LOC] выборы. Из [Сша|LOC] пишут.", "США; США"),
        ("Лечат [ВИЧ|DISEASE]. Тест на [вич|DISEASE].", "ВИЧ; ВИЧ"),
    ],
)
def test_one_form_for_one_name(forms, marked, expected):
    assert forms(marked) == expected


def test_a_single_span_gains_from_mentions_that_nobody_marked(forms):
    assert forms("Он родился в [Омахе|LOC]. Омаха стоит на реке, и из Омахи ходят баржи.") == "Омаха"
    assert forms("Фото: [Зырянова]. Мы говорили с Зыряновым.") == "Зырянов"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Ни\u0301жнем Но\u0301вгороде", "Нижний Новгород"),
        ("Hижнeм Hoвгopoдe", "Нижний Новгород"),
        ("\ufeffНиж\u200bнем\u00a0Нов\u00adгороде", "Нижний Новгород"),
        ("Нижнем\r\n   Новгороде", "Нижний Новгород"),
        ("Нижнем Нов-\nгороде", "Нижний Новгород"),
        ("Нижнем Нов\u00ad\nгороде", "Нижний Новгород"),
        ("Ростове-\nна-Дону", "Ростов-на-Дону"),
        ("Ростове\u2011на\u2011Дону", "Ростов-на-Дону"),
        ("Нью-\nЙорке", "Нью-Йорк"),
        ("И\u0306ошкар-Оле", "Йошкар-Ола"),
        ("школе № 5", "школа № 5"),
        ("Zürich", "Zürich"),
    ],
)
def test_spelling_is_tidied(forms, written, expected):
    assert forms(f"Были в [{written}].", "LOC") == expected


def test_spans_may_be_longer_tuples_and_overlap():
    text = "В мэрии Твери"
    assert normal_forms(text, iter([(8, 13, "loc", "Твери", 0.9), (2, 13, "ORG"), (2, 2, "PER")])) == [
        "Тверь",
        "мэрия Твери",
        "",
    ]
    assert normal_forms("", []) == []


@pytest.mark.parametrize("offsets", [(-1, 2), (3, 2), (0, 6)])
def test_offsets_outside_the_text_are_refused(offsets):
    with pytest.raises(NerMtlError, match="not within the text"):
        normal_forms("Тверь", [(*offsets, "LOC")])


WORDS = "Анны Льва Твери города и в на 2 1917 5-го двух лет году Большого МИДа Google İ ß я ь Ё им г"
PIECES = [*WORDS.split(), *" " * 8, *"-'’.,«»\"(\n\u0301\u200b\xad\u2011\ud800_²٣😀"]
LABELS = ["PER", "LOC", "ORG", "DATE", "NOUN", "PROPN", "ADP", ""]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=16).map("".join), st.data())
def test_any_span_of_any_text_has_a_form(text, data):
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    found = normal_forms(text, [(*offsets, label) for label in LABELS for offsets in [(0, len(text)), (start, end)]])
    assert len(found) == 2 * len(LABELS)
    assert not any("\n" in form or "\u200b" in form for form in found)


@pytest.mark.parametrize("label", ["PER", "ORG"])
@pytest.mark.parametrize("text", ["я" * 20_000, "а-" * 10_000 + "а", "9" * 20_000, "Smith " * 5000 + "Smith"], ids=len)
def test_huge_spans_come_back_whole(text, label):
    assert normal_forms(text, [(0, len(text), label)]) == [text]


def test_importing_loads_no_dictionary():
    script = "import sys, ner_mtl.normal; sys.exit('pymorphy3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_hard_inputs():
    for record in map(json.loads, HARD_INPUTS.read_text(encoding="utf-8").splitlines()):
        entities = record["entities"]
        found = normal_forms(record["text"], [(e["start"], e["end"], e["label"]) for e in entities])
        assert found == [entity.get("normal", form) for entity, form in zip(entities, found, strict=True)]


def test_the_dictionary_path_of_pymorphy2_is_not_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("PYMORPHY2_DICT_PATH", str(tmp_path))
    script = "import ner_mtl; assert ner_mtl.normalize('Твери') == 'Тверь'"
    subprocess.run([sys.executable, "-c", script], check=True)
