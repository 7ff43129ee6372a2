"""What both formats promise, and the command over them."""

import sys
from dataclasses import replace
from itertools import chain

import pytest
from fuzzing import check_document, mutants, parsed_or_refused
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_mtl import from_dataset, from_docbin, read_corpus, read_splits, to_dataset, to_docbin, write_corpus
from ner_mtl.cli.main import main
from ner_mtl.data.corpus import kind_of
from ner_mtl.data.formats.standoff import make_span
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import InputError

FORMS = "spacy", "datasets", "parquet"
ROUND_TRIPS = {"spacy": lambda one: from_docbin(to_docbin(one)), "datasets": lambda one: from_dataset(to_dataset(one))}


def plain(documents):
    return [replace(one, relations=list(one.relations), unknown=list(one.unknown)) for one in documents]


@st.composite
def any_document(draw):
    text = "".join(draw(st.lists(st.sampled_from([*"Аб1.-😀  \t\n\u200b\0", "\r\n", ". Да", "\x1b[1m"]), max_size=25)))
    pairs = st.lists(st.tuples(*[st.integers(0, len(text))] * 2).map(sorted).map(tuple), max_size=4)
    mentions = [draw(pairs)[: draw(st.sampled_from([1, 1, 2]))] for _ in range(4)]
    mentions = [pieces for pieces in mentions if any(text[start:end].strip() for start, end in pieces)]
    spans = sorted({make_span(text, pieces, draw(st.sampled_from(["A", "Б b"]))) for pieces in mentions})
    ends = st.sampled_from(spans) if spans else st.nothing()
    relations = {Relation(draw(ends), draw(ends), "R") for _ in spans}
    unknown = [(start, end) for start, end in draw(pairs)[:1] if start < end]
    return Document(draw(st.sampled_from("ab")), text, spans, sorted(relations), None, unknown)


@pytest.mark.parametrize("form", ROUND_TRIPS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(any_document(), min_size=1, max_size=2))
def test_any_document_comes_back_the_same(form, documents):
    assert plain(ROUND_TRIPS[form](documents * 2)) == documents * 2


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("task", ["sample_news", "sample_pos"])
def test_a_converted_corpus_is_the_same_task(tmp_path, capsys, task, form):
    main(["convert", task, str(tmp_path / "out"), "--to", form])
    before, after = load_tasks(f"{task},copy={tmp_path / 'out'}")
    assert capsys.readouterr().err.count("\n") == 1
    assert (after.kind, after.checksum()) == (before.kind, before.checksum())
    assert plain(after.documents) == plain(before.documents)


@pytest.mark.parametrize("task", ["nerel_bio", "pos"])
def test_real_corpora_come_back_the_same(real_data, task):
    documents = read_splits(task)["test"][:15]
    assert all(plain(round_trip(documents)) == plain(documents) for round_trip in ROUND_TRIPS.values())


@pytest.mark.parametrize("form", FORMS)
def test_losses_are_counted(tmp_path, caplog, form):
    document = Document("a", "ОАОЗаря \ud83d", [Span(3, 7, "ORG")], sentences=[[(0, 7), (8, 9)]])
    write_corpus([document], path := tmp_path / f"a.{form}", form)
    assert plain(read_corpus(path)) == plain(
        [replace(document, text="ОАОЗаря ?", sentences=[[(0, 3), (3, 7), (8, 9)]])]
    )
    assert [message[-3:] for message in caplog.messages] == [": 1"] * 2


@pytest.mark.parametrize("form", FORMS)
def test_a_full_disk_leaves_nothing(tmp_path, full_disk, form):
    with full_disk(3000), pytest.raises(SystemExit, match="File too large"):
        main(["convert", "sample_news", str(tmp_path / "out"), "--to", form])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("form", FORMS)
def test_fuzz_files(tmp_path, form):
    write_corpus({"train": read_splits("sample_news")["dev"][:2]}, tmp_path / "out", form)
    for file in sorted(file for file in tmp_path.rglob("*") if file.is_file() and file.name != "dataset_info.json"):
        whole = file.read_bytes()
        for size in 0, len(whole) // 2, len(whole) - 8:
            file.write_bytes(whole[:size])
            with pytest.raises(InputError, match=file.name):
                read_corpus(tmp_path / "out")
        for content in mutants(whole, 40):
            file.write_bytes(content)
            with parsed_or_refused(content, naming="out"):
                for document in (documents := read_corpus(tmp_path / "out")):
                    check_document(document, kind_of(documents))
        file.write_bytes(whole)


@pytest.mark.parametrize(("form", "extra"), [("spacy", "spacy"), ("datasets", "datasets"), ("parquet", "datasets")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, form, extra):
    for name in chain([extra], filter(lambda name: name.startswith(f"{extra}."), list(sys.modules))):
        monkeypatch.setitem(sys.modules, name, None)
    for name in "docbin_writer", "dataset_writer":
        monkeypatch.delitem(sys.modules, f"ner_mtl.data.formats.{name}", raising=False)
    with pytest.raises(SystemExit, match=f"the {extra} extra"):
        main(["convert", "sample_news", str(tmp_path / "out"), "--to", form])
    assert not list(tmp_path.iterdir())


def test_a_path_that_datasets_would_misread_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="has :: in it"):
        main(["convert", "sample_news", str(tmp_path / "a::b"), "--to", "datasets"])
    assert not list(tmp_path.iterdir())


def test_a_killed_run_leaves_no_output_and_can_be_repeated(tmp_path, kill_when):
    documents = read_splits("sample_news")["train"]
    write_corpus({"train": documents * 10, "test": documents}, tmp_path / "in", "jsonl")
    arguments = ["convert", str(tmp_path / "in"), str(tmp_path / "out"), "--to", "brat"]
    kill_when(["-m", "ner_mtl", *arguments], lambda: any(tmp_path.glob(".out*/out/train/*.ann")))
    assert not (tmp_path / "out").exists()
    main(arguments)
    assert len(read_corpus(tmp_path / "out")) == 11 * len(documents)
