"""The options of encoders and heads: each is within its bounds, and applies or is refused."""

import re
from pathlib import Path

import pytest
import yaml

import ner_mtl

EVERY_HEAD = Path(__file__).parents[1] / "runtime/version_2/model"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("bilstm.dropout", 1, "must be from 0 to 0.99"),
        ("bilstm.hidden_size", 0, "must be at least 1"),
        ("bilstm.context", 10**6, "must be from 0 to"),
        ("bilstm.char_kernels", [3, 0], "must be at least 1"),
        ("bilstm.char_kernels", [], "needs a width"),
        ("transformer.window", 63, "must be at least 64"),
        ("transformer.layers", 0, "must be at least 1"),
        ("transformer.frozen", True, "reads each passage once"),
        ("heads.max_width", 129, "must be from 1 to 128"),
        ("heads.relation_weight", -1, "must be at least 0"),
    ],
)
def test_a_value_that_cannot_work_is_refused(key, value, message):
    with pytest.raises(ner_mtl.NerMtlError, match=re.escape(f"--{key} {message}")):
        ner_mtl.fit("sample_news", options={key: value})


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("sample_news:nestde", "sample_news: unknown head 'nestde'; choose from crf, mlp, nested"),
        ({"mine": ner_mtl.Task("sample_news", head="os:system")}, "unknown head 'os:system'"),
        ("sample_pos:nested", "a label for every word"),
        ("sample_pos+relations", "a label for every word"),
    ],
)
def test_a_head_that_cannot_be_is_refused(tasks, message):
    with pytest.raises(ner_mtl.NerMtlError, match=message):
        ner_mtl.fit(tasks, output="run")
    assert not Path("run").exists()


def test_dropout_applies_to_an_initial_model_unless_it_is_frozen(sample_run):
    options = {"tasks": "sample_news", "init": sample_run / "model", "trainer.max_steps": 1, "bilstm.dropout": 0.6}
    with pytest.raises(ner_mtl.NerMtlError, match=r"--bilstm\.dropout does not apply, as .* is frozen"):
        ner_mtl.fit(options=options)
    run = ner_mtl.fit(options=options | {"freeze_encoder": False})
    assert ner_mtl.ModelFolder(run.folder / "model").encoder["config"]["dropout"] == 0.6
    assert yaml.safe_load((run.folder / "config.yaml").read_bytes())["bilstm"]["dropout"] == 0.6


def test_an_initial_models_head_keeps_its_settings():
    with pytest.raises(ner_mtl.NerMtlError, match="hidden_size does not apply, as the --init model has 16"):
        ner_mtl.fit("mlp:mlp+relations=sample_news", init=EVERY_HEAD, options={"heads.hidden_size": 64})
