import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForMaskedLM, AutoTokenizer

from ner_mtl import train
from ner_mtl.cli.main import main
from ner_mtl.data.tasks import load_tasks
from ner_mtl.recipes.pretrain.loop import Stage
from ner_mtl.recipes.pretrain.words import read_words


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def weights(folder):
    return load_file(folder / "model" / "model.safetensors")


def stop_at(monkeypatch, call):
    calls, step = [], Stage._step

    def stopping(*arguments):
        calls.append(None)
        if len(calls) == call:
            signal.raise_signal(signal.SIGTERM)
        return step(*arguments)

    monkeypatch.setattr(Stage, "_step", stopping)
    return calls


def test_a_model_without_a_head_is_adapted_and_then_fine_tuned(run_pretrain, tiny_distilbert, tmp_path, capsys):
    folder = run_pretrain(f"--model={tiny_distilbert}", "--epochs=6")
    before, after = metrics(folder)["perplexity"]["texts"].values()
    assert after < before
    assert f"{before:.2f} before, {after:.2f} after" in capsys.readouterr().out
    assert sorted(entry.name for entry in folder.glob("[!.]*")) == ["config.yaml", "metrics.json", "model"]

    again = run_pretrain(f"--model={folder / 'model'}", "--epochs=0", name="again")
    assert metrics(again)["perplexity"]["texts"]["before"] == pytest.approx(after)
    options = "--tasks=sample_news --trainer.max_steps=2 --trainer.accelerator=cpu --test=false"
    train.main([*options.split(), f"--encoder={folder / 'model'}", f"--output={tmp_path / 'tuned'}"])
    assert (tmp_path / "tuned" / "model" / "model.json").exists()


def test_each_strategy_trains_on_its_own_text(run_pretrain, general_file, tmp_path):
    shared = "--general", general_file, "--vocabulary=mix", f"--cache={tmp_path / 'cache'}"
    runs = {name: run_pretrain(*shared, f"--strategy={name}", name=name) for name in ("general", "trans", "mix")}
    general, trans, mix = map(metrics, runs.values())
    assert mix["tokens"] == general["tokens"] + trans["tokens"]
    assert general["perplexity"]["general"]["after"] < trans["perplexity"]["general"]["after"]
    assert general["perplexity"]["texts"]["after"] > trans["perplexity"]["texts"]["after"]

    pipeline = run_pretrain(*shared, "--strategy=pipeline", name="pipeline")
    torch.testing.assert_close(weights(pipeline / "general"), weights(runs["general"]), rtol=0, atol=0)
    assert metrics(pipeline)["tokens"] == trans["tokens"]
    start = metrics(pipeline)["perplexity"]["texts"]["before"]
    assert start == pytest.approx(general["perplexity"]["texts"]["after"])
    model = AutoModelForMaskedLM.from_pretrained(pipeline / "model")
    assert model.config.vocab_size == len(AutoTokenizer.from_pretrained(pipeline / "model"))


@pytest.mark.parametrize("stage", ["general", "domain"])
def test_a_stopped_run_resumes_to_the_same_weights(run_pretrain, general_file, tmp_path, monkeypatch, stage):
    flags = "--general", general_file, "--strategy=pipeline"
    whole = run_pretrain(*flags, name="whole")
    first_steps = metrics(whole / "general")["steps"]
    calls = stop_at(monkeypatch, 3 if stage == "general" else first_steps + 3)
    with pytest.raises(SystemExit, match="130"):
        run_pretrain(*flags)
    with pytest.raises(SystemExit, match="holds an earlier run"):
        run_pretrain(*flags)
    with pytest.raises(SystemExit, match="began with --epochs 2"):
        run_pretrain(*flags, "--epochs=3", "--resume")
    main(["pretrain", f"--output={tmp_path / 'run'}", "--resume"])
    assert len(calls) == first_steps + metrics(whole)["steps"]
    torch.testing.assert_close(weights(tmp_path / "run"), weights(whole), rtol=0, atol=0)


def test_a_full_disk_and_a_kill_do_not_change_the_weights(run_pretrain, tmp_path, full_disk, monkeypatch, capsys):
    flags, step = ("--checkpoint-minutes=0", "--resume"), Stage._step
    for size in 1_000, 20_000:  # fails in the words, and then in a checkpoint
        with pytest.raises(SystemExit, match="Make room"), full_disk(size):
            run_pretrain(*flags)

    def killed_at_third(stage, module, number, batches):
        if number == 2:  # nothing is cleaned up after a kill
            shutil.copytree(tmp_path / "run", tmp_path / "killed")
        return step(stage, module, number, batches)

    with monkeypatch.context() as patch:
        patch.setattr(Stage, "_step", killed_at_third)
        after_full_disk = run_pretrain(*flags)
    whole = weights(run_pretrain(name="whole"))
    for folder in after_full_disk, run_pretrain(*flags, name="killed"):
        torch.testing.assert_close(weights(folder), whole, rtol=0, atol=0)
        assert sorted(entry.name for entry in folder.iterdir()) == [
            ".texts.sha256",
            "config.yaml",
            "metrics.json",
            "model",
        ]


def test_changed_text_is_not_resumed(run_pretrain, domain_file, tmp_path, monkeypatch):
    (own := tmp_path / "own.txt").write_bytes(domain_file.read_bytes())
    stop_at(monkeypatch, 2)
    with pytest.raises(SystemExit, match="130"):
        run_pretrain("--texts", own)
    own.write_bytes(domain_file.read_bytes()[:-1] + " Сплав.\n".encode() * 9)
    with pytest.raises(SystemExit, match="the text has changed"):
        run_pretrain("--texts", own, "--resume")


def test_two_processes_train_as_one_that_accumulates(run_pretrain, small_flags, general_file, tmp_path):
    flags = ["--general", str(general_file), "--strategy=pipeline", "--epochs=1"]
    command = [sys.executable, "-m", "ner_mtl", "pretrain", *small_flags, *flags, "--devices=2", "--output=two"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=600, env=os.environ | {"OMP_NUM_THREADS": "1"})
    one = run_pretrain(*flags, "--accumulate=2")
    assert metrics(tmp_path / "two")["tokens"] == metrics(one)["tokens"]
    torch.testing.assert_close(weights(tmp_path / "two"), weights(one), rtol=0, atol=1e-4)


@pytest.mark.parametrize("flags", [[], ["--exclude-train"]])
def test_no_held_out_text_trains_or_enters_the_vocabulary(run_pretrain, domain_file, tmp_path, flags):
    (corpus,) = load_tasks("sample_news")
    lines = domain_file.read_text("utf-8").splitlines()
    texts = [*lines, *map(str.upper, lines), *(f"{each.text} ???" for each in (*corpus.dev, *corpus.test))]
    texts += [document.text for document in corpus.train]
    (path := tmp_path / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    flags = [*flags, "--exclude-tasks=sample_news", "--vocabulary-size=500", "--epochs=0", f"--cache={tmp_path}"]
    folder = run_pretrain("--texts", path, *flags)
    assert "?" not in AutoTokenizer.from_pretrained(folder / "model").get_vocab()
    (words,) = tmp_path.glob("words-*")
    trained, held_out = ([str(text).lower() for text in read_words(words, part)] for part in ("train", "held_out"))
    assert held_out and not set(trained) & set(held_out)
    assert (len(trained) > 2 * len(lines)) == ("--exclude-train" not in flags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--strategy=mix", "needs --general"),
        ("--vocabulary=keep", "no vocabulary to keep"),
        ("--mask-rate=0", "--mask-rate must be"),
        ("--epochs=many", "epochs"),
        ("--exclude-train", "needs the tasks"),
        ("--texts -", "not a pipe"),
        ("--texts missing.txt", "no such file"),
        ("--format=whole", "too few different texts"),
        ("--vocabulary-size=32", "different characters"),
        ("--accelerator=abacus", "bad --accelerator"),
    ],
)
def test_mistakes_get_a_message_and_do_not_spoil_the_folder(run_pretrain, flags, message):
    with pytest.raises(SystemExit, match=message):
        run_pretrain(*flags.split())
    assert metrics(run_pretrain("--epochs=0"))["steps"] == 0


def test_a_local_start_looks_at_the_pieces_on_each_side(run_pretrain):
    folder = run_pretrain("--local-start", "--hidden-size=64", "--epochs=0")
    model = AutoModelForMaskedLM.from_pretrained(folder / "model", attn_implementation="eager")
    attention = model(torch.arange(5, 65)[None], output_attentions=True).attentions[0][0]
    before, after = (attention.diagonal(shift, 1, 2).mean(1) for shift in (-1, 1))
    assert after[0] > 2 * max(before[0], 1 / 60) and before[1] > 2 * max(after[1], 1 / 60)
