import json
import pickle
import random
import shutil
import subprocess
import sys
from configparser import ConfigParser
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

import ner_mtl
from ner_mtl.data.conversion import from_docbin
from ner_mtl.document import flatten
from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.tagger import Tagger

NESTED_MODEL = Path(__file__).parents[1] / "runtime/version_2/model"
NESTED_TEXT = "Бовгук работает в банке города Лукино. В городе Омке живёт Мадлен, а не Кондик."
TEXT = "Ольга Соколова возглавила филиал Сбербанка в Вологде."
# spaCy leaves each of these names inside a longer token.
GLUED = "Поезд Москва→Казань ждал Ивана Петрова😀 и Анну\u200b из Твери|Тулы."


def pipeline(**config):
    nlp = spacy.blank("ru")
    nlp.add_pipe("ner_mtl", config=config)
    return nlp


def rows(spans):
    return [(span.start_char, span.end_char, span.label_, span.text, span._.ner_mtl_score) for span in spans]


def labelled(spans):
    return [(span.text, span.label_) for span in spans]


def links(doc):
    return [(head.text, tail.text, label, score) for head, tail, label, score in doc._.ner_mtl_relations]


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


@pytest.fixture(scope="module")
def tagger():
    return ner_mtl.load()


def test_the_entry_point_is_light_and_needs_no_torch():
    script = f"""
import sys
sys.modules["torch"] = None
import spacy
nlp = spacy.blank("ru")
assert not {{"onnxruntime", "ner_mtl.document"}} & sys.modules.keys()
nlp.add_pipe("ner_mtl")
print(*(ent.label_ for ent in nlp({TEXT!r}).ents))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "PER ORG LOC\n"


def test_entities_are_the_taggers_whatever_spacys_tokens(nlp, tagger):
    rng = random.Random(0)
    pieces = [*TEXT.split(), "Москва", *" " * 9, *"-/|→😀\u200b\u0301\n\xa0.«", "  "]
    texts = ["", " \n", TEXT, GLUED, *("".join(rng.choices(pieces, k=25)) for _ in range(100))]
    docs = list(nlp.pipe(texts, batch_size=7))
    assert [doc.text for doc in docs] == texts
    assert [rows(doc.ents) for doc in docs] == [list(map(tuple, tagger(text).entities)) for text in texts]
    assert len(docs[3]) > len(nlp.make_doc(GLUED)) and len(docs[2]) == len(nlp.make_doc(TEXT))
    assert rows(nlp(GLUED).ents) == rows(docs[3]._.ner_mtl_entities)


def test_splitting_a_token_keeps_earlier_annotation(nlp):
    words = ["Ехал", "Москва→Казань", "поезд", ".", "Он", "стоит"]
    tags, deps = ["VERB", "PROPN", "NOUN", "PUNCT", "PRON", "VERB"], ["ROOT", "nmod", "nsubj", "punct", "nsubj", "ROOT"]
    doc = Doc(nlp.vocab, words, tags=tags, pos=tags, lemmas=[*"абвгде"], heads=[0, 2, 0, 0, 5, 5], deps=deps)
    doc.tensor = np.arange(6, dtype="float32")[:, None]
    doc.spans["mine"] = [Span(doc, 1, 3, "TRAIN", span_id="7")]
    doc.spans["mine"].attrs["note"] = 1
    assert labelled(nlp(doc).ents) == [("Москва", "LOC"), ("Казань", "LOC")]
    assert [(token.text, token.pos_, token.lemma_, token.dep_, token.head.text) for token in doc[1:5]] == [
        ("Москва", "PROPN", "Москва", "nmod", "поезд"),
        ("→", "PROPN", "→", "dep", "Москва"),
        ("Казань", "PROPN", "Казань", "dep", "Москва"),
        ("поезд", "NOUN", "в", "nsubj", "Ехал"),
    ]
    assert [sentence.text for sentence in doc.sents] == ["Ехал Москва→Казань поезд .", "Он стоит"]
    assert doc.tensor[:, 0].tolist() == [0, 1, 1, 1, 2, 3, 4, 5]
    (span,) = group = doc.spans["mine"]
    assert (span.text, span.label_, span.id_, group.attrs) == ("Москва→Казань поезд", "TRAIN", "7", {"note": 1})


def test_earlier_entities_and_blocked_tokens_stay(nlp):
    ruled = spacy.blank("ru")
    patterns = [("филиал Сбербанка", "BRANCH"), ("Москва→Казань", "ROUTE")]
    ruled.add_pipe("entity_ruler").add_patterns([{"pattern": text, "label": tag, "id": "a"} for text, tag in patterns])
    ruled.add_pipe("ner_mtl", source=nlp)
    doc = ruled(f"{TEXT} Поезд Москва→Казань ушёл.")
    assert labelled(doc.ents) == [("Ольга Соколова", "PER"), patterns[0], ("Вологде", "LOC"), patterns[1]]
    assert (doc.ents[1].id_, doc.ents[1]._.ner_mtl_score, doc.ents[1]._.ner_mtl_normal) == ("a", None, patterns[0][0])
    assert {("Сбербанка", "ORG"), ("Казань", "LOC")} < set(labelled(doc._.ner_mtl_entities))

    doc = nlp.make_doc(TEXT)
    doc.set_ents([], blocked=[doc[1:2]], default="missing")
    assert [ent.text for ent in nlp(doc).ents] == ["Сбербанка", "Вологде"]
    assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_nested_entities_relations_and_normal_forms_survive_serialisation():
    nlp, found = pipeline(model=str(NESTED_MODEL)), ner_mtl.load(NESTED_MODEL)(NESTED_TEXT)
    doc = nlp(NESTED_TEXT)
    (from_bin,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.blank("ru").vocab)
    assert len(doc.ents) < len(found.entities) and found.relations
    for copy in from_bin, Doc(nlp.vocab).from_bytes(doc.to_bytes()), pickle.loads(pickle.dumps(doc)), doc:
        assert rows(copy._.ner_mtl_entities) == list(map(tuple, found.entities))
        assert [row[:3] for row in rows(copy.ents)] == [
            span[:3] for span in flatten(ner_mtl.document.Span(*entity[:3]) for entity in found.entities)
        ]
        assert [span._.ner_mtl_normal for span in copy._.ner_mtl_entities] == [each.normal for each in found.entities]
        assert links(copy) == [(head.text, tail.text, label, score) for head, tail, label, score in found.relations]


@pytest.mark.parametrize("threads", [1, 2])
def test_two_processes_with_contexts(threads):
    nlp, texts = pipeline(model=str(NESTED_MODEL), threads=threads), [NESTED_TEXT, "", GLUED] * 3
    expected = [(rows(doc.ents), links(doc), number) for number, doc in enumerate(map(nlp, texts))]
    pairs = nlp.pipe(zip(texts, range(9), strict=True), as_tuples=True, n_process=2, batch_size=2)
    assert [(rows(doc.ents), links(doc), number) for doc, number in pairs] == expected


def test_the_error_handler_gets_only_the_text_at_fault(monkeypatch):
    nlp, failed, call = pipeline(model=str(NESTED_MODEL)), [], Tagger.__call__
    monkeypatch.setattr(Tagger, "__call__", lambda self, text, *tasks: call(self, text, *tasks) if text else 1 / 0)
    monkeypatch.setattr(Tagger, "pipe", lambda self, texts: map(self, texts))
    with pytest.raises(ZeroDivisionError):
        list(nlp.pipe(["Да", "", "Нет"]))
    nlp.set_error_handler(lambda name, component, docs, error: failed.append((name, [doc.text for doc in docs])))
    assert [doc.text for doc in nlp.pipe(["Да", "", "Нет"])] == ["Да", "Нет"]
    assert failed == [("ner_mtl", [""])]


def test_a_pipeline_carries_its_model(tmp_path):
    original, saved = shutil.copytree(NESTED_MODEL, tmp_path / "model"), tmp_path / "saved"
    nlp = pipeline(model=str(original), task="mlp", precision="fp32")
    shutil.rmtree(original)
    expected = list(map(tuple, ner_mtl.load(NESTED_MODEL, "mlp", precision="fp32")(NESTED_TEXT).entities))
    nlp.to_disk(saved)
    loaded = spacy.load(saved)
    loaded.to_disk(saved)
    copies = [nlp, loaded, spacy.load(saved), pipeline().from_bytes(loaded.to_bytes())]
    assert len(spacy.load(saved, config={"components.ner_mtl.task": "nested"})(NESTED_TEXT)._.ner_mtl_entities) == 6
    shutil.rmtree(saved)
    for copy in [*copies, pickle.loads(pickle.dumps(loaded))]:
        assert rows(copy(NESTED_TEXT).ents) == expected
        assert copy.pipe_labels == {"ner_mtl": ["LOC", "ORG", "PER"]}


def test_a_pipeline_saved_by_0_3_0_tags_as_it_did(tmp_path):
    """That release wrote the folder and its results. The model within was a copy of NESTED_MODEL, so it is put back."""
    saved = shutil.copytree(Path(__file__).with_name("spacy_0_3_0"), tmp_path / "saved")
    shutil.copytree(NESTED_MODEL, saved / "ner_mtl/model")
    expected = json.loads((saved / "expected.json").read_bytes())
    doc = spacy.load(saved)(NESTED_TEXT)
    found = [[span.start_char, span.end_char, span.label_, span._.ner_mtl_normal] for span in doc._.ner_mtl_entities]
    assert found == expected["entities"]
    assert [span._.ner_mtl_score for span in doc.ents] == pytest.approx(expected["scores"], abs=1e-3)
    assert [list(link[:3]) for link in links(doc)] == expected["relations"]


def test_the_declared_entry_point_makes_the_component():
    (setup := ConfigParser()).read(Path(__file__).parents[2] / "setup.cfg")
    name, target = map(str.strip, setup["options.entry_points"]["spacy_factories"].split("="))
    make = EntryPoint(name, target, "spacy_factories").load()
    assert name == "ner_mtl"
    assert make(spacy.blank("ru"), name, str(NESTED_MODEL), None, 1, None, None).labels == ("LOC", "ORG", "PER")


def test_saving_over_another_model(nlp, tmp_path, full_disk):
    small = pipeline(model=str(NESTED_MODEL))
    small.to_disk(tmp_path)
    with full_disk(1_000_000), pytest.raises(OSError):
        nlp.get_pipe("ner_mtl").to_disk(tmp_path / "ner_mtl")
    assert links(spacy.load(tmp_path)(NESTED_TEXT)) == links(small(NESTED_TEXT))
    nlp.to_disk(tmp_path)
    assert rows(spacy.load(tmp_path)(TEXT).ents) == rows(nlp(TEXT).ents)
    (tmp_path / "ner_mtl/model/weights.safetensors").write_bytes(b"cut")
    with pytest.raises(NerMtlError, match="cut short"):
        spacy.load(tmp_path)


def test_wrong_settings_are_named(tmp_path):
    with pytest.raises(NerMtlError, match="has no task 'ner'"):
        pipeline(task="ner")
    nlp = pipeline(model=str(tmp_path / "typo"))
    for use in nlp.initialize, nlp.to_bytes, lambda: nlp(TEXT), lambda: list(nlp.pipe([TEXT])):
        with pytest.raises(NerMtlError, match="typo: no such model folder"):
            use()


def test_evaluate(nlp):
    gold = {"entities": [(0, 14, "PER"), (33, 42, "ORG")]}
    scores = nlp.evaluate([Example.from_dict(nlp.make_doc(TEXT), gold)])
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((2 / 3, 1))
    reference = Doc(nlp.vocab, ["Поезд", "Москва", "→", "Казань"], [True, False, False, False], ents=["O", "B-LOC"] * 2)
    example = Example(nlp.make_doc(reference.text), reference)
    assert nlp.evaluate([example])["ents_f"] == 1


def test_a_word_task_tags_tokens():
    nlp = pipeline(task="pos")
    doc, tags = nlp("Анна  живёт в Твери."), ["PROPN", "", "VERB", "ADP", "PROPN", "PUNCT"]
    assert [token.pos_ for token in doc] == [token.tag_ for token in doc] == tags
    assert not doc.has_annotation("ENT_IOB") and not doc.spans
    assert nlp.evaluate([Example(nlp.make_doc(doc.text), doc)])["pos_acc"] == 1


def test_a_later_merge_of_tokens_spoils_nothing(tagger):
    nlp = pipeline()
    nlp.add_pipe("merge_entities")
    text = "Ольга Соколова живёт в Нижнем Новгороде"
    doc = Doc(nlp.vocab).from_bytes(nlp(text).to_bytes())
    assert rows(doc._.ner_mtl_entities) == rows(doc.ents) == list(map(tuple, tagger(text).entities))


def test_each_of_two_components_has_its_own_scores(tagger):
    nlp = pipeline()
    nlp.add_pipe("ner_mtl", name="second", config={"task": "persons1000"})
    own = [span for span in nlp(TEXT)._.ner_mtl_entities if span.id_ == "second"]
    assert rows(own) == list(map(tuple, tagger(TEXT, "persons1000").entities))


def test_a_lone_token_that_is_split_keeps_its_sentence():
    nlp = pipeline()
    nlp.add_pipe("sentencizer", first=True)
    assert [sentence.text for sentence in nlp("Москва→Казань").sents] == ["Москва→Казань"]


def test_its_docbin_is_a_corpus_with_nested_entities_and_relations():
    doc = pipeline(model=str(NESTED_MODEL), task="nested")(NESTED_TEXT)
    (read,) = from_docbin(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()))
    assert [span[:3] for span in read.spans] == [row[:3] for row in rows(doc._.ner_mtl_entities)]
    assert len(read.spans) > len(doc.ents)
    assert len(read.relations) == len(doc._.ner_mtl_relations) > 0
