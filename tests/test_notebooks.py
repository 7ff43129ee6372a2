from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient


@pytest.mark.parametrize(
    ("name", "expected"),
    [("quick_start", "PER Ольга Соколова"), ("compare_encoders", "p = "), ("new_domain", "DRUG ксарелта B01AF01")],
)
def test_the_notebook_runs_on_the_sample(tmp_path, monkeypatch, name, expected):
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    notebook = nbformat.read(Path(__file__).parent.parent / f"notebooks/{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path))
    assert expected in "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))
