import json
import pickle
import re

import pytest

import ner_mtl
from ner_mtl.cli.main import main
from ner_mtl.data.paths import read_documents
from ner_mtl.errors import NerMtlError
from ner_mtl.output.page import page_article
from ner_mtl.runtime import chunks as pieces
from ner_mtl.runtime.results import Doc, Entity, Relation
from ner_mtl.tags import TagSet

TEXT = "Бовгук работает в банке города Лукино."
RELATIONS = [("Бовгук", "банке города Лукино", "WORKS_AT"), ("банке города Лукино", "Лукино", "LOCATED_IN")]


@pytest.fixture(scope="module")
def tagger(nested_run):
    return ner_mtl.load(nested_run / "model")


@pytest.fixture
def tag(nested_run, tmp_path, capsys):
    def run(*options, name="text.txt", content=TEXT):
        (tmp_path / name).write_text(content, encoding="utf-8")
        main(["tag", f"--model={nested_run / 'model'}", str(tmp_path / name), *map(str, options)])
        return capsys.readouterr().out

    return run


def labelled(relations):
    return [(head[:3], tail[:3], label) for head, tail, label, *_ in relations]


def test_relations_join_the_documents_own_entities(tagger):
    doc = tagger(TEXT)
    assert [(head.text, tail.text, label) for head, tail, label, _ in doc.relations] == RELATIONS
    assert all(head in doc.entities and tail in doc.entities for head, tail, *_ in doc.relations)
    assert pickle.loads(pickle.dumps(doc)) == doc
    assert tagger(TEXT, threshold=0.001).relations == doc.relations
    assert tagger("").relations == tagger("и").relations == []


def test_results_depend_on_neither_the_batch_nor_the_pieces(tagger, documents, monkeypatch):
    texts = [document.text for document in documents]
    for alone, together in zip(map(tagger, texts), tagger.pipe(texts), strict=True):
        assert labelled(alone.relations) == labelled(together.relations)
        assert [each.score for each in alone.relations] == pytest.approx(
            [each.score for each in together.relations], abs=3e-6
        )
    whole = tagger(text := " ".join(texts))
    monkeypatch.setattr(pieces, "PIECE_CHARACTERS", 500)
    assert (
        labelled(tagger(text).relations) == labelled(tagger.relate(text, whole.entities)) == labelled(whole.relations)
    )


def test_relate_takes_the_callers_entities(tagger):
    assert labelled(tagger.relate(TEXT, [(31, 37, "LOC"), (18, 37, "ORG")])) == [
        ((18, 37, "ORG"), (31, 37, "LOC"), "LOCATED_IN")
    ]
    assert tagger.relate("", []) == tagger.relate(TEXT, [(6, 7, "PER")]) == []
    with pytest.raises(NerMtlError, match="no label NEW"):
        tagger.relate(TEXT, [(0, 6, "NEW")])
    with pytest.raises(NerMtlError, match="within the text"):
        tagger.relate(TEXT, [(0, 99, "PER")])


@pytest.mark.parametrize("options", [["tagged.jsonl"], ["tagged", "--to=brat"]])
def test_what_tag_writes_reads_back_as_a_corpus(tag, tmp_path, options):
    tag("-o", tmp_path / options[0], *options[1:])
    (document,) = read_documents(tmp_path / options[0])
    assert [
        (TEXT[slice(*head[:2])], TEXT[slice(*tail[:2])], label) for head, tail, label in document.relations
    ] == RELATIONS


def test_an_inputs_own_relations_are_kept_apart(tag):
    record = json.loads(tag(name="in.jsonl", content=json.dumps({"text": TEXT, "relations": "mine"})))
    assert (record["input_relations"], len(record["relations"])) == ("mine", 2)


def test_a_terminal_shows_nesting_and_relations(tag):
    assert tag("--to=text").splitlines() == [
        "[Бовгук PER] работает в [банке города [Лукино LOC] ORG].",
        *(f"  {head} -{label}-> {tail}" for head, tail, label in RELATIONS),
    ]


def test_the_page_lists_relations_under_their_line_and_keeps_text_as_text():
    text = "<a> и <b>\nконец"
    outer, inner = Entity(0, 9, '"X', text[:9], 1), Entity(6, 9, "Y", "<b>", 1)
    doc = Doc(text, {"t": [outer, inner]}, {"t": [Relation(outer, inner, "<R>", 1)]})
    page = "".join(page_article("h", doc, TagSet("entities", ('"X', "Y"), "nested"), False))
    assert re.sub(r"<(\w+) [^>]*>", r"<\1>", page) == (
        "<article><header>h</header><p><mark>&lt;a&gt; и <mark>&lt;b&gt;</mark></mark></p><ul><li>"
        "<mark>&lt;a&gt; и &lt;b&gt;</mark> <b>&lt;R&gt; →</b> <mark>&lt;b&gt;</mark></li></ul><p>конец</p></article>\n"
    )
    assert 'data-label="&quot;X 1"' in page
