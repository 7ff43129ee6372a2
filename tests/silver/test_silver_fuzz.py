"""Damaged inputs parse or get a clear error. The endless ones would hang in quadratic time."""

import bz2
import gzip
import shutil
from pathlib import Path

import pytest
from fuzzing import json_mutants, mutants, parsed_or_refused
from small_wiki import WIKI, dump_xml, multistream
from test_vocabulary_api import CLASSES, ITEMS, PARENTS, settings
from wiki_server import Api, serving

from ner_mtl import build_vocabulary
from ner_mtl._internal.options import load_options
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.glossary import read_vocabulary
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Annotated
from ner_mtl.recipes.silver.options import SilverOptions
from ner_mtl.recipes.silver.pipeline import Pipeline
from ner_mtl.recipes.silver.rows import read_rows
from ner_mtl.recipes.silver.vocabulary import client, wikipedia
from ner_mtl.recipes.silver.vocabulary.build import write_vocabulary
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.recipes.silver.vocabulary.wikitext import read_article
from ner_mtl.text.tokens import tokenize

LEXICON = Lexicon()
ARTICLE = """{{Карточка|имя={{lang-de|Berlin}}|герб=[[Файл:Герб.svg|80px]]}}
'''Берли́н''' ({{lang-de|Berlin}}, {{МФА|x}}; {{др|09|5|1945}}) на [[Шпре]]е&nbsp;&#8212; {{iw|а|б}}<ref name="a">x</ref>
{| class="t"
| <b>a</b><br/> [http://example.org сайт] <!-- c -->
|}
== Ход &#33; ==
[[A_b&#38;c|''d'']] [[en:War]] {{formatnum:5}} __NOTOC__"""
GLOSSARIES = {
    "a.txt": "# c\n1. вира — штраф\nКанкрин, Егор Францевич\tB-PER I-PER\tКанкрин\n«Аврора» (крейсер)\nНовое время\n",
    "a.csv": '\ufeffname,label,aliases,source,links\r\nПётр I,PER,"Пётр, царь |",title,41\r\n\'=вира,,а; б,link,2\r\n',
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(wikipedia, "Lexicon", lambda: LEXICON)


def build_afresh(**options):
    """What is built can be read back."""
    shutil.rmtree("out", ignore_errors=True)
    entries = build_vocabulary(VocabularyOptions(**{"categories": ["Войны России"], **options}), Path("out"))
    assert len(read_vocabulary("out/vocabulary.csv")) == len(entries)
    return entries


def test_fuzz_wikitext():
    for text in mutants(ARTICLE.encode(), 300):
        with parsed_or_refused(text):
            summary, sections = read_article(text.decode(errors="replace"))
            assert "[[" not in summary and all(title for section in sections for title, _ in section.links)


@pytest.mark.parametrize("mark", ["{{a|", "{{a|[[b|", '<b a="', "{|\n", "[[a|", "<ref ", "(\0", "=", "&#" + "9" * 5000])
def test_endless_markup_leaves_the_first_line(mark):
    assert read_article("Начало.\n" + mark * (200_000 // len(mark))).summary.startswith("Начало.")


def test_a_summary_follows_an_infobox_of_any_size():
    assert read_article("{{Война\n" + "|а={{флаг|б}} [[в]]\n" * 5000 + "}}\n'''Война''' шла.").summary == "Война шла."


@pytest.mark.parametrize(
    ("name", "valid", "examples"),
    [
        ("w.xml", dump_xml(WIKI), 30),
        ("w.xml.bz2", multistream(WIKI), 8),
        ("w.xml.gz", gzip.compress(dump_xml(WIKI), mtime=0), 8),
    ],
    ids=["xml", "bz2", "gz"],
)
def test_fuzz_dumps(name, valid, examples):
    for content in mutants(valid, examples):
        Path(name).write_bytes(content)
        with parsed_or_refused(content):
            build_afresh(dumps=[name], allow_cut_dumps=True, min_links=1, min_category_size=1)


@pytest.mark.parametrize("title", ["  ", "а\0б", "я" * 300, ", Иван", "&#" + "9" * 5000 + "; бой"], ids=len)
def test_a_title_that_no_wiki_has_does_no_harm(title):
    Path("w.xml").write_bytes(dump_xml(WIKI | {title: "[[Категория:Войны России]]"}).replace(b"&amp;#", b"&#"))
    assert "Северная война" in [entry.name for entry in build_afresh(dumps=["w.xml"])]


def test_long_chains_and_crowds_of_redirects():
    chain = {f"Шаг {n}": f"#REDIRECT [[Шаг {n + 1}]] [[Категория:Осады]]" for n in range(3000)}
    crowd = {f"Страна {n}": "#REDIRECT [[Россия]]" for n in range(3000)}
    wiki = WIKI | chain | crowd | {"Поход": "[[Шаг 0]] [[Категория:Войны России]]"}
    Path("w.xml.bz2").write_bytes(bz2.compress(dump_xml(wiki), 1))
    (russia,) = (entry for entry in build_afresh(dumps=["w.xml.bz2"]) if entry.name == "Россия")
    assert "РФ" in russia.aliases and len(russia.aliases) <= 500


@pytest.mark.parametrize("name", GLOSSARIES)
def test_fuzz_glossaries(name):
    for content in mutants(GLOSSARIES[name].encode(), 150):
        Path(name).write_bytes(content)
        with parsed_or_refused(content, naming=name):
            entries = read_vocabulary(name)
            Matcher(entries, LEXICON).find(tokenize("Пётр I дал виру."))
            write_vocabulary(Path("back.csv"), entries)
            assert read_vocabulary("back.csv") == entries


def test_an_endless_glossary_line_is_refused():
    Path("a.txt").write_text("А: " * 100_000, encoding="utf-8")
    with pytest.raises(NerMtlError, match=r"a\.txt:1: a name has at most"):
        read_vocabulary("a.txt")


def test_fuzz_api_replies(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "sleep", lambda _: None)
    with serving(Api(WIKI, ITEMS, PARENTS)) as api:
        options = settings(api, wikidata_classes=CLASSES, wikidata_aliases="ru", depth=0)
        build_afresh(**options)
        # The last of each kind of request. Damage is dealt to each in turn.
        kinds = {(*form, form.get("prop")): (n, api.answer(form)) for n, form in enumerate(api.requests)}
        for number, valid in kinds.values():
            for reply in json_mutants(valid, 2):
                api.requests, api.faults = [], {number: (200, {}, reply)}
                with parsed_or_refused(reply):
                    build_afresh(**options)


@pytest.mark.parametrize("wait", ["9" * 5000, "Mon, 1 Jan 99999999999 00:00:00 GMT", "-1", "soon"], ids=len)
def test_any_retry_after_is_waited_for_or_refused(monkeypatch, wait):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "sleep", lambda _: None)
    with serving(Api(WIKI)) as api, parsed_or_refused(wait, naming="asks for a wait"):
        api.faults[0] = 429, {"Retry-After": wait}, ""
        assert next(client.Client("me@example.org", 1e12).query(api.url, meta="siteinfo"))["general"]


def test_a_result_that_goes_in_a_circle_is_refused(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(Api(WIKI)) as api, pytest.raises(NerMtlError, match="again and again"):
        api.faults = {n: (200, {}, {"continue": {"at": n % 2}}) for n in range(9)}
        build_afresh(**settings(api))


def test_fuzz_options_files():
    """They are parsed and checked. No stage runs."""
    valid = (Path(__file__).parents[2] / "configs/silver_history.yaml").read_text(encoding="utf-8")
    valid = "\n".join(line.partition("#")[0] for line in valid.splitlines())
    for content in mutants(f"{valid}\nself_training: {{training: {{trainer: {{max_epochs: 2}}}}}}".encode(), 15):
        Path("s.yaml").write_bytes(content)
        try:
            pipeline = Pipeline(load_options(SilverOptions, "s.yaml"))
            assert pipeline.options.vocabulary.categories
        except NerMtlError as error:
            assert str(error).count("\n") < 30, content


def test_fuzz_stage_files():
    valid = '{"id":"a:1","text":"Вира.","sentences":[[0,5]],"mentions":[[0,4,"X","both",1.0]],"split":"dev"}\n'
    for content in mutants(valid.encode(), 100):
        Path("a.jsonl").write_bytes(content)
        with parsed_or_refused(content, naming="a.jsonl:"):
            assert all(isinstance(document.text, str) for document in read_rows(Path("a.jsonl"), Annotated))
