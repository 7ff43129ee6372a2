import os
import re
import runpy
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_tutorial_runs_as_written(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    steps = blocks("docs/tutorial.md", "sh|python")
    script = "".join(code if kind == "sh" else f"python - <<'END'\n{code}END\n" for kind, code in steps)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "no_proxy": "127.0.0.1", "NER_MTL_DATA": ""}
    with (tmp_path / "log").open("w") as log:
        command = ["bash", "-ec", script.replace("8000", port)]
        shell = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=log, start_new_session=True)
        try:
            assert shell.wait() == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)
    assert re.search(r'"text": ?"5 млн рублей"', (tmp_path / "log").read_text(encoding="utf-8"))
    assert (tmp_path / "tagged.jsonl").exists()


@pytest.mark.parametrize("page", ["README", "README.ru", "docs/from-natasha-and-spacy", "docs/normal-forms"])
def test_examples_on_the_shipped_model_run(page, capsys):
    exec("".join(code for _, code in blocks(f"{page}.md", "python") if "fit(" not in code), {})
    assert re.search("Вологда|Набережные Челны", capsys.readouterr().out)


def test_the_api_reference_is_that_of_the_docstrings():
    made = runpy.run_path(str(ROOT / "docs/make_api.py"))["reference"]()
    assert (ROOT / "docs/api.md").read_text(encoding="utf-8") == made, "run python docs/make_api.py"


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert not broken
