import ast
import re
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

import pytest

from ner_mtl.cli.configs import PACKAGED, with_packaged_configs
from ner_mtl.cli.failures import command_line
from ner_mtl.cli.main import COMMANDS
from ner_mtl.train import main as train

PACKAGE = PACKAGED.parent
SETUP = ConfigParser()
SETUP.read(Path(__file__).parents[1] / "setup.cfg")


def imported_libraries():
    names = set()
    for source in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"ner_mtl"}


def test_a_missing_library_is_answered_with_its_extra():
    base = re.findall(r"^\w+", SETUP["options"]["install_requires"].replace("-", "_"), re.MULTILINE)
    optional = imported_libraries().difference(base, ["gensim", "google"])  # google is protobuf
    assert "torch" in optional
    for name in sorted(optional):
        with pytest.raises(SystemExit) as stop, command_line():
            raise ModuleNotFoundError(name, name=f"{name}.inner")
        assert re.search(r'pip install "\.\[(\w+)\]"', str(stop.value))[1] in SETUP["options.extras_require"]


def test_the_wheel_takes_every_file_of_the_package():
    patterns = SETUP["options.package_data"]["ner_mtl"].replace(",", " ").split()
    taken = {path for pattern in [*patterns, "**/*.py", "**/*.pyc"] for path in PACKAGE.glob(pattern)}
    assert {path for path in PACKAGE.rglob("*") if path.is_file()} <= taken
    assert all(source.with_name("__init__.py").exists() for source in PACKAGE.rglob("*.py"))


def test_configs_are_found_outside_a_checkout_and_the_users_own_come_first(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        train(["--config", "configs/paper.yaml", "--print_config"])
    assert "hidden_size: 100" in capsys.readouterr().out

    Path("configs").mkdir()
    Path("configs/paper.yaml").touch()
    kept = ["--config=configs/paper.yaml", "--plan", "configs/none.yaml", "--texts", "configs/sweep.yaml"]
    assert with_packaged_configs([*kept, "--plan=./configs/sweep.yaml"]) == [*kept, f"--plan={PACKAGED / 'sweep.yaml'}"]


@pytest.mark.parametrize("command", ["ner_mtl.train", *(f"ner_mtl {name}" for name in COMMANDS)])
def test_help_imports_nothing_slow(command):
    arguments = [sys.executable, "-X", "importtime", "-m", *command.split(), "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("usage: ")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"fastapi", "gensim", "onnxruntime", "pyarrow", "ray", "sklearn", "spacy", "torch"}


def test_onnx_runtime_is_told_not_to_report_before_it_is_imported(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = "import os, sys, ner_mtl; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 False\n"
