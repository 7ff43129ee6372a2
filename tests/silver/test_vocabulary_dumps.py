import bz2
import gzip
import json
import lzma
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_wiki import WIKI, dump_xml, multistream

from ner_mtl import build_vocabulary
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.entries import Entry
from ner_mtl.recipes.silver.vocabulary import dump_file, dump_index
from ner_mtl.recipes.silver.vocabulary import dump_xml as xml_module
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.recipes.silver.vocabulary.store import open_store

XML = dump_xml(WIKI)
PACKED = {
    "wiki.xml": XML,
    "wiki.xml.gz": gzip.compress(XML),
    "wiki.xml.xz": lzma.compress(XML),
    "wiki.xml.BZ2": bz2.compress(XML),
    "multistream.xml.bz2": multistream(WIKI),
    # As parallel compressors write it: streams that end in the middle of a page.
    "pieces.xml.bz2": b"".join(bz2.compress(XML[n : n + 999], 1) for n in range(0, len(XML), 999)),
}
EXPECTED = [
    Entry("крепостное право", None, ("крепостничество",), "link", 2),
    Entry(
        "Михаил Илларионович Кутузов",
        None,
        ("Кутузов Михаил Илларионович", "Михаил Кутузов", "М. И. Кутузов", "Кутузов"),
        "link",
        2,
    ),
    Entry("Москва", None, ("Третий Рим",), "link", 2),
    Entry("Наполеон I", None, ("Бонапарт", "Наполеон"), "link", 2),
    Entry("Россия", None, ("РФ", "Российская Федерация"), "link", 2),
    Entry("Бородинское сражение", None, ("Бородино",), "title", 1),
    Entry("Война и мир", None, (), "title", 0),
    Entry("Отечественная война", None, (), "title", 0),
    Entry("Северная война", None, (), "title", 0),
]


def build(tmp_path, data=XML, name="wiki.xml", **changes):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    options = {"categories": ["Войны России"], "dumps": [str(tmp_path / name)], **changes}
    return build_vocabulary(VocabularyOptions(**options), tmp_path / "out")


def names(entries):
    return {entry.name for entry in entries}


@pytest.fixture
def indexed(monkeypatch):
    """The titles that the index reads, in small chunks and with frequent commits."""
    titles, row = [], xml_module.Site.row
    monkeypatch.setattr(xml_module.Site, "row", lambda *given: titles.append(given[1][:90]) or row(*given))
    monkeypatch.setattr(dump_file, "CHUNK_BYTES", 257)
    monkeypatch.setattr(dump_index, "XML_BETWEEN_COMMITS", 0)
    return titles


@pytest.mark.parametrize("name", PACKED)
def test_every_packing_gives_the_vocabulary(tmp_path, name, indexed):
    assert build(tmp_path, PACKED[name], name) == EXPECTED
    summaries = [json.loads(line) for line in (tmp_path / "out/summaries.jsonl").read_text("utf-8").splitlines()]
    assert {"title": "Северная война", "text": "Северная война шла долго."} in summaries


def test_a_folder_of_shards_is_one_wiki(tmp_path):
    (shards := tmp_path / "shards").mkdir()
    for n in range(3):
        (shards / f"ruwiki-pages-articles{n}.xml-p1p9.bz2").write_bytes(multistream(dict(list(WIKI.items())[n::3])))
    for other in "SHA256SUMS", "ruwiki-index.txt.bz2", "ruwiki-pages-articles.xml.bz2-rss.xml":
        (shards / other).write_text("other")
    assert build(tmp_path, None, "shards") == EXPECTED


@pytest.mark.parametrize(
    ("changes", "gained", "lost"),
    [
        ({"depth": 0}, set(), {"Бородинское сражение", "Война и мир"}),
        ({"depth": 9}, {"Осада Пскова"}, set()),
        ({"min_links": 1}, {"Швеция"}, set()),
        ({"min_category_size": 1}, {"Аврора", "чай"}, set()),
        ({"min_category_size": 1, "seed_words": ["россия"]}, {"Аврора"}, set()),
        ({"min_category_size": 1, "seed_words": ["история россии", "напиток"]}, {"чай"}, set()),
        ({"skip_sections": []}, {"Карамзин"}, set()),
        ({"skip_categories": ["Категория:Фильмы о войне", "страны"]}, set(), {"Война и мир", "Россия"}),
        ({"filter_titles": True}, set(), {entry.name for entry in EXPECTED if entry.source == "title"}),
        ({"categories": ["https://ru.wikipedia.org/wiki/Категория:%D0%92ойны_России"]}, set(), set()),
    ],
)
def test_each_option_has_its_effect(tmp_path, changes, gained, lost):
    assert names(build(tmp_path, **changes)) == (names(EXPECTED) | gained) - lost


def test_glossaries_win_and_excluded_names_go(tmp_path):
    (tmp_path / "own.csv").write_text("name,label,aliases\nмосква,LOC,Белокаменная\nвира,,\n", "utf-8")
    (tmp_path / "not.txt").write_text("война и мир\nРФ\n", "utf-8")
    entries = build(tmp_path, glossaries=[str(tmp_path / "own.csv")], exclude=[str(tmp_path / "not.txt")])
    assert entries[:2] == [Entry("москва", "LOC", ("Белокаменная", "Третий Рим"), "glossary", 2), Entry("вира")]
    assert "Война и мир" not in names(entries)
    assert Entry("Россия", None, ("Российская Федерация",), "link", 2) in entries


def test_a_loop_of_redirects_leads_nowhere(tmp_path):
    loop = {"Наполеон": "#REDIRECT [[Бонапарт]]", "Бонапарт": "#REDIRECT [[Наполеон]]"}
    assert names(build(tmp_path, dump_xml(WIKI | loop))) == names(EXPECTED) - {"Наполеон I"}


@pytest.mark.parametrize("name", PACKED)
def test_a_cut_dump_is_named_and_the_rest_of_it_is_taken_up(tmp_path, name, indexed):
    with pytest.raises(
        NerMtlError, match=f"{name}: the dump is cut off (after page|before its first).*allow_cut_dumps"
    ):
        build(tmp_path, PACKED[name][: len(PACKED[name]) * 2 // 3], name)
    assert build(tmp_path, PACKED[name], name) == EXPECTED
    assert len(indexed) == len(WIKI)


def test_a_cut_dump_serves_on_request(tmp_path, caplog):
    entries = build(tmp_path, XML[: XML.index("<title>Москва".encode()) + 9], allow_cut_dumps=True)
    assert "Северная война" in names(entries) and "Москва" not in names(entries)
    assert "cut off after page 12, 'Швеция'" in caplog.text


def test_a_stopped_index_goes_on_where_it_was(tmp_path, indexed, monkeypatch):
    chunks = dump_file.DumpFile.chunks

    def stopping(*given):
        for chunk in chunks(*given):
            if len(indexed) >= 10:
                raise KeyboardInterrupt
            yield chunk

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dump_file.DumpFile, "chunks", stopping)
        build(tmp_path, multistream(WIKI), "wiki.xml.bz2")
    assert build(tmp_path, None, "wiki.xml.bz2") == EXPECTED
    assert len(indexed) == len(WIKI)


def test_a_replaced_dump_is_read_anew(tmp_path):
    build(tmp_path)
    assert "Западная война" in names(build(tmp_path, XML.replace("Северная".encode(), "Западная".encode())))


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (None, "absent.xml", "no such file"),
        (b"INSERT INTO page", "page.sql", "not a MediaWiki XML dump"),
        (XML, "plain.xml.bz2", "cannot be read"),
        (multistream(WIKI)[:3000] + bytes(99) + multistream(WIKI)[3099:], "damaged.xml.bz2", "cannot be read"),
        (b"", "empty.xml.bz2", "cut off before its first page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_dump_is_named(tmp_path, data, name, message):
    with pytest.raises(NerMtlError, match=f"{name}: .*{message}"):
        build(tmp_path, data, name)


def test_two_runs_do_not_share_a_folder(tmp_path):
    with open_store(tmp_path / "out/wikipedia.sqlite"), pytest.raises(NerMtlError, match="another run is using"):
        build(tmp_path)


@pytest.mark.parametrize("name", PACKED)
def test_any_stretches_are_read_exactly(tmp_path, name, indexed):
    (tmp_path / name).write_bytes(PACKED[name])
    dump = dump_file.DumpFile(tmp_path / name, [])
    assert b"".join(dump.chunks(0)) == XML

    @settings(derandomize=True, deadline=None, max_examples=15, database=None)
    @given(st.sets(st.integers(0, len(XML)), max_size=12).map(sorted))
    def check(bounds):
        places = [(start, end - start) for start, end in zip(bounds[::2], bounds[1::2], strict=False)]
        assert list(dump.stretches(places)) == [XML[start : start + size] for start, size in places]

    check()


@pytest.mark.skipif("NER_MTL_DATA" not in os.environ, reason="needs the real dumps")
def test_real_dumps(tmp_path):
    dumps = sorted(map(str, Path(os.environ["NER_MTL_DATA"], "formats").glob("ruwiki-*.xml.bz2")))
    options = VocabularyOptions(categories=["Ганза", "Литва"], dumps=dumps)
    with pytest.raises(NerMtlError, match=r"truncated.xml.bz2: the dump is cut off after page 2, 'Литва'"):
        build_vocabulary(options, tmp_path)
    options.allow_cut_dumps = True
    assert names(build_vocabulary(options, tmp_path)) == {"Берлин", "Литва"}
    berlin, lithuania = (json.loads(line)["text"] for line in (tmp_path / "summaries.jsonl").open(encoding="utf-8"))
    assert berlin.startswith("Берли́н — столица") and "Шпрее" in berlin and "65300 км²" in lithuania
    assert not set("{}[]<>|*'=") & set(berlin + lithuania)
