import os
from pathlib import Path

import pytest

# Read once, as the tests below hide it from the package.
REAL_DATA = os.environ.get("NER_MTL_DATA")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("NER_MTL_CACHE", str(folder))
    monkeypatch.delenv("NER_MTL_DATA", raising=False)
    return folder


@pytest.fixture
def real_data(monkeypatch):
    if not REAL_DATA:
        pytest.skip("NER_MTL_DATA is not set")
    monkeypatch.setenv("NER_MTL_DATA", REAL_DATA)
    return Path(REAL_DATA)


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, exactly, under a name in the test's folder."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def labelled():
    """The text and label of each span in some documents."""
    return lambda documents: [
        (each.text[span.start : span.end], span.label) for each in documents for span in each.spans
    ]
