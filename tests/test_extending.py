"""The code of docs/extending.md, run as a package from outside."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ner_mtl

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text("utf-8")
TEXT = "Вчера приехал Иванов."
MORE = """
import dataclasses, pytest, my_kinds, ner_mtl

@dataclasses.dataclass
class Options:
    hidden_size: int = 4

ner_mtl.fit("people:gate=people.stars", init="run/model", output="further", options={"trainer.max_steps": 1})
ner_mtl.register_head(ner_mtl.HeadKind("own", "my_modules:Gate", options=Options))
options = {"own.hidden_size": 7, "trainer.max_steps": 1}
with pytest.raises(ner_mtl.NerMtlError, match="own.hidden_size does not apply"):
    ner_mtl.fit("people=people.stars", encoder="endings", options=options)
with pytest.raises(ner_mtl.NerMtlError, match="vectors does not apply"):
    ner_mtl.fit("people=people.stars", encoder="endings", options={"vectors": "none"})
ner_mtl.fit("people:own=people.stars", encoder="endings", output="own", options=options)
assert ner_mtl.ModelFolder("own/model").head_weights("people")["emissions.2.weight"].shape == (3, 7)
"""


def python(folder, *arguments, **settings):
    paths = os.pathsep.join(map(str, [folder, Path(ner_mtl.__file__).parents[1]]))
    environment = os.environ | {"PYTHONPATH": paths}
    return subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment, text=True, **settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        (folder / name).write_text(code, "utf-8")
    rng = random.Random(0)
    names = ("".join(rng.choices("бвгдклмнаоуеи", k=5)).title() + "нов" for _ in range(80))
    lines = [f"{rng.choice(['Вчера', 'Утром'])} {rng.choice(['приехал', 'выступил'])} *{name}*." for name in names]
    (folder / "people.stars").write_text("\n".join(lines), "utf-8")
    assert "label='PER', text='Иванов'" in python(folder, "my_run.py")
    return folder


def test_the_model_names_its_kinds_and_tags_without_torch(folder):
    manifest = json.loads((folder / "run/model/model.json").read_bytes())
    assert (manifest["encoder"]["kind"], manifest["encoder"]["config"]) == ("endings", {"size": 16})
    assert manifest["tasks"][0]["head"] == "gate"
    assert json.loads((folder / "run/metrics.json").read_bytes())["epochs"] == 3
    script = f"import sys, my_kinds, ner_mtl; print(ner_mtl.load('run/model')({TEXT!r}).entities[0].text, *sys.modules)"
    name, *modules = python(folder, "-c", script).split()
    assert name == "Иванов" and "torch" not in modules


def test_it_trains_further_and_a_later_kind_brings_its_options(folder):
    python(folder, "-c", MORE)
    assert ner_mtl.ModelFolder(folder / "further/model").encoder["config"] == {"size": 16}


def test_the_model_is_refused_where_its_kinds_are_not_registered(folder):
    with pytest.raises(ner_mtl.InputError, match="not installed or not imported: unknown encoder 'endings'"):
        ner_mtl.load(folder / "run/model")


def test_commands_find_kinds_by_entry_points(folder):
    (installed := folder / "my_kinds-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: my_kinds\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(re.search(r"```ini\n(.*?)```", PAGE, re.DOTALL)[1])
    tagged = python(folder, "-m", "ner_mtl", "tag", "--model=run/model", input=TEXT)
    assert [entity["text"] for entity in json.loads(tagged)["entities"]] == ["Иванов"]
