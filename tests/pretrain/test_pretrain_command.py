import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_pre_hook
from transformers import AutoModelForMaskedLM, AutoTokenizer

import ner_mtl
from ner_mtl import train
from ner_mtl._internal.locks import owning
from ner_mtl.cli.main import main
from ner_mtl.data.tasks import load_tasks
from ner_mtl.recipes.pretrain.words import read_words

FINISHED = ["config.yaml", "metrics.json", "model", "stages.json"]


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def weights(folder):
    return load_file(folder / "model" / "model.safetensors")


@pytest.fixture
def at_step():
    """`at_step(n, action)` acts as the optimiser takes its n-th step from now. It returns the steps taken."""
    with ExitStack() as stack:

        def watch(number, action=lambda: signal.raise_signal(signal.SIGTERM)):
            steps = []

            def count(*_):
                steps.append(None)
                if len(steps) == number:
                    action()

            stack.enter_context(register_optimizer_step_pre_hook(count))
            return steps

        yield watch


def test_a_model_without_a_head_is_adapted_and_then_fine_tuned(run_pretrain, tiny_distilbert, tmp_path, capsys):
    folder = run_pretrain(f"--model={tiny_distilbert}", "--epochs=6")
    before, after = metrics(folder)["perplexity"]["texts"].values()
    assert after < before
    assert f"{before:.2f} before, {after:.2f} after" in capsys.readouterr().out
    assert sorted(entry.name for entry in folder.glob("[!.]*")) == FINISHED

    again = run_pretrain(f"--model={folder / 'model'}", "--epochs=0", name="again")
    assert metrics(again)["perplexity"]["texts"]["before"] == pytest.approx(after)
    options = "--tasks=sample_news --trainer.max_steps=2 --trainer.accelerator=cpu --test=false"
    train.main([*options.split(), f"--encoder={folder / 'model'}", f"--output={tmp_path / 'tuned'}"])
    assert (tmp_path / "tuned" / "model" / "model.json").exists()


def test_texts_in_memory_and_in_any_kind_of_file_give_one_model(run_pretrain, domain_file, tmp_path):
    texts, expected = domain_file.read_text("utf-8").splitlines(), weights(run_pretrain("--max-steps=2"))
    (paragraphs := tmp_path / "paragraphs.txt").write_text("\n\n".join(texts), "cp1251")
    (table := tmp_path / "table.csv").write_text(
        "".join(f"{a};{b}\n" for a, b in [("a", "b"), *zip(texts[::2], texts[1::2], strict=True)]), "utf-8"
    )
    for number, flags in enumerate(
        [(paragraphs, "--from=paragraphs", "--encoding=cp1251"), (table, "--field=a", "--field=b")]
    ):
        folder = run_pretrain("--max-steps=2", "--texts", *flags, name=str(number))
        torch.testing.assert_close(weights(folder), expected, rtol=0, atol=0)

    plan, output = tmp_path / "run" / "config.yaml", tmp_path / "memory"
    with ThreadPoolExecutor(1) as pool:  # as in a server, where signals cannot be caught
        result = pool.submit(ner_mtl.pretrain, plan, texts=iter(texts), output=output).result()
    torch.testing.assert_close(weights(output), expected, rtol=0, atol=0)
    assert result.model == output / "model" and str(result).startswith("Held-out perplexity on domain text")
    assert ner_mtl.pretrain(texts=texts, output=output, resume=True) == result
    with pytest.raises(ner_mtl.NerMtlError, match="give a file as Path"):
        ner_mtl.pretrain(plan, texts=["domain.txt"], output=tmp_path / "other")
    with owning(output), pytest.raises(ner_mtl.NerMtlError, match="another run"):
        ner_mtl.pretrain(output=output, resume=True)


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
def test_a_stopped_run_resumes_to_the_same_weights(run_pretrain, general_file, tmp_path, at_step, stage):
    flags = "--general", general_file, "--strategy=pipeline"
    whole = run_pretrain(*flags, name="whole")
    first_steps = metrics(whole / "general")["steps"]
    calls = at_step(3 if stage == "general" else first_steps + 3)
    with pytest.raises(SystemExit, match="130"):
        run_pretrain(*flags)
    with pytest.raises(SystemExit, match="holds an earlier run"):
        run_pretrain(*flags)
    with pytest.raises(SystemExit, match="began with --epochs 2"):
        run_pretrain(*flags, "--epochs=3", "--resume")
    main(["pretrain", f"--output={tmp_path / 'run'}", "--resume"])
    assert len(calls) == first_steps + metrics(whole)["steps"]
    torch.testing.assert_close(weights(tmp_path / "run"), weights(whole), rtol=0, atol=0)


def test_a_full_disk_and_a_kill_do_not_change_the_weights(run_pretrain, tmp_path, full_disk, at_step, capsys):
    flags = "--checkpoint-minutes=0", "--resume"
    for size in 1_000, 20_000:  # fails in the words, and then in a checkpoint
        with pytest.raises(SystemExit, match="Make room"), full_disk(size):
            run_pretrain(*flags)
    at_step(3, lambda: shutil.copytree(tmp_path / "run", tmp_path / "killed"))  # nothing is cleaned up after a kill
    after_full_disk = run_pretrain(*flags)
    whole = weights(run_pretrain(name="whole"))
    for folder in after_full_disk, run_pretrain(*flags, name="killed"):
        torch.testing.assert_close(weights(folder), whole, rtol=0, atol=0)
        assert sorted(entry.name for entry in folder.iterdir()) == FINISHED


def test_changed_text_is_not_resumed(run_pretrain, domain_file, tmp_path, at_step):
    (own := tmp_path / "own.txt").write_bytes(domain_file.read_bytes())
    at_step(2)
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
