"""Plans and option files: each is read, or refused with its name and line."""

import random
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from ner_mtl._internal.options import read_config
from ner_mtl.cli.main import main

COMMANDS = {
    "benchmark": "benchmark --tasks=sample_news --plan=plan.yaml",
    "distill": "distill --plan=plan.yaml",
    "pretrain": "pretrain --config=plan.yaml",
    "strategies": "strategies --plan=plan.yaml --general=a.txt --texts=a.txt --task=sample_news",
    "sweep": "sweep --plan=plan.yaml --tasks=sample_news",
}
PLANS = {
    "benchmark": "tasks: [[sample_news, sample_pos]]\nseeds: [1]\nrows:\n  a: &a\n    seeds: [2]\n  b:\n    <<: *a\n",
    "distill": "teachers: [a.txt]\ngold_repeats: 2\nstudent:\n  config: a\ntexts:\n  - path: a.txt\n    tokens: 5\n",
    "pretrain": "model: scratch\noutput: out\ntexts: [a.txt]\nbuckets: [64]\nepochs: 2\ndropout: 0.1\ncache: c\n",
    "strategies": "seeds: [1]\npretraining:\n  model: scratch\n  buckets: [64]\n  epochs: 2\ntraining:\n  config: a\n",
    "sweep": "trials: 2\nsampler: grid\ntrain:\n  patience: 2\nspace:\n  bilstm.dropout: [0.1]\n",
}
ODD = [
    "",
    "-1",
    ".nan",
    "no",
    "2024-13-01",
    "[]",
    "[[x]]",
    "{a: b}",
    "&x [*x]",
    "*y",
    "!!set {a}",
    "!!int x",
    '"\\0"',
    "я",
]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("Текст.", "utf-8")


@pytest.mark.parametrize(
    ("command", "plan", "message"),
    [
        ("benchmark", "seeds: [1]\nrows: [a\n", "3: not YAML"),
        ("benchmark", "seeds: [1]\nrows:\n\ta: {}", "3: not YAML"),
        ("benchmark", "seeds: [1]\nrows: {ряд: }".encode("cp1251"), "2: this is not UTF-8"),
        ("benchmark", "rows:\n  a: {}\n  a: {}", "3: a is given twice"),
        ("benchmark", "rows:\n  a:\n    seeds: [yes]", "3: .*seeds"),
        ("benchmark", "rows:\n  a:\n    patience: 2\n    patince: 2\n    nonsense: 1", "4: .*patince"),
        ("distill", "texts:\n  - a.txt\n  - path: a.txt\n    tokens: 0", "4: texts.tokens must be"),
        ("distill", "texts:\n  - a.txt\n  - field: body", "3: .*texts"),
        ("pretrain", "seed: 2\nmask_rate: 7", "2: --mask-rate must be"),
        ("pretrain", "seed: 2\nepochs:", "2: epochs needs a value"),
        ("pretrain", "seed: 2\ntexts: a.txt", "2: texts must be a list"),
        ("pretrain", "seed: 2\nepoch: 1", "2: .*'epoch'"),
        ("strategies", "pretraining:\n  seed: 2\n  epochs: many", "3: .*epochs"),
        ("strategies", "training:\n  patience: 2\n  data:\n    context: 0\n    smoothing: 7", "5: --data.smoothing"),
        ("sweep", "space: {patience: [1]}\ntrials: 0", "2: trials must be"),
        ("sweep", "space:\n  patience: [1]\n  bilstm.dropout: [0.1, 7]", "3: --bilstm.dropout must be"),
    ],
)
def test_a_mistake_gets_its_line(command, plan, message):
    Path("plan.yaml").write_bytes(plan if isinstance(plan, bytes) else plan.encode())
    with pytest.raises(SystemExit, match=rf"^error: plan\.yaml:{message}"):
        main(COMMANDS[command].split())


def test_an_unknown_task_gets_its_line():
    Path("plan.yaml").write_text("tasks:\n  - sample_news\n  - nonsense")
    with pytest.raises(SystemExit, match=r"^error: plan\.yaml:3: unknown task"):
        main(["benchmark", "--plan=plan.yaml"])


def test_a_mistake_in_a_flag_is_not_laid_on_the_file():
    Path("plan.yaml").write_text("mask_rate: 0.5\nepochs: -1")
    with pytest.raises(SystemExit, match=r"^error: --mask-rate must be"):
        main([*COMMANDS["pretrain"].split(), "--epochs=1", "--mask-rate=7"])


def test_files_as_people_save_them():
    Path("plan.yaml").write_text("a: &a {x: 1, y: 2}\r\nno: {<<: *a, y: 2024-01-31}\r\n0.10: ряд\r\n", "utf-8-sig")
    assert read_config(Path("plan.yaml")) == {
        "a": {"x": 1, "y": 2},
        "no": {"x": 1, "y": "2024-01-31"},
        "0.10": "ряд",
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_damaged_plans_pass_or_get_a_message_before_the_slow_imports(command, monkeypatch):
    for slow in "distill.run", "pretrain.run", "pretrain.strategies", "sweep.search":
        monkeypatch.setitem(sys.modules, f"ner_mtl.recipes.{slow}", None)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: import_module("ner_mtl.recipes.sweep.search"))
    rng, passed = random.Random(0), []
    for number in range(45):
        plan = PLANS[command]
        if number % 3 == 1:
            first = rng.randrange(len(plan))
            plan = plan[:first] + rng.choice("\t\n\0:-[{&*!'%?") + plan[first + rng.randrange(3) :]
        elif number:
            value = rng.choice(list(re.finditer("(?<=: ).*", plan)))
            plan = plan[: value.start()] + rng.choice(ODD) + plan[value.end() :]
        Path("plan.yaml").write_text(plan, "utf-8")
        with pytest.raises((SystemExit, ModuleNotFoundError), match=r"^error: |^import of ner_mtl") as end:
            main(COMMANDS[command].split())
        passed.append(end.type is ModuleNotFoundError)
    assert passed[0] and not all(passed)


def test_evaluation_and_plain_mistakes_need_no_torch():
    for module in "torch", "lightning", "transformers", "optuna", "matplotlib", "scipy", "sklearn":
        Path(f"{module}.py").write_text("raise RuntimeError('a slow import')")
    mistakes = ["pretrain --model=scratch --texts=b.txt --output=out", "distill --teacher=b --texts=a.txt"]
    mistakes += ["benchmark --encoders=bilstm --tasks=b", "sweep --plan=a.txt", "strategies --plan=a.txt"]
    script = f"""
import sys
from ner_mtl.cli.main import main
main("evaluate --tasks=sample_news --task=factru --by-tag --errors=errors.jsonl".split())
assert not {{"yaml", "jsonargparse"}} & sys.modules.keys()
for mistake in {mistakes}:
    try:
        main(mistake.split())
    except SystemExit as stop:
        print(stop)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.startswith("sample_news, test") and printed.count("\nerror: ") == len(mistakes)
