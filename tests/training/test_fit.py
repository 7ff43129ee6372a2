"""Training as a library call: its inputs, its folder, and the options that it records."""

import json
import logging
import os
import random
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from lightning.pytorch import Callback
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger

import ner_mtl
from ner_mtl import Document, NerMtlError, Span
from ner_mtl.train import main

PAPER = Path(__file__).parents[2] / "configs/paper.yaml"
DRUGS = "аспирин", "ибупрофен", "анальгин", "инсулин", "морфин", "кодеин", "пенициллин", "дибазол", "кофеин"


def prescriptions(*openings):
    return [
        Document(id=opening + drug, text=text, spans=(Span(len(opening) + 1, len(text) - 1, "DRUG"),))
        for opening in openings
        for drug in DRUGS
        if (text := f"{opening} {drug}.")
    ]


class Crash(Callback):
    def __init__(self, epoch):
        self.epoch = epoch

    def on_train_epoch_start(self, trainer, module):
        if trainer.current_epoch == self.epoch:
            raise MemoryError


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NER_MTL_DATA", raising=False)


@pytest.fixture
def tiny(quick):
    return quick | {"tasks": "sample_news", "trainer.max_epochs": 2, "data.min_epoch_batches": 2}


def recorded(folder):
    return yaml.safe_load(Path(folder, "config.yaml").read_text(encoding="utf-8"))


def process_state():
    return [
        random.getstate(),
        np.random.get_state()[1].tolist(),
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
        torch.are_deterministic_algorithms_enabled(),
        sys.float_info.min / 2,
        {name: value for name, value in os.environ.items() if name.startswith("PL_")},
        logging.getLogger("lightning.pytorch").level,
        warnings.filters[:],
    ]


def test_documents_in_memory_train_twice_alike_and_leave_the_process_alone(quick, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["kernel", "--nonsense"])
    train, dev, test = prescriptions("Врач назначил", "Больной принял"), prescriptions("Дали"), prescriptions("Купил")
    options = quick | {"trainer": {"max_epochs": 2, "deterministic": True}, "threads": 3, "data.weights.mine": 9}
    before = process_state()
    first, second = (
        ner_mtl.fit({"mine": {"train": iter(train), "dev": dev, "test": test}, "news": "sample_news"}, options=options)
        for _ in range(2)
    )
    assert process_state() == before and not capsys.readouterr().out
    assert (first.folder, second.folder) == (Path("runs/1"), Path("runs/2"))
    assert first.metrics == json.loads((first.folder / "metrics.json").read_text(encoding="utf-8"))
    assert first.metrics["tasks"] == second.metrics["tasks"] and first.metrics["epochs"] == 2
    assert [(entity.text, entity.label) for entity in first.tagger("Врач назначил морфин.").entities] == [
        ("морфин", "DRUG")
    ]
    assert str(first).startswith("mine, exact F1: dev ")
    with pytest.raises(NerMtlError, match="given as documents in Python"):
        ner_mtl.fit(config=first.folder / "config.yaml")


def test_users_callbacks_and_loggers_join_ours(tiny):
    run = ner_mtl.fit(options=tiny, callbacks=[ModelCheckpoint("mine")], logger=CSVLogger("mine"), export=False)
    assert list(Path("mine").glob("*.ckpt")) and (run.folder / "checkpoints/last.ckpt").exists()
    assert "dev/score" in next(Path("mine").rglob("metrics.csv")).read_text() and (run.folder / "csv").exists()
    assert not (ner_mtl.fit(options=tiny, logger=False, export=False).folder / "csv").exists()


def test_corpus_flags_are_defaults_for_the_tasks_given_by_path(tiny):
    documents = prescriptions("Врач назначил", "Больной принял", "Сестра ввела")
    records = [{"note": one.text, "title": "-", "marks": [list(one.spans[0][:3])]} for one in documents]
    Path("a.jsonl").write_text("\n".join(json.dumps(one, ensure_ascii=False) for one in records), "cp1251")
    flags = [f"--{key}={value}" for key, value in tiny.items()]
    flags += ["--encoding=cp1251", "--field=note", "--spans=marks", "--labels=DRUG=MED", "--output=run"]
    main([*flags, "--tasks=a=a.jsonl,b:labels=[DRUG=CURE]=a.jsonl,sample_news"])
    tasks = json.loads(Path("run/model/model.json").read_text(encoding="utf-8"))["tasks"]
    assert [task["labels"] for task in tasks] == [["MED"], ["CURE"], ["LOC", "ORG", "PER"]]
    assert recorded("run")["encoding"] == "cp1251"


def test_a_missing_corpus_on_request_is_left_out_aloud_and_stays_out_on_resume(tiny, caplog):
    options = tiny | {"tasks": "gareev,sample_pos,sample_news", "data.weights": {"gareev": 2}}
    with pytest.raises(MemoryError):
        ner_mtl.fit(options=options, config=PAPER, output="run", callbacks=[Crash(1)])
    assert "gareev was left out" in caplog.text
    assert recorded("run")["tasks"] == "sample_pos,sample_news"
    with caplog.at_level(logging.INFO, "ner_mtl"):
        run = ner_mtl.fit(options=options, config=PAPER, output="run", resume=True)
    assert "gareev was left out" in caplog.messages[-1] and "To get it" in caplog.messages[-1]
    assert list(run.metrics["tasks"]) == ["sample_pos", "sample_news"]
    assert "To get it" in run.metrics["left_out"]["gareev"]
    assert {entity.label for entity in run.tagger("Иван живёт в Москве.").entities} <= {"PER", "LOC", "ORG"}


@pytest.mark.parametrize("more", [{"target": "gareev"}, {"tasks": "gareev"}, {"skip_missing": False}])
def test_a_missing_corpus_that_the_run_needs_stops_it(more):
    with pytest.raises(NerMtlError, match="send it on request"):
        ner_mtl.fit(options={"tasks": "gareev,sample_news"} | more)
    assert not list(Path().iterdir())


def test_a_failed_start_does_not_block_the_next_try(tiny):
    with pytest.raises(MemoryError):
        ner_mtl.fit(options=tiny, output="deep/run", callbacks=[Crash(0)])
    assert not list(Path().iterdir())
    Path("run").mkdir()
    Path("run/config.yaml").write_text("patience: 3")
    with pytest.raises(NerMtlError, match="earlier run"):
        ner_mtl.fit(options=tiny, output="run")
    Path("run/.lock").touch()  # as a run that is killed in its first epoch leaves it
    assert ner_mtl.fit(options=tiny, output="run", export=False).metrics
    with pytest.raises(NerMtlError, match="cannot be used as a folder"):
        ner_mtl.fit(options=tiny, output="run/config.yaml")


# Owns a run's folder until its standard input ends.
OWNER = """
import pathlib, sys
from ner_mtl.run_folder import RunFolder
print(flush=True)
input()
with RunFolder.claim(pathlib.Path(sys.argv[1]) if sys.argv[1] else None) as folder:
    print(folder.path, flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize(("output", "owned"), [("", ["runs/1", "runs/2", "runs/3"]), ("same", ["", "", "same"])])
def test_processes_that_start_together_never_share_a_folder(output, owned):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    processes = [subprocess.Popen([sys.executable, "-c", OWNER, output], text=True, **pipes) for _ in owned]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    taken = sorted(process.stdout.readline().strip() for process in processes)
    errors = [process.communicate()[1] for process in processes]
    assert taken == owned
    assert sum("another run is using same" in error for error in errors) == owned.count("")


@pytest.mark.parametrize("resume", [True, False])
def test_a_live_run_keeps_its_folder(tiny, resume):
    class Intrude(Callback):
        def on_train_epoch_start(self, *_):
            with pytest.raises(NerMtlError, match="another run is using run"):
                ner_mtl.fit(options=tiny, output="run", resume=resume)

    assert ner_mtl.fit(options=tiny, output="run", callbacks=[Intrude()], export=False).metrics["epochs"] == 2
    assert Path("run/config.yaml").exists() and not Path("run/.lock").exists()


def test_init_records_the_models_own_sizes_and_refuses_others(sample_run):
    options = {"tasks": "sample_news", "init": sample_run / "model", "trainer.max_steps": 1}
    for key, value in ("bilstm.hidden_size", 94), ("vectors", "navec"), ("encoder", "rubert"):
        with pytest.raises(NerMtlError, match=f"--{key} does not apply, as the --init model has"):
            ner_mtl.fit(options=options | {key: value})
    run = ner_mtl.fit(options=options | {"bilstm.word_size": 32, "vectors": "none"}, export=False)
    assert recorded(run.folder)["bilstm"] == recorded(sample_run)["bilstm"]
    assert not {"transformer", "heads"} & recorded(run.folder).keys()


def test_a_files_options_are_refused_with_their_line_unless_its_encoder_is_overridden(tiny_bert, caplog):
    Path("a.yaml").write_text(f"tasks: sample_news\nencoder: {tiny_bert}\nbilstm:\n  dropout: 0.5\n")
    with pytest.raises(NerMtlError, match=r"^a\.yaml:4: --bilstm\.dropout does not apply"):
        ner_mtl.fit(config="a.yaml")
    run = ner_mtl.fit("sample_news", config=PAPER, encoder=tiny_bert, options={"trainer.max_steps": 1}, export=False)
    assert "bilstm.dropout" in caplog.text and not {"bilstm", "vectors"} & recorded(run.folder).keys()


def test_a_printed_config_is_accepted_whole_and_its_run_resumes(tiny, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*(f"--{key}={value}" for key, value in tiny.items()), "--transformer.dropout=0.3", "--print_config"])
    Path("all.yaml").write_text(printed := capsys.readouterr().out)
    assert yaml.safe_load(printed)["trainer"]["use_distributed_sampler"] is True
    with pytest.raises(MemoryError):
        ner_mtl.fit(config="all.yaml", output="run", callbacks=[Crash(1)])
    with pytest.raises(NerMtlError, match="began with --patience 10"):
        ner_mtl.fit(options={"patience": 3}, output="run", resume=True)
    main(["--config=all.yaml", "--output=run", "--resume"])
    assert Path("run/metrics.json").exists() and "transformer" not in recorded("run")
