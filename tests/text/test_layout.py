import json
import textwrap
from itertools import chain, pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ner_mtl
from ner_mtl.data.splitting.leaks import drop_leaks
from ner_mtl.data.tasks import load_tasks
from ner_mtl.runtime.chunks import Tokenized
from ner_mtl.text.alignment import align
from ner_mtl.text.layout import Layout, is_hard_wrapped
from ner_mtl.text.tokens import entity_breaks_in_source, tokenize

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

NEWS = (
    "Вчера губернатор Тверской области Игорь Петрович Руденя встретился с главой компании «Северная верфь» Анной "
    "Кузнецовой. Они обсудили, как завод на ул. Вольного Новгорода будет работать с Высшей школой экономики. По "
    "словам А. В. Кузнецовой, договор подпишут в Нижнем Новгороде, куда приедут Олег Лисин, Мария Белова и Семён "
    "Котов. Сделку одобрил Центральный банк России - об этом в пятницу сообщил его представитель Денис Орлов."
)
CASES = (Path(__file__).parents[1] / "cases/documents.jsonl").read_bytes().splitlines()


@pytest.fixture(scope="module")
def tagger():
    return ner_mtl.load()


def seen(text):
    """The visible lines, with a bar between them."""
    return "|".join(" ".join(line.split()) for line in Layout(text).text.splitlines() if line.strip())


def forms(doc):
    return [(entity.label, entity.normal, entity.score) for entity in doc.entities]


def justified(line, width):
    words = line.split()
    spaces, more = divmod(width - len("".join(words)), max(len(words) - 1, 1))
    return "".join(word + " " * (spaces + (number < more)) for number, word in enumerate(words)).rstrip()


@pytest.mark.parametrize(("margin", "end"), [("", "\n"), ("    ", "\r\n"), ("> ", "\n"), ("\t", " \n"), (">> ", "\r")])
def test_text_wrapped_at_any_width_is_read_as_the_plain_one(margin, end):
    plain = tokenize(NEWS)
    for width in range(24, 131):
        tokens = tokenize("".join(margin + line + end for line in textwrap.wrap(NEWS, width)))
        assert (tokens.words, tokens.sentence_ends) == (plain.words, plain.sentence_ends), width


def test_justified_lines_are_no_table():
    for width in range(34, 100):
        *lines, last = textwrap.wrap(NEWS, width)
        text = "\n".join([*(justified(line, width) for line in lines), last])
        assert tokenize(text).sentence_ends == tokenize(NEWS).sentence_ends, width


@pytest.mark.parametrize(
    "marked",
    [
        "Вчера в Твери выступил премьер-министр Дмитрий~Медведев.",
        "Договор подписал Иван~Петров.",
        "На встрече с журналистами в Твери губернатор Игорь~Руденя рассказал о планах компании «Северная~Верфь».",
        "Как сообщили в пятницу в пресс-службе администрации, Игорь~Руденя уехал в отпуск",
        "Вчера Иван~Петров приехал~в Тверь.",
        "ВЧЕРА В ТВЕРИ ГУБЕРНАТОР ОБЛАСТИ ИГОРЬ~РУДЕНЯ РАССКАЗАЛ ЖУРНАЛИСТАМ О ПЛАНАХ~НА БУДУЩИЙ ГОД.",
        "1.1.\tПоставщик обязуется передать товар компании Альфа~Строй в течение десяти дней после оплаты~счёта.",
        "Громов Павел|Сулейманова Диляра|Кузнец Андрей|Малых Инна.",
        "громов павел|сулейманова диляра|кузнец андрей",
        "Иванов Иван Иванович, инженер из Твери|Петров Пётр Петрович, врач из Томска|Котов Олег Ильич, повар из Омска",
        "Министерство науки и высшего образования Российской Федерации|Московский государственный технический "
        "университет имени Баумана|Факультет информатики и систем управления",
        "С уважением,~Иван Петров|менеджер по продажам|ООО «Ромашка»|г. Тверь",
        "Генеральный директор ООО Ромашка|Иванов И.И.",
        "Иванов И.И.|Генеральный директор",
        "От кого: ведущий инженер отдела Иван Петров|Кому: Анна Кузнецова, директор завода.",
        "Приехали:|- директор завода из Твери Иван Петров|- Анна Кузнецова из городской газеты.",
        "1. Выступление директора завода Ивана Петрова|2. Ответы на вопросы жителей города Твери.",
        "Новости Газпрома|Сбербанк снизил ставки.",
    ],
)
def test_a_break_joins_at_a_tilde_and_parts_at_a_bar(marked):
    text = marked.replace("~", "\n").replace("|", "\n")
    assert seen(text) == seen(text.replace("\n", "\r\n")) == " ".join(marked.replace("~", " ").split())


def test_a_heading_a_list_and_a_signature_stay_apart_from_wrapped_text():
    lines = ["Встреча в Твери", NEWS, "Олег Лисин", "Мария Белова", "ООО Ромашка"]
    assert seen("\n".join(textwrap.fill(line, 72) for line in lines)) == "|".join(lines)


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("Ко-\nротков и КО-\r\n  РОТКОВ", "Коротков и КОРОТКОВ"),
        ("Ко\xad\nротков, Ко&shy;\nротков", "Коротков, Коротков"),
        ("Санкт-\nПетербург, САНКТ-\nПЕТЕРБУРГ", "Санкт-Петербург, САНКТ-ПЕТЕРБУРГ"),
        ("Ростов-\nна-Дону, Ту-\n154, IT-\nотдел", "Ростов-на-Дону, Ту-154, IT-отдел"),
        ("экс-\nмэр, экс-\nперт, кто-\nто, золо-\nто", "экс-мэр, эксперт, кто-то, золото"),
        ("теле-\nи радиовещание", "теле- и радиовещание"),
        ("Вагиф оглы\tВодитель\tВладимир", "Вагиф оглы|Водитель|Владимир"),
        ("| Имя | Город |\n|:--|---|\n|Носов А.А.|Томск|", "Имя|Город|Носов А.А.|Томск"),
        ("Олег Лисин     Тверь\nМария Беляева  Томск", "Олег Лисин|Тверь|Мария Беляева|Томск"),
        ("Лисин   врач    Тверь\nБелов   повар   Томск", "Лисин|врач|Тверь|Белов|повар|Томск"),
        ("Список\nЛисин    врач    Тверь\nБелов    повар    Омск", "Список|Лисин|врач|Тверь|Белов|повар|Омск"),
        ("Директор      Лисин\nБухгалтер     Белов", "Директор|Лисин|Бухгалтер|Белов"),
        ("Вчера сюда приехал Олег   Лисин из  Твери.", "Вчера сюда приехал Олег Лисин из Твери."),
        ("<tr><td>Олег</td><TD nowrap>Тверь</TD></tr>", "Олег|Тверь"),
        ("<h1>Тверь</h1><p>Олег\n   <b>Лисин</b><br/>Томск</p>", "Тверь|Олег Лисин|Томск"),
        ('<a href="/?a>b" class=x>Т</a>верь<sup>1</sup> <i>Омск</i><i>Томск</i>', "Тверь Омск Томск"),
        ("<!DOCTYPE html><style>a {}</style>Тверь<!-- Омск --><script>a<b</script>", "Тверь"),
        ("<row><name>Олег</name><city>Тверь</city></row>", "Олег|Тверь"),
        ("ООО&nbsp;&laquo;Ильф &amp; Петров&#187; &#x416;", "ООО «Ильф & Петров» Ж"),
        ("## Встреча с **Олегом**\nЛисин _и_ `Авито`, ***Омск***", "Встреча с Олегом|Лисин и Авито, Омск"),
        ('* [Олег](https://a.ru/b_(c) "Омск")\n* ![Тверь](a.png) ~~Томск~~', "Олег|Тверь Томск"),
        ("Тверь\n=====\nОмск\n```text\nТомск\n```", "Тверь|Омск|Томск"),
        ("> Привет от Олега\n>\n> > Тверь\nОмск", "Привет от Олега|Тверь|Омск"),
        (
            "結果を示すために本論文では新しい手法を提案してその効果を東\n京で測る。",
            "結果を示すために本論文では新しい手法を提案してその効果を東京で測る。",
        ),
    ],
)
def test_the_visible_text(text, visible):
    assert seen(text) == visible


@pytest.mark.parametrize(
    "text",
    [
        "Если a<b and c>d, а 2 < 3, нажмите <Enter> и пишите Олегу <oleg@example.ru>",
        "2*3*4 и 2 * 3 * 4, **kwargs, сноска* и звезда *",
        "snake_case_name, __init__, паспорт_Аверин_2024.pdf, «__» ______ 20__ г.",
        "AT&T; Procter & Gamble, a.ru/?b=1&copy=2",
        "YBa$_2$Cu$_3$O$_{7}$, |x| и a[i](x), [1][2], #тверь",
        "- Привет, Олег.\n- Привет.\n\n+7 495 000-00-00",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert Layout(text).text == text


@pytest.mark.parametrize("marks", ["<b> </b>", "** **", "_ _", "` `", "[ ](https://a.ru/b)", "<a><em> </em></a>"])
def test_marked_up_names_are_found_as_the_plain_ones(tagger, marks):
    plain, text = tagger(NEWS), NEWS
    for start, end, *_ in reversed(plain.entities):
        text = text[:start] + marks.replace(" ", text[start:end]) + text[end:]
    doc = tagger(text)
    assert [entity.text for entity in doc.entities] == [entity.text for entity in plain.entities]
    assert forms(doc) == forms(plain) == forms(tagger(Tokenized(text, tokenize(text))))


def test_normal_forms_are_of_the_visible_text(tagger):
    doc = tagger("Премию дали <b>Анне</b>&nbsp;Кузне-\nцовой из Санкт-\nПетербурга и [Олегу](/a) **Лисину**.")
    assert [(entity.text, entity.normal) for entity in doc.entities] == [
        ("Анне</b>&nbsp;Кузне-\nцовой", "Анна Кузнецова"),
        ("Санкт-\nПетербурга", "Санкт-Петербург"),
        ("Олегу](/a) **Лисину", "Олег Лисин"),
    ]


def cases(kind):
    return [case for case in map(json.loads, CASES) if case["kind"] == kind]


@pytest.mark.parametrize("case", [*cases("pdf"), cases("markup")[0], cases("table")[1]], ids=lambda case: case["kind"])
def test_documents_whose_layout_hid_their_names(tagger, case):
    found = {entity[:2] for entity in tagger(case["text"]).entities}
    missed = {entity["text"] for entity in case["entities"] if (entity["start"], entity["end"]) not in found}
    assert missed <= {"Римская-\nБелова Т.Н.", "Галимова Э.", "Кузнец Андрей"}  # as in plain text


@pytest.mark.parametrize("case", [*cases("table"), *cases("cv"), *cases("email"), *cases("court"), *cases("contract")])
def test_no_entity_leaves_its_line_or_cell(tagger, case):
    assert not [entity for entity in tagger(case["text"]).entities if {"\t", "\n"} & set(entity.text)]


def test_an_entity_may_cross_a_stop_within_a_paragraph_but_no_cell():
    text = "Об этом в пятницу вечером сообщил сайт <b>Yahoo!</b> Finance со\nссылкой на свои источники."
    assert entity_breaks_in_source(text, tokenize(text)) == []
    text = "Yahoo!\tFinance"
    assert entity_breaks_in_source(text, tokenize(text)) == [2]


def test_lines_that_are_filled_to_the_letter_join_though_each_starts_with_a_capital():
    paragraph = "Вчера новый договор о поставках подписал Олег Лисин."
    text = "\n\n".join([textwrap.fill(paragraph, 48)] * 4)
    assert Layout(text).text.split("\n\n") == [paragraph] * 4


def test_a_stray_gap_in_each_of_two_paragraphs_makes_no_table():
    text = "\n\n".join(NEWS.replace(word, word + "  ", 1) for word in NEWS.split()[3:5])
    assert tokenize(text).sentence_ends == tokenize(f"{NEWS}\n\n{NEWS}").sentence_ends


def test_gold_spans_train_on_the_visible_words():
    text = "Вчера в Твери выступил <b>Олег Ко-\nротков</b>."
    for start, end in (26, 41), (23, 45):
        alignment = align(ner_mtl.Document("a", text, [ner_mtl.Span(start, end, "PER")]), "entities")
        assert alignment.tokens.words[4:6] == ["Олег", "Коротков"]
        assert (alignment.spans, alignment.inexact) == ([(4, 6, "PER")], [])


def test_gold_spans_are_scored_without_the_markup_at_their_edges(tagger):
    text = "Вчера в <i>Твери</i> выступил <b>Олег Ко-\nротков</b>."
    gold = ner_mtl.Document("a", text, [ner_mtl.Span(11, 16, "LOC"), ner_mtl.Span(30, 52, "PER")])
    assert ner_mtl.evaluate(tagger, [gold]).f1 == 100


def test_a_marked_up_copy_of_a_test_text_does_not_train():
    marked = " ".join(f"<b>{word}</b>" for word in NEWS.split())
    texts = {"train": [marked, "Олег уехал."], "dev": ["Олег пришёл."], "test": [NEWS]}
    splits = {
        split: [ner_mtl.Document(text, text, [ner_mtl.Span(0, 4, "PER")]) for text in texts[split]] for split in texts
    }
    (corpus,), _ = drop_leaks(load_tasks({"mine": splits}))
    assert [document.text for document in corpus.train] == ["Олег уехал."]


def test_conll_holds_the_visible_words(tmp_path):
    text = "<p>Олег Ко-\nротков, &laquo;<b>А</b><b>Б</b>&raquo;</p>"
    spans = [ner_mtl.Span(3, 18, "PER"), ner_mtl.Span(30, 31, "ORG"), ner_mtl.Span(38, 39, "ORG")]
    ner_mtl.write_corpus([ner_mtl.Document("a", text, spans)], tmp_path / "a.conll")
    (read,) = ner_mtl.read_corpus(tmp_path / "a.conll")
    assert [read.text[start:end] for start, end, *_ in read.spans] == ["Олег Коротков", "А", "Б"]
    assert "".join(read.text.split()) == "ОлегКоротков,«АБ»"


PARTS = (
    "Олег~Лисин~и~ко-~.~ ~ ~   ~\n~\n~\r\n~\t~|~> ~# ~- ~* ~**~_~`~[~](a)~<~<b>~</b>~<p>~</p>~<br>~&amp;~&#10;~&shy;"
)
laid_out = st.lists(st.sampled_from([*PARTS.split("~"), "\u0301", "\u200b", "語", "---", "<!--", "-->"]), max_size=40)


@seeded
@given(laid_out.map("".join), st.sampled_from(["general", "ja"]))
def test_tokens_keep_their_order_and_their_letters(text, language):
    words, starts, ends, sentence_ends = tokenize(text, language)
    assert all(a <= b for a, b in pairwise([0, *chain(*zip(starts, ends, strict=True)), len(text)]))
    assert [0, *sentence_ends][-1] == len(words)
    for word, start, end in zip(words, starts, ends, strict=True):
        assert start < end and text[start:end] == text[start:end].strip()
        assert not word.isalpha() or (text[start], text[end - 1]) == (word[0], word[-1])
    if "<!--" not in text:
        assert "".join(words).count("Лисин") == text.count("Лисин")


@seeded
@given(laid_out.map("".join))
def test_entities_point_into_the_users_text(tagger, text):
    for entity in tagger(text).entities:
        assert text[entity.start : entity.end] == entity.text
        assert not any(mark in entity.normal for mark in ("\n", "<b>", "</b>", "&amp;"))


def test_a_long_marked_up_text_is_tagged_to_its_end(tagger):
    paragraph = "<div>" + textwrap.fill(NEWS.replace("Олег Лисин", "<b>Олег</b> Лисин"), 60) + "</div>\n"
    expected = [entity.text for entity in tagger(paragraph).entities]
    assert [entity.text for entity in tagger(paragraph * 300).entities] == expected * 300


@pytest.mark.parametrize(
    "unit", ["<", "<a ", '<a b="', "<!--", "<style>", "*", "*а ", "*_", "[", "](", "&", "\t", " ", "> "]
)
def test_a_long_run_of_marks_is_read_to_its_end(unit):
    assert tokenize(f"Иван {unit * 20_000} Москва").words[-1] == "Москва"


def test_a_hard_wrapped_file_is_told_from_one_with_a_text_a_line():
    assert all(is_hard_wrapped(textwrap.wrap(NEWS * 3, width)) for width in (40, 72, 120))
    assert not is_hard_wrapped(NEWS.replace(". ", ".\n").splitlines() * 5)
    assert not is_hard_wrapped(["иванова мария ивановна из города твери"] * 20)
