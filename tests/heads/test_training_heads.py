import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from lightning.pytorch import Callback

import ner_mtl
from ner_mtl import evaluate
from ner_mtl.cli.main import main
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.export import load_network
from ner_mtl.training.heldout import score_documents


def scores_of(run, split="test"):
    return RunFolder(run).read_metrics()["tasks"]["people"][split]


def assert_tagger_agrees(run, corpus):
    tagger, (people,) = ner_mtl.load(run / "model", precision="fp32"), load_tasks(f"people={corpus}")
    assert evaluate(tagger, people).scores() == scores_of(run)
    renamed = evaluate(tagger, people, labels={"PER": "PERSON", "WORKS_AT": "JOB"}).scores()["relations"]
    assert (
        renamed["gold_entities"]["by_label"]["JOB"]
        == scores_of(run)["relations"]["gold_entities"]["by_label"]["WORKS_AT"]
    )


def test_nested_entities_and_relations_are_learnt_and_exported(nested_run, corpus):
    scores = scores_of(nested_run)
    assert scores["score"] > 95
    assert scores["relations"]["gold_entities"]["f1"] > 95
    assert scores["relations"]["predicted_entities"]["macro"]["f1"] > 90
    assert_tagger_agrees(nested_run, corpus)


def test_the_papers_extractors_read_last_subwords_and_leave_out_nested_relations(train, corpus, tiny_bert, tmp_path):
    paper = ["--heads.pair_structure=false", "--select=macro", "--optimizer.transformer_learning_rate=0.005"]
    more = f"--encoder={tiny_bert}", "--transformer.context=0", "--transformer.freeze_embeddings=false"
    metrics = train(f"people:mlp+relations={corpus}", tmp_path, *more, *paper)
    dev = scores_of(tmp_path, "dev")
    entities, relations = dev["exact"]["macro"]["f1"], dev["relations"]["gold_entities"]["macro"]["f1"]
    assert min(entities, relations) > 50
    assert metrics["dev_score"] == pytest.approx((entities + relations) / 2)
    assert "LOCATED_IN" not in dev["relations"]["gold_entities"]["by_label"]
    assert dev["relations"]["left_out"] > 0
    batch = load_network(tmp_path / "model").encoder.features([["дом", "Иванов"]], with_opening=True)
    assert batch.word_places[:, 0].tolist() == [3, 5, 0]  # [CLS] д ##о ##м Иван ##ов
    assert_tagger_agrees(tmp_path, corpus)


def test_a_resumed_run_equals_an_unbroken_one(train, nested_run, corpus, tmp_path):
    class Killing(Callback):
        def on_train_epoch_start(self, trainer, _):
            if trainer.current_epoch:
                raise RuntimeError("killed")

    with pytest.raises(RuntimeError, match="killed"):
        train(f"people:nested+relations={corpus}", tmp_path, callbacks=[Killing()])
    train(f"people:nested+relations={corpus}", tmp_path, "--resume")
    resumed, unbroken = (load_network(run / "model").state_dict() for run in (tmp_path, nested_run))
    torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_init_adds_heads_and_keeps_the_others(train, nested_run, corpus, tmp_path):
    init = f"--init={nested_run / 'model'}", "--trainer.max_epochs=1"
    metrics = train(f"flat={corpus}", tmp_path / "a", *init)
    assert metrics["tasks"]["people"]["test"] == metrics["tasks"]["people"]["before"]["test"] == scores_of(nested_run)
    metrics = train(f"flat:relations={corpus}", tmp_path / "b", f"--init={tmp_path / 'a/model'}", init[1])
    assert metrics["tasks"]["flat"]["test"]["relations"]["gold_entities"]["f1"] > 80
    doc = ner_mtl.load(tmp_path / "b/model", ["people", "flat"])("Бовгук живёт в городе Лукине.")
    assert [[relation.label for relation in layer] for layer in doc.relation_layers.values()] == [["LIVES_IN"]] * 2
    with pytest.raises(NerMtlError, match=r"the model's task is people:nested\+relations"):
        train(f"people={corpus}", tmp_path / "c", *init)


def test_new_type_pairs_leave_the_old_ones_as_they_were(nested_run, corpus):
    network, (people,) = load_network(nested_run / "model"), load_tasks(f"people={corpus}")
    network.add_type_pairs("people", [("PER", "LOC"), ("ORG", "ORG")])
    assert len(network.heads["people"].tags.relations.type_pairs) == 4
    assert score_documents(network, "people", people.test) == scores_of(nested_run)


def test_relations_that_are_not_there_are_refused_before_anything_is_written(train, tmp_path):
    with pytest.raises(NerMtlError, match="no training sentence has a relation"):
        train("sample_news:relations", tmp_path / "run", "--folds=3")
    with pytest.raises(NerMtlError, match="a label for every word"):
        train("sample_pos:nested", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_folds_are_averaged_and_each_is_evaluated_on_its_own_test_set(train, corpus, tmp_path, capsys):
    metrics = train(f"people:mlp={corpus}", tmp_path, "--folds=3", "--trainer.max_steps=12")
    folds = [scores_of(tmp_path / f"fold-{number}") for number in (1, 2, 3)]
    assert metrics["tasks"]["people"]["test"]["score"] == pytest.approx(sum(fold["score"] for fold in folds) / 3)
    capsys.readouterr()
    moved = shutil.copytree(tmp_path / "fold-2/model", tmp_path / "moved")
    for model, expected in (tmp_path, metrics["tasks"]["people"]["test"]), (moved, folds[1]):
        main(["evaluate", f"--model={model}", f"--tasks=people={corpus}", "--json", "--precision=fp32"])
        assert json.loads(capsys.readouterr().out)["people"] == expected
    (tmp_path / "metrics.json").unlink()
    assert train(f"people:mlp={corpus}", tmp_path, "--resume") == metrics
    (tmp_path / "metrics.json").unlink()
    (tmp_path / "stages.json").unlink()
    (tmp_path / "corpora.crc").write_text("of other documents, as 0.3.0 kept it")
    with pytest.raises(NerMtlError, match="corpora have changed"):
        train(f"people:mlp={corpus}", tmp_path, "--resume")


def test_two_processes_train_folds_and_count_each_document_once(flags, corpus, tmp_path):
    tasks = f"--tasks=people:nested+relations={corpus},sample_pos:mlp"
    more = ["--trainer.devices=2", "--trainer.max_steps=20", "--folds=3", "--target=people", f"--output={tmp_path}"]
    subprocess.run([sys.executable, "-m", "ner_mtl.train", *flags, tasks, *more], check=True, timeout=900)
    (people,) = load_tasks(f"people:3/3={corpus}")
    network = load_network(tmp_path / "fold-3/model")
    assert score_documents(network, "people", people.dev) == scores_of(tmp_path / "fold-3", "dev")


def test_japanese_trains_and_tags_from_raw_text(train, tmp_path, capsys):
    pytest.importorskip("fugashi")
    names, cities = ["田中", "鈴木", "佐藤", "山田", "高橋", "中村"], ["東京", "大阪", "京都", "札幌", "福岡"]
    labels = {"entities": [[0, 2, "PER"], [3, 5, "LOC"]], "relations": [{"head": 0, "tail": 1, "label": "IN"}]}
    rows = [{"text": f"{name}は{city}に住んでいます。", **labels} for name in names for city in cities]
    (corpus := tmp_path / "ja.jsonl").write_text("\n".join(map(json.dumps, rows)))
    train(f"ja:mlp+relations={corpus}", tmp_path / "run", "--trainer.max_epochs=1")
    doc = ner_mtl.load(tmp_path / "run/model")("田中は大阪に住んでいます。山田は東京に住んでいます。")
    assert [(head.text, tail.text) for head, tail, *_ in doc.relations] == [("田中", "大阪"), ("山田", "東京")]

    (text := tmp_path / "text.txt").write_text(rows[0]["text"], encoding="utf-8")
    main(["tag", f"--model={tmp_path / 'run/model'}", str(text), "-o", str(tmp_path / "tagged.conll")])
    main(["convert", str(corpus), str(tmp_path / "converted.conll")])
    for name in ("tagged", "converted"):
        assert "住ん\tO" in Path(tmp_path, f"{name}.conll").read_text(encoding="utf-8").splitlines()


def test_a_frozen_transformer_reads_each_passage_once_under_a_trained_lstm(train, corpus, tiny_bert, tmp_path):
    class Counting(Callback):
        passages = 0

        def on_train_start(self, _, module):
            module.network.encoder.transformer.register_forward_hook(self.count)

        def count(self, _, __, output):
            self.passages += len(output.last_hidden_state)

    frozen = f"--encoder={tiny_bert}", "--transformer={frozen: true, layers: 1, lstm_size: 16, context: 0}"
    with pytest.raises(NerMtlError, match="swap_mentions 0"):
        train(f"people={corpus}", tmp_path, *frozen)
    train(
        f"people:nested+relations={corpus}", tmp_path, *frozen, "--data.swap_mentions=0", callbacks=[seen := Counting()]
    )
    assert 150 < seen.passages <= 180
    assert scores_of(tmp_path)["relations"]["gold_entities"]["f1"] > 80
    assert scores_of(tmp_path)["score"] > 50
    assert load_network(tmp_path / "model").encoder.transformer.config.num_hidden_layers == 1
    assert_tagger_agrees(tmp_path, corpus)
