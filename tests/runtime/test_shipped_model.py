import gc
import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ner_mtl
from ner_mtl import evaluate
from ner_mtl.cli.main import main
from ner_mtl.data.tasks import load_tasks
from ner_mtl.encoders.bilstm import features
from ner_mtl.errors import InputError
from ner_mtl.runtime.folder import SHIPPED, ModelFolder
from ner_mtl.training.old_tasks import OldTasks
from ner_mtl.training.options import RunOptions
from ner_mtl.vectors.table import load_vectors

TEXT = "Анне Кузнецовой дали квартиру в Набережных Челнах. Кузнецову ждут в Сбербанке."
FOUND = [("PER", "Анна Кузнецова"), ("LOC", "Набережные Челны"), ("PER", "Кузнецова"), ("ORG", "Сбербанк")]
real_corpora = pytest.mark.skipif(not os.environ.get("NER_MTL_DATA"), reason="needs NER_MTL_DATA")


@pytest.fixture(scope="module")
def tagger():
    return ner_mtl.load()


def forms(entities):
    return [(entity.label, entity.normal) for entity in entities]


def test_its_tasks_and_size(tagger):
    assert tagger.tasks[tagger.task].labels == ("LOC", "ORG", "PER")
    assert [len(tagger.tasks[task].labels) for task in ("persons1000", "nerel", "pos")] == [5, 29, 17]
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 15e6


@pytest.mark.parametrize("rewrite", [str, str.lower, str.upper, lambda text: text.replace(".", " ")])
def test_letter_case_and_stops_do_not_matter(tagger, rewrite):
    doc = tagger(rewrite("Анна Кузнецова переехала в Казань. Теперь она работает в Сбербанке."))
    assert [entity[:3] for entity in doc.entities] == [(0, 14, "PER"), (27, 33, "LOC"), (57, 66, "ORG")]


def test_names_on_separate_lines_stay_apart(tagger):
    doc = tagger("Новости Газпрома\nСбербанк снизил ставки.")
    assert [entity.text for entity in doc.entities] == ["Газпрома", "Сбербанк"]


@pytest.mark.parametrize("task", ["factru", "persons1000"])
def test_initials_keep_their_last_stop(tagger, task):
    texts = (
        "Иванов И.И. подписал договор.",
        "Договор подписал Иванов И.И.",
        "Заявление принято от Петровой А. С., лично.",
    )
    found = [[entity.text for entity in doc.entities] for doc in tagger.pipe(texts, task)]
    assert found == [["Иванов И.И."], ["Иванов И.И."], ["Петровой А. С."]]


def test_normal_forms_outlive_the_document_and_cross_processes(tagger):
    doc = tagger(TEXT)
    assert forms(pickle.loads(pickle.dumps(doc)).entities) == FOUND
    assert forms(pickle.loads(pickle.dumps(doc.entities[2:3]))) == FOUND[2:3]
    assert [forms(each.entities) for each in tagger.pipe([TEXT, "", TEXT])] == [FOUND, [], FOUND]
    assert doc.entities[1]._replace(score=1.0).normal == "Набережные Челны"
    assert ner_mtl.normalize("Она живёт в Химках.", 12, 18, "LOC") == "Химки"


def test_an_entity_is_still_five_fields_and_makes_no_cycle(tagger):
    gc.collect()
    entities = tagger(TEXT).entities
    assert entities[0] == (0, 15, "PER", "Анне Кузнецовой", entities[0].score)
    del entities
    assert gc.collect() == 0


def test_tagging_loads_neither_torch_nor_morphology():
    script = "import sys, ner_mtl; ner_mtl.load()('Иван'); print({'torch', 'pymorphy3', 'natasha'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_command_gives_normal_forms_on_request(tmp_path):
    (source := tmp_path / "in.txt").write_text(TEXT, encoding="utf-8")
    for name, flags in ("plain.jsonl", []), ("normal.jsonl", ["--normal"]), ("normal.html", ["--normal"]):
        main(["tag", str(source), "-o", str(tmp_path / name), *flags])
    plain, normal = (json.loads((tmp_path / name).read_bytes())["entities"] for name in ("plain.jsonl", "normal.jsonl"))
    assert [(entity["label"], entity.pop("normal")) for entity in normal] == FOUND
    assert normal == plain
    assert 'data-label="LOC → Набережные Челны"' in (tmp_path / "normal.html").read_text("utf-8")


def test_its_vectors_are_navec_and_other_vectors_are_refused(monkeypatch):
    ours, navec = features.WordFeatures.load(ModelFolder(None)).vectors, load_vectors("navec")
    assert ours.words == navec.words
    assert np.array_equal(ours.table[1:, : navec.table.shape[1]], navec.table[1:])
    monkeypatch.setattr(features, "navec_codes", lambda: np.zeros((9, 100), np.uint8))
    with pytest.raises(InputError, match="reinstall natasha"):
        ner_mtl.load()


def test_training_can_start_from_it_with_no_other_corpus(tmp_path, monkeypatch):
    from ner_mtl.train import main as train

    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    flags = "--init=shipped --tasks=sample_business --trainer.max_epochs=1 --data.batch_tokens=200 --threads=1"
    train([*flags.split(), f"--output={tmp_path}"])
    assert json.loads((tmp_path / "metrics.json").read_bytes())["tasks"]["sample_business"]["test"]["score"] > 70
    trained = ModelFolder(tmp_path / "model")
    assert list(trained.tasks) == ["sample_business"] and "navec_rows" not in trained.arrays("vectors.safetensors")
    before, after = (one.arrays("weights.safetensors", "encoder.rightward.") for one in (ModelFolder(None), trained))
    assert not any(np.array_equal(before[name], after[name]) for name in before)


@real_corpora
def test_its_score_on_real_text(tagger):
    (corpus,) = load_tasks("persons1000")
    assert evaluate(tagger, corpus, "dev").scores()["score"] > 93


def test_hard_inputs(tagger):
    for case in map(json.loads, (Path(__file__).parents[1] / "cases/hard-inputs.jsonl").read_bytes().splitlines()):
        found = tagger(case["text"]).entities
        assert len(found) == len(case["entities"]), case["kind"]
        for entity, expected in zip(found, case["entities"], strict=True):
            assert {key: getattr(entity, key) for key in expected} == expected


@real_corpora
def test_text_that_it_has_seen_is_not_scored():
    (news,), (factru,) = load_tasks("sample_news"), load_tasks("factru")
    mine = replace(news, test=[*news.test, factru.train[0]])
    (checked,), _ = OldTasks([], RunOptions(tasks="sample_news", init="shipped"), [mine]).without_leaks()
    assert checked.test == news.test
