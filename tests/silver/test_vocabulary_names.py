from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.variants import names_of
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.vocabulary.crawl import Links
from ner_mtl.recipes.silver.vocabulary.naming import Namer, join_namesakes
from ner_mtl.recipes.silver.vocabulary.titles import is_name, normal_title
from ner_mtl.recipes.silver.vocabulary.wikitext import read_article

LEXICON = Lexicon()


@pytest.mark.parametrize(
    ("wikitext", "summary"),
    [
        (
            "{{Карточка|а={{б|[[в]]}}}}\n'''Вира''' — [[штраф]]ы.<ref name=a/> Да<ref>{{книга}}</ref>.",
            "Вира — штрафы. Да.",
        ),
        ("Рига ({{lang-lv|Rīga}}) и Тарту ({{IPA|t}} (эст.), {{audio|a}}) {{sfn|А|1}}.", "Рига (Rīga) и Тарту."),
        (
            "Он ({{ДатаРождения|02|6|1672}}) взял {{число|300}}&nbsp;вёрст{{--}}да.",
            "Он (2 июня 1672) взял 300 вёрст — да.",
        ),
        ("[[Файл:А.jpg|мини|[[Б]] в [[В]]]]Текст [http://example.org тут].[[en:Text]][[К:Г]]", "Текст тут."),
        ("__NOTOC__\n{|\n|а\n|}\nРеки:\n* [[Ока (река)|Ока]]<br>и Дон\n== Ещё ==\nнет", "Реки:\nОка и Дон"),
        ("Был {{нп5|Шмидт, Ганс|Ганс Шмидт|de}}<!-- не\n== так ==\n-->.", "Был Ганс Шмидт."),
        ("{{Карточка\n|имя = не закрыта\nТекст<ref>есть.", "Текстесть."),
    ],
)
def test_a_summary_is_plain_text(wikitext, summary):
    assert read_article(wikitext).summary == summary


def test_links_have_their_text_and_their_sections():
    article = read_article(
        "[[ока_(река)|''Оке'']] [[Файл:А.png|[[Дон]]у]] [[:en:Don]] [[Дон#Устье]]\n"
        "==А==\n=== Б ===\n[[Звёздные войны: Эпизод I]]\n== В ==\n<nowiki>[[Нет]]</nowiki>"
    )
    assert article.sections == [
        ([], [("Ока (река)", "Оке"), ("Дон", "Дону")]),
        (["А"], []),
        (["А", "Б"], [("Звёздные войны: Эпизод I", "Звёздные войны: Эпизод I")]),
        (["В"], []),
    ]


MARKUP = "[[_]]_{{_}}_|_=_==_\n_<ref>_</ref>_<!--_-->_'''_(_)_&#0;_&#xD800;_:_я_{|_<b_дата_0_ "


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.sampled_from(MARKUP.split("_"))))
def test_broken_markup_gives_only_legal_titles(pieces):
    article = read_article("".join(pieces))
    assert "[[" not in article.summary and article.summary.encode() is not None
    assert all(title == normal_title(title) for section in article.sections for title, _ in section.links)


def test_dates_and_lists_are_not_names():
    noise = ["1812", "1812 год", "1812 года", "1990-е", "1990-е годы", "9 мая", "Май", "XIX век", "V век до н. э."]
    noise += ["1917 год в России", "Список войн", "1941—1945", "Я", "+49"]
    real = [
        "Отечественная война 1812 года",
        "Майя",
        "Марта",
        "Пётр I",
        "1-я армия",
        "Смутное время",
        "Мао",
        "1905 годовщина",
    ]
    assert list(filter(is_name, noise + real)) == real


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("Разин, Степан (атаман)", ["Степан Разин", "Разин Степан"]),
        ("Голль, Шарль де", ["Шарль де Голль", "Голль Шарль де"]),
        (
            "Фигнер, Вера Николаевна",
            ["Вера Николаевна Фигнер", "Фигнер Вера Николаевна", "Вера Фигнер", "В. Н. Фигнер"],
        ),
        ("Москва, Кремль", ["Москва, Кремль", "Кремль Москва"]),
        ("Православие, самодержавие, народность", ["Православие, самодержавие, народность"]),
        ("Русско-турецкая война (1877—1878)", ["Русско-турецкая война"]),
    ],
)
def test_titles_become_names(title, names):
    assert names_of(title, LEXICON) == names


def entry_of(title, texts, others=None):
    links = Links(Counter(), {title: Counter(texts), "Другое": Counter(others)})
    return Namer(links, [], LEXICON).entry(title, [], None, "link")


def test_only_link_texts_that_name_the_page_are_aliases():
    noise = {
        "Германии": 9,
        "немецкий": 9,
        "Немецкий": 3,
        "страны": 5,
        "в ФРГ": 3,
        "1949 года": 2,
        "Рейх": 2,
        "Неметчина": 1,
    }
    assert entry_of("Германия", noise | {"ФРГ": 4}, {"Рейх": 2}).aliases == ("ФРГ",)
    assert entry_of("Стрельцы", {"стрельцов": 2, "стрелецкое войско": 2}) == Entry(
        "стрельцы", None, ("стрелецкое войско",), "link"
    )
    assert entry_of("Лев Толстой", {"Толстого": 2, "Толстым": 2}).aliases == ("Толстого",)


def test_links_decide_the_first_letter():
    assert entry_of("Опричнина", {"опричнину": 1, "Опричнина": 2}).name == "опричнина"
    assert entry_of("Литва", {"литовский": 9, "Литве": 1}).name == "Литва"
    assert entry_of("Орёл (город)", {"орёл": 1, "Орле": 9}).name == "Орёл"


def test_namesakes_keep_a_label_only_if_it_prevails():
    assert join_namesakes([Entry("Орёл", "LOC", links=9), Entry("орел", links=1)]) == [Entry("Орёл", "LOC", links=9)]
    assert join_namesakes([Entry("Киров", "LOC", links=5), Entry("Киров", "PER", links=4)]) == [Entry("Киров", links=5)]
