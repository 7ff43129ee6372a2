import csv
import errno
import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
import yaml
from lightning.pytorch import Callback

import ner_mtl
from ner_mtl import train
from ner_mtl._internal.locks import owning
from ner_mtl.cli.main import main
from ner_mtl.data.tasks import load_tasks
from ner_mtl.encoders.bilstm.options import BiLstmConfig


@pytest.fixture
def sweep(tmp_path, quick_options):
    def run(*options, **plan):
        if plan:
            (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
        quick = [*quick_options, "--tasks=sample_news", "--trainer.max_epochs=2", "--data.min_epoch_batches=20"]
        main(["sweep", f"--plan={tmp_path / 'plan.yaml'}", f"--output={tmp_path / 'out'}", *quick, *options])
        return list(csv.DictReader((tmp_path / "out/trials.csv").read_text().splitlines()))

    return run


@pytest.fixture
def short_sweep(tmp_path):
    """A grid whose trials take one step each."""

    def run(space, *callbacks, **arguments):
        options = {"tasks": "sample_news", "vectors": "none", "bilstm.hidden_size": 8, "trainer.max_steps": 1}
        options |= {"trainer.accelerator": "cpu"} | ({"trainer.callbacks": list(callbacks)} if callbacks else {})
        return ner_mtl.sweep(space=space, sampler="grid", options=options, output=tmp_path / "out", **arguments)

    return run


class Stop(Callback):
    def __init__(self, error, trials_before=0):
        self.error, self.left = error, [None] * trials_before

    def __deepcopy__(self, _):
        return self

    def setup(self, *_, **__):
        if not self.left:
            raise self.error
        self.left.pop()


def age_heartbeats(tmp_path):
    with closing(sqlite3.connect(tmp_path / "out/study.db")) as database, database:
        aged = database.execute("UPDATE trial_heartbeats SET heartbeat = '2020-01-01 00:00:00'").rowcount
    assert aged, "a running trial with no heartbeat would be waited for without end"


def test_a_grid_on_two_workers_gives_a_config_that_repeats_the_best_trial(sweep, tmp_path):
    space = {"optimizer.learning_rate": ["1e-5", 0.02], "bilstm.char_kernels": [[3], [2, 3]]}
    trials = sweep("--workers=2", sampler="grid", prune=False, space=space)
    assert len({(trial["optimizer.learning_rate"], trial["bilstm.char_kernels"]) for trial in trials}) == 4
    assert (tmp_path / "out/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert all("test" not in column for column in trials[0])
    train.main([f"--config={tmp_path / 'out/best.yaml'}", f"--output={tmp_path / 'best'}", "--threads=1"])
    metrics = json.loads((tmp_path / "best/metrics.json").read_text())
    assert metrics["dev_score"] == pytest.approx(max(float(trial["dev_score"]) for trial in trials))
    assert "test" in metrics["tasks"]["sample_news"]


def test_tpe_resumes_and_refuses_a_changed_plan(sweep, tmp_path):
    space = {"bilstm.dropout": {"low": 0, "high": 0.5}, "bilstm.hidden_size": {"low": 8, "high": 32, "step": 8}}
    space |= {"data.smoothing": {"low": 0, "high": 1}, "bilstm.char_kernels": [[2], [3], [4], [5]]}
    first = sweep(trials=2, space=space)
    (storage,) = (tmp_path / "out").glob("*.db")
    with sqlite3.connect(storage) as database:  # as a release that lacked this option left it
        forget = "UPDATE study_user_attributes SET value_json = json_remove(value_json, '$.folds')"
        assert database.execute(forget).rowcount == 1
    more = sweep("--trials=3")
    assert len(more) == 3 and more[:2] == first
    assert (first[0]["bilstm.hidden_size"], float(first[0]["bilstm.dropout"])) == ("32", BiLstmConfig().dropout)
    assert (first[0]["data.smoothing"], first[0]["bilstm.char_kernels"]) == ("0.8", "[3]")
    assert all(int(trial["bilstm.hidden_size"]) % 8 == 0 for trial in more)
    with pytest.raises(SystemExit, match="other options"):
        sweep("--data.batch_tokens=100")


def test_hopeless_trials_are_pruned(sweep):
    space = {"optimizer.learning_rate": [0.02, 0.021, 0.022, 1e-6], "seed_everything": [1, 2, 3]}
    trials = sweep(sampler="grid", space=space)
    assert any(trial["state"] == "pruned" and trial["optimizer.learning_rate"] == "1e-06" for trial in trials)


def test_a_failed_trial_says_why_and_the_others_stand(sweep, tmp_path):
    trials = {trial["encoder"]: trial for trial in sweep(sampler="grid", space={"encoder": ["./nowhere", "bilstm"]})}
    assert trials["bilstm"]["state"] == "complete"
    assert "cannot open the encoder" in trials["./nowhere"]["error"]
    assert yaml.safe_load((tmp_path / "out/best.yaml").read_text())["encoder"] == "bilstm"


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), SystemExit("killed"), OSError(errno.ENOSPC, "No space")])
def test_a_stopped_trial_is_run_again(short_sweep, tmp_path, monkeypatch, stop):
    space = {"bilstm.dropout": [0.0, 0.1]}
    with pytest.raises((KeyboardInterrupt, type(stop))):
        short_sweep(space, Stop(stop, trials_before=1))
    with closing(sqlite3.connect(tmp_path / "out/study.db")) as database, database:
        database.execute("DELETE FROM trial_heartbeats")  # as if it was stopped before its first
    monkeypatch.setattr("ner_mtl.recipes.sweep.search.time", SimpleNamespace(sleep=lambda _: age_heartbeats(tmp_path)))
    assert sorted(trial["bilstm.dropout"] for trial in short_sweep(space).records) == [0.0, 0.1]


class Killed(BaseException):
    pass


def test_a_trial_that_always_kills_its_process_is_given_up(short_sweep, tmp_path):
    for _ in range(3):
        with pytest.raises(Killed):
            short_sweep({"patience": [1]}, Stop(Killed()))
        age_heartbeats(tmp_path)
    with pytest.raises(ner_mtl.NerMtlError, match="begun 3 times"):
        short_sweep({"patience": [1]})


def test_a_full_or_damaged_database_is_named(short_sweep, tmp_path, full_disk):
    with pytest.raises(ner_mtl.NerMtlError, match=r"study\.db.*free some space"), full_disk(50_000):
        short_sweep({"patience": [1]})
    assert len(short_sweep({"patience": [1]}).records) == 1
    (tmp_path / "out/study.db").write_text("damaged" * 100)
    with pytest.raises(ner_mtl.NerMtlError, match=r"study\.db.*damaged"):
        short_sweep({"patience": [1]})


def test_documents_in_memory_and_options_that_only_some_trials_use(short_sweep, tiny_bert):
    report = short_sweep({"encoder": ["bilstm", str(tiny_bert)]}, tasks={"mine": load_tasks("sample_news")[0].train})
    assert [(record["state"], "dev/mine" in record) for record in report.records] == [("complete", True)] * 2
    assert yaml.safe_load(report.config.read_bytes())["encoder"] == report.best["encoder"]
    assert str(report).startswith("Trial ")


def test_only_workers_with_a_shared_database_share_a_folder(short_sweep, tmp_path):
    with owning(tmp_path / "out"):
        with pytest.raises(ner_mtl.NerMtlError, match="another run"):
            short_sweep({"patience": [1]})
        assert short_sweep({"patience": [1]}, storage=f"sqlite:///{tmp_path / 'shared.db'}").best == {"patience": 1}


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"space": {"bilstm.droput": [0.1]}}, "droput"),
        ({"space": {"bilstm.dropout": {"low": 0.1, "high": 7}}}, "must be from 0"),
        ({"space": {"bilstm.dropout": 0.1}}, "list of values"),
        ({"space": {"bilstm.dropout": {"low": 0, "high": 0.5}}, "sampler": "grid"}, "a grid needs"),
        ({"space": {"tasks": ["sample_news", "mine=nowhere"]}}, "no such file"),
        ({"spaces": {}}, "unknown option"),
        ({"space": {"transformer.context": [0, 9]}}, "does not apply"),
        ({"space": {"tasks": ["gareev,sample_news"]}}, "on request"),
        ({"trials": 3}, "at least one"),
    ],
)
def test_a_bad_plan_is_refused_before_any_trial(sweep, tmp_path, plan, message, monkeypatch):
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    with pytest.raises(SystemExit, match=message):
        sweep(**plan)
    assert not (tmp_path / "out").exists()
