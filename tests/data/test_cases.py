"""The small files of tests/cases, each of which stands for a kind of export."""

import json
import logging
from collections import Counter
from pathlib import Path

import pytest

import ner_mtl
from ner_mtl import NerMtlError, read_corpus, write_corpus

CASES = Path(__file__).parents[1] / "cases/files"


@pytest.fixture(scope="module")
def names():
    """The six persons and six places that most of the files share, by the quotes in one of them."""
    records = map(json.loads, (CASES / "entity-type-key.jsonl").read_bytes().splitlines())
    return [span["entity_text"] for record in records for span in record["entities"]]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("doccano-label-ids.jsonl", ["4", "5"]),
        ("doccano-emoji.jsonl", ["PER", "LOC"]),
        ("doccano-crlf.jsonl", ["PER", "LOC"]),
        ("label-studio-min-ner.json", ["PER", "LOC"]),
        ("label-studio-min-field.json", ["PER", "LOC"]),
        ("label-studio-export.conll", ["PER", "LOC"]),
        ("label-studio-spaced-label.conll", ["Имя клиента", "Город"]),
        ("multiconer-style.conll", ["PER", "LOC"]),
        ("nerus-style.conllu", ["PER", "LOC"]),
        ("entity-type-key.jsonl", ["PER", "LOC"]),
    ],
)
def test_six_texts_give_twelve_whole_names(labelled, names, name, labels):
    documents = read_corpus(CASES / name)
    expected = map(str.lower, names) if name.startswith("multiconer") else names
    assert (len(documents), labelled(documents)) == (6, list(zip(expected, labels * 6, strict=True)))


@pytest.mark.parametrize(
    ("name", "texts", "spans"),
    [
        ("tokens-doc-id.csv", "Иван Петров живёт в Москве|Тверь велика", "Иван Петров|Москве|Тверь"),
        (
            "tokens-sentence-number.csv",
            "Иван Петров живёт в Москве.|Ольга уехала в Тверь.",
            "Иван Петров|Москве|Ольга|Тверь",
        ),
        ("tokens-sentence-id.csv", "Иван живёт в Москве|Тверь велика", "Иван|Москве|Тверь"),
        ("sentence-a-row.tsv", "Вчера приехал Петя .|Мы были в Туле .", "Петя|Туле"),
    ],
)
def test_a_header_picks_the_columns(labelled, name, texts, spans):
    documents = read_corpus(CASES / name)
    assert [document.text for document in documents] == texts.split("|")
    assert [text for text, _ in labelled(documents)] == spans.split("|")


@pytest.mark.parametrize(
    ("name", "message"),
    [("label-studio-url.json", "addresses, not texts"), ("inception.tsv", "WebAnno TSV.*export CoNLL")],
)
def test_refusals_say_what_the_file_is(name, message):
    with pytest.raises(NerMtlError, match=message):
        read_corpus(CASES / name)


def test_a_file_named_labels_is_read_if_it_holds_documents():
    assert len(read_corpus(CASES / "two-batches")) == 25


def test_a_taggers_output_keeps_its_fields_scores_and_layers(tmp_path):
    write_corpus(read_corpus(CASES / "tagged-two-tasks.jsonl"), copy := tmp_path / "copy.jsonl")
    before, after = (
        list(map(json.loads, path.read_bytes().splitlines())) for path in (CASES / "tagged-two-tasks.jsonl", copy)
    )
    assert after == before


def test_brat_keeps_attributes_and_counts_equivalences(tmp_path, caplog):
    write_corpus(read_corpus(CASES / "brat-attributes"), tmp_path / "copy", "brat")
    before, after = (
        Counter(line[0] + line.split("\t", 1)[1] for line in (folder / "a.ann").read_text("utf-8").splitlines())
        for folder in (CASES / "brat-attributes", tmp_path / "copy")
    )
    assert before - after == {"*Alias T1 T2": 1}
    assert "equivalences" in caplog.text


def test_an_export_of_one_docstart_can_be_split_and_scored(caplog):
    caplog.set_level(logging.INFO)
    path = CASES / "label-studio-export.conll"
    ner_mtl.inspect_corpora(path)
    assert "into 4 train, 1 dev and 1 test" in caplog.text
    assert ner_mtl.evaluate(read_corpus(path), path, split="all").f1 == 100
