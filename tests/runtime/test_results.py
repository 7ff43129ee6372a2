"""Tagged results as documents."""

import json
import pickle
from pathlib import Path

import pytest

import ner_mtl
from ner_mtl.runtime.chunks import PIECE_CHARACTERS
from ner_mtl.text.tokens import tokenize

VERSION_2 = Path(__file__).with_name("version_2")
TEXTS = ["Иван ввёл опричнину. Банк открыл офис.", "", "Он в Москве."]


@pytest.mark.parametrize("name", ["a.jsonl", "a.conllu"])
def test_word_labels_are_written_and_scored_as_word_labels(tagger, tmp_path, name):
    docs = list(tagger.pipe(TEXTS, "items"))
    ner_mtl.write_corpus(docs, tmp_path / name)
    back = [document for document in ner_mtl.read_corpus(tmp_path / name) if document.text]
    assert [len(sentence) for document in back for sentence in document.sentences] == [4, 4, 4]
    assert [span.label for one in back for span in one.spans] == [word.label for doc in docs for word in doc.entities]
    assert ner_mtl.evaluate(back, back).f1 == ner_mtl.evaluate(docs, docs).f1 == 100


def test_the_sentences_of_a_long_text_survive_its_pieces_and_another_process(tagger):
    text = "Банк открыл офис. " * (PIECE_CHARACTERS // 15)
    sentences = pickle.loads(pickle.dumps(tagger(text, "items"))).to_document().sentences
    assert {len(sentence) for sentence in sentences} == {4}
    assert [start for sentence in sentences for start, _ in sentence] == tokenize(text).starts


def test_the_callers_tokens_are_kept(tagger):
    doc = tagger(ner_mtl.Tokenized.from_words(["Нью Йорк", "."], ["да"]))
    assert doc.to_document().sentences == [[(0, 8), (9, 10)], [(11, 13)]]
    assert tagger("Нью Йорк").to_document().sentences is None


def test_every_task_is_written_with_its_scores_and_relations(tmp_path):
    doc = ner_mtl.load(VERSION_2 / "model", ["crf", "nested"])(
        json.loads((VERSION_2 / "expected.json").read_bytes())["text"]
    )
    ner_mtl.write_corpus([doc], tmp_path / "a.jsonl")
    record = json.loads((tmp_path / "a.jsonl").read_bytes())
    assert record["entities"] == [entity._asdict() for entity in doc.entities]
    assert record["layers"] == {"nested": [entity._asdict() for entity in doc.layers["nested"]]}
    nested = doc.to_document(task="nested")
    assert nested.relations and [nested.scores[each] for each in nested.relations] == [
        each["score"] for each in record["layer_relations"]["nested"]
    ]
    with pytest.raises(ner_mtl.NerMtlError, match="but for: crf, nested"):
        doc.to_document(task="mlp")
