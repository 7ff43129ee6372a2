import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import torch
from lightning.pytorch import Callback

import ner_mtl
from ner_mtl import evaluate
from ner_mtl.cli.main import main as run_command
from ner_mtl.data.tasks import load_tasks
from ner_mtl.train import main
from ner_mtl.training.config import resolve_options
from ner_mtl.training.export import load_network
from ner_mtl.training.run import Training

PAPER = Path(__file__).parents[2] / "configs/paper.yaml"


def training_of(**options):
    config = resolve_options({"vectors": "none"}, options)
    return Training(config.options, config.entries())


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text(encoding="utf-8"))


def weights(folder):
    return load_network(folder / "model").state_dict()


def write_corpus(path, *extra):
    drugs = ["аспирин", "ибупрофен", "анальгин", "инсулин", "морфин", "кодеин", "пенициллин", "дибазол", "кофеин"]
    openings = ["Врач назначил", "Больной принял", "В аптеке кончился", "Сестра ввела"]
    records = [
        {
            "text": f"{opening} {drug}.",
            "entities": [{"start": len(opening) + 1, "end": len(f"{opening} {drug}"), "label": "DRUG"}],
        }
        for opening in openings
        for drug in drugs
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in [*records, *extra]))
    return path


def test_a_run_learns_and_leaves_its_files(sample_run):
    assert all(scores["test"]["score"] > 30 for scores in metrics(sample_run)["tasks"].values())
    assert (sample_run / "checkpoints/last.ckpt").is_file()
    assert "dev/sample_news/score" in next(sample_run.glob("csv/*/metrics.csv")).read_text()
    assert list(sample_run.glob("tensorboard/*/events.*"))


def test_the_saved_model_has_the_reported_scores(sample_run):
    tagger = ner_mtl.load(sample_run / "model", precision="fp32")
    for corpus in load_tasks("sample_news,sample_business,sample_pos"):
        for split in ("dev", "test"):
            assert evaluate(tagger, corpus, split).scores() == metrics(sample_run)["tasks"][corpus.name][split]


def test_the_saved_config_reproduces_the_run_and_another_seed_does_not(sample_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["--config", str(sample_run / "config.yaml")])
    main(["--config", str(sample_run / "config.yaml"), "--seed_everything", "2"])
    torch.testing.assert_close(weights(Path("runs/1")), weights(sample_run), rtol=0, atol=0)
    assert metrics(Path("runs/2"))["tasks"] != metrics(sample_run)["tasks"]


def test_a_run_resumes_to_the_same_weights_after_a_kill_and_a_full_disk(
    sample_run, quick_options, tmp_path, kill_when, full_disk
):
    checkpoint = tmp_path / "checkpoints/last.ckpt"
    kill_when(["-m", "ner_mtl.train", *quick_options, f"--output={tmp_path}"], checkpoint.exists)
    saved = checkpoint.read_bytes()
    with pytest.raises(SystemExit, match="Make room"), full_disk(len(saved) // 2):
        main([f"--output={tmp_path}", "--resume"])
    assert checkpoint.read_bytes() == saved
    assert not (tmp_path / "metrics.json").exists()
    with pytest.raises(SystemExit, match=r"bilstm\.hidden_size 32"):
        main([f"--output={tmp_path}", "--resume", "--bilstm.hidden_size=8"])
    main([f"--output={tmp_path}", "--resume"])
    torch.testing.assert_close(weights(tmp_path), weights(sample_run), rtol=0, atol=0)
    assert metrics(tmp_path)["training_tokens"] == metrics(sample_run)["training_tokens"]


def test_resuming_refuses_changed_data(quick_options, tmp_path):
    options = [*quick_options, f"--tasks=mine={write_corpus(tmp_path / 'mine.jsonl')}", f"--output={tmp_path / 'run'}"]
    main(options)
    (tmp_path / "run/metrics.json").unlink()
    write_corpus(tmp_path / "mine.jsonl", *({"text": f"Палата {n} пуста.", "entities": []} for n in range(5)))
    with pytest.raises(SystemExit, match="has changed"):
        main([*options, "--resume"])


def test_resuming_refuses_another_starting_model(sample_run, quick_options, tmp_path):
    (start := tmp_path / "start").symlink_to(sample_run / "model")
    options = [*quick_options, "--trainer.max_epochs=1", f"--init={start}", f"--output={tmp_path / 'run'}"]
    main(options)
    (tmp_path / "run/metrics.json").unlink()
    main([*quick_options, "--trainer.max_epochs=1", "--bilstm.hidden_size=8", f"--output={tmp_path / 'other'}"])
    start.unlink()
    start.symlink_to(tmp_path / "other/model")
    with pytest.raises(SystemExit, match="started from has changed"):
        main([*options, "--resume"])


def test_an_earlier_run_is_never_overwritten(sample_run, quick_options):
    before = {path: path.stat().st_mtime_ns for path in sample_run.rglob("*")}
    with pytest.raises(SystemExit, match="earlier run"):
        main([*quick_options, f"--output={sample_run}"])
    with pytest.raises(SystemExit, match="not empty"):
        main([*quick_options, f"--output={sample_run / 'model'}", "--resume"])
    main([f"--output={sample_run}", "--resume"])
    assert {path: path.stat().st_mtime_ns for path in sample_run.rglob("*")} == before


def test_training_stops_early_and_keeps_the_best_epoch(quick, tmp_path):
    class Spoil(Callback):
        def on_train_epoch_start(self, trainer, module):
            if trainer.current_epoch == 2:
                module.network.heads["sample_news"].emissions.bias.data[0] = 100

    options = quick | {"optimizer.average": False, "patience": 2, "trainer.max_epochs": 9}
    result = ner_mtl.fit(options=options, output=tmp_path, target="sample_news", callbacks=[Spoil()]).metrics
    assert (result["best_epoch"], result["epochs"]) == (2, 4)
    kept = evaluate(ner_mtl.load(tmp_path / "model", precision="fp32"), *load_tasks("sample_news"), "dev").scores()
    assert kept["score"] == pytest.approx(result["dev_score"]) and kept["score"] > 0
    (tmp_path / "metrics.json").unlink()  # as if killed while saving the model
    assert ner_mtl.fit(output=tmp_path, resume=True).metrics["training_tokens"] == result["training_tokens"]


def test_the_model_is_a_moving_average_that_leaves_training_alone(quick, tmp_path):
    class Watch(Callback):
        def __init__(self):
            self.steps = []

        def on_train_batch_end(self, trainer, module, *_):
            self.steps.append(module.network.head_list[0].emissions.bias.detach().clone())

    averaged, plain = Watch(), Watch()
    best = ner_mtl.fit(options=quick, output=tmp_path, callbacks=averaged).metrics["best_epoch"]
    ner_mtl.fit(options=quick | {"optimizer.average": False}, output=tmp_path / "plain", callbacks=plain, export=False)
    torch.testing.assert_close(averaged.steps, plain.steps, rtol=0, atol=0)
    expected = plain.steps[0]
    for step, bias in enumerate(plain.steps[: best * len(plain.steps) // 4], 1):
        expected = expected + (bias - expected) * 9 / (9 + step)
    torch.testing.assert_close(weights(tmp_path)["head_list.0.emissions.bias"], expected)


def test_a_partial_last_epoch_is_validated(quick_options, tmp_path):
    main([*quick_options, f"--output={tmp_path}", "--trainer.max_steps=20"])
    assert metrics(tmp_path)["best_epoch"] == 1 and metrics(tmp_path)["dev_score"] > 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_is_not_a_success(quick, tmp_path, number):
    class Send(Callback):
        def on_train_batch_start(self, *_):
            signal.raise_signal(number)

    handler = signal.getsignal(number)
    with pytest.raises(KeyboardInterrupt):
        ner_mtl.fit(options=quick, output=tmp_path, callbacks=[Send()])
    assert signal.getsignal(number) == handler
    assert not list(tmp_path.iterdir())


def test_a_dev_set_without_entities_is_refused(quick_options, tmp_path):
    write_corpus(tmp_path / "train.jsonl")
    (tmp_path / "dev.jsonl").write_text('{"text": "Nothing here.", "entities": []}')
    with pytest.raises(SystemExit, match="no dev document has a labelled span"):
        main([*quick_options, f"--tasks=mine={tmp_path}"])


def test_init_does_not_score_on_text_that_the_model_has_trained_on(sample_run, tmp_path):
    (news,) = load_tasks("sample_news")
    seen = [{"text": document.text, "entities": []} for document in news.train]
    (mine,) = training_of(
        init=sample_run / "model", tasks=f"mine={write_corpus(tmp_path / 'mine.jsonl', *seen)}"
    ).corpora
    assert all(document.spans for document in [*mine.dev, *mine.test])
    assert not all(document.spans for document in mine.train)


@pytest.mark.parametrize("frozen", [True, False])
def test_init_adds_a_task_and_shows_the_old_scores(sample_run, tmp_path, capsys, frozen):
    options = [f"--init={sample_run / 'model'}", f"--tasks=items={write_corpus(tmp_path / 'drugs.jsonl')}"]
    options += [f"--output={tmp_path / 'run'}", "--trainer.max_epochs=2", "--optimizer.learning_rate=0.03"]
    main(options if frozen else [*options, "--freeze_encoder=false"])
    tasks = metrics(tmp_path / "run")["tasks"]
    assert tasks.pop("items")["dev"]["score"] > 50
    for task, original in metrics(sample_run)["tasks"].items():
        assert tasks[task].pop("before") == original
        assert (tasks[task] == original) == frozen
    assert capsys.readouterr().out.count(" before, ") == 4  # two sets have too few spans
    assert len(ner_mtl.load(tmp_path / "run/model").tasks) == 4


def test_init_finds_old_corpora_beside_the_model_or_says_how_to_give_them(quick_options, tmp_path, capsys):
    spec = f"mine={write_corpus(tmp_path / 'drugs.jsonl')}"
    main([*quick_options, f"--tasks={spec}", f"--output={tmp_path / 'run'}", "--trainer.max_epochs=1"])
    run_command(["evaluate", f"--model={tmp_path / 'run/model'}"])
    assert "mine, test, " in capsys.readouterr().out
    copy = shutil.copytree(tmp_path / "run/model", tmp_path / "copy")

    def scored(**options):
        return [corpus.name for corpus in training_of(tasks="sample_news", **options).old.idle]

    assert scored(init=tmp_path / "run/model") == scored(init=copy, old_tasks=spec) == ["mine"]
    assert scored(init=copy) == []
    (tmp_path / "drugs.jsonl").write_text((tmp_path / "drugs.jsonl").read_text().replace("DRUG", "CURE"))
    with pytest.raises(SystemExit, match="another name"):
        main([f"--init={copy}", f"--tasks={spec}", "--corrections=false"])


def test_the_paper_config_is_the_papers_model(tmp_path):
    rates = {}

    class Watch(Callback):
        def on_train_batch_end(self, trainer, module, outputs, batch, index):
            rates.setdefault(batch.task, set()).update(group["lr"] for group in trainer.optimizers[0].param_groups)

    options = {"target": "sample_pos", "vectors": "none", "data.batch_tokens": 50, "trainer.max_epochs": 1}
    ner_mtl.fit("sample_news,sample_pos", config=PAPER, options=options, output=tmp_path, callbacks=[Watch()])
    assert rates == {"sample_news": {0.002}, "sample_pos": {0.003}}
    encoder = load_network(tmp_path / "model").encoder
    shapes = [tuple(convolution.weight.shape) for convolution in encoder.words.characters.convolutions]
    assert shapes == [(13, 35, 3), (13, 35, 4), (12, 35, 5), (12, 35, 7)]
    assert (encoder.rightward[0].input_size, encoder.output_size, encoder.dropout.rate) == (50, 200, 0.7)


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_a_transformer_trains_at_its_own_rate_and_tags(tiny_bert, tmp_path, precision):
    rates = []

    class Watch(Callback):
        def on_train_batch_end(self, trainer, module, *_):
            rates.append({group["pretrained"]: group["lr"] for group in trainer.optimizers[0].param_groups})

    options = {
        "trainer": {"max_epochs": 2, "precision": precision},
        "optimizer": {"warmup": 0.2, "learning_rate": 0.006, "transformer_learning_rate": 0.003},
        "data.batch_tokens": 100,
        "threads": 1,
    }
    tasks = "sample_news,sample_pos"
    result = ner_mtl.fit(tasks, encoder=tiny_bert, options=options, output=tmp_path, callbacks=[Watch()]).metrics
    own = [rate[True] for rate in rates]
    assert [2 * rate for rate in own] == pytest.approx([rate[False] for rate in rates])
    peak = own.index(max(own))
    assert (peak / len(own), max(own)) == pytest.approx((0.2, 0.003), rel=0.05)
    assert own[:peak] == sorted(own[:peak]) and own[peak:] == sorted(own[peak:], reverse=True)
    tagged = evaluate(ner_mtl.load(tmp_path / "model"), *load_tasks("sample_pos")).scores()["score"]
    assert tagged > 35
    assert tagged == pytest.approx(result["tasks"]["sample_pos"]["test"]["score"], abs=0 if "32" in precision else 5)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--tasks=", "say what to train on"),
        ("--tasks=gareev", "--tasks persons1000"),
        ("--target=factru", "not among the tasks"),
        ("--data.smoothing=1.5", "data.smoothing must be from 0"),
        ("--bilstm.hidden_size=many", "hidden_size"),
        ("--nonsense=1", "nonsense"),
        ("--config=missing.yaml", "missing.yaml"),
        ("--vectors=missing.bin", "no such file"),
        ("--encoder=./missing", "cannot open the encoder"),
        ("--init=missing", "missing"),
        ("--trainer.accelerator=abacus", "abacus"),
        ("--trainer.max_epochs=0", "max_epochs"),
        ("--trainer.max_epochs=-1", "max_epochs"),
        ("--trainer.check_val_every_n_epoch=3", "must divide"),
        ("--trainer.precision=bf16-true", "bf16-mixed"),
        ("--seed_everything=-1", "must be from 0"),
        ("--trainer.limit_val_batches=0", "dev"),
        ("--trainer.strategy=ddp_spawn", "use ddp from a script"),
        ("--trainer.use_distributed_sampler=true", "does not apply"),
        ("--trainer.default_root_dir=logs", "go to --output"),
        ("--transformer.dropout=0.1", "--transformer.dropout does not apply, as the encoder is a bilstm"),
        ("--optimizer.transformer_learning_rate=0.1", "does not apply"),
        ("--optimizer.target_learning_rate=0.1", "no --target"),
        ("--heads.reach=3", "no task has a head that takes it"),
        ("--field=body", "given by path, and there is none"),
    ],
)
def test_a_bad_option_gets_a_message_and_leaves_no_folder(quick_options, tmp_path, monkeypatch, option, message):
    monkeypatch.setenv("NER_MTL_CACHE", str(tmp_path))
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    with pytest.raises(SystemExit, match=message):
        main([*quick_options, f"--output={tmp_path / 'run'}", option])
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif("NER_MTL_DATA" not in os.environ, reason="needs the real corpora")
def test_the_default_model_learns_real_corpora(tmp_path):
    main(["--tasks=factru,pos", "--trainer.max_epochs=7", "--test=false", f"--output={tmp_path}"])
    tasks = metrics(tmp_path)["tasks"]
    assert tasks["factru"]["dev"]["score"] > 65 and tasks["pos"]["dev"]["score"] > 88


def test_a_mapping_whose_items_are_commented_out_is_empty(tmp_path):
    (config := tmp_path / "config.yaml").write_text("tasks: sample_news\ndata:\n  weights:\n    # sample_news: 2\n")
    assert resolve_options(config).options.data.weights == {}
