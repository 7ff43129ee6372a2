import io
import os
import socket
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ner_mtl.data.catalog.download import Source, digest_of
from ner_mtl.data.catalog.named import CORPORA
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import NerMtlError

FILES = {f"{split}.txt": f"{split} O\nТверь B-LOC\n" for split in ("train", "dev", "test")}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"repository-abc/{name}", text)
    return content.getvalue()


BODIES = {
    "/good.zip": zipped(FILES | {"setup.py": "", "../../../../outside.txt": ""}),
    "/cut.zip": zipped(FILES),
    "/stalled.zip": zipped(FILES),
    "/changed.zip": zipped(FILES | {"test.txt": "Тула B-LOC\n"}),
    "/page.zip": b"<html>Sign in</html>",
} | {f"/{name}": text.encode() for name, text in FILES.items()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path not in BODIES:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(BODIES[self.path])))
        self.end_headers()
        self.wfile.write(BODIES[self.path][: 50 if self.path in ("/cut.zip", "/stalled.zip") else None])
        if self.path == "/stalled.zip":
            self.rfile.read()  # until the client is gone

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch, write, tmp_path):
    """Point the wikiner task at these names on a local server, and get the list of its requests."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, text in FILES.items():
        write(f"wikiner/{name}", text)
    digest = digest_of(tmp_path / "wikiner", FILES)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def point_at(*names):
            sources = [Source(f"http://127.0.0.1:{server.server_port}/{name}", "*") for name in names]
            monkeypatch.setitem(CORPORA, "wikiner", replace(CORPORA["wikiner"], sources=sources, digest=digest))
            return server.requests

        yield point_at
        server.shutdown()


@pytest.mark.parametrize("names", [["good.zip"], list(FILES)])
def test_downloads_once_and_keeps_only_the_corpus(serve, cache, names):
    requests = serve(*names)
    assert load_tasks("wikiner")[0].test[0].text == load_tasks("wikiner")[0].test[0].text == "test Тверь"
    assert len(requests) == len(names)
    assert {path.name for path in cache.rglob("*")} == {"wikiner", *FILES}


@pytest.mark.parametrize(
    ("name", "message"),
    [("cut.zip", "50 bytes read"), ("changed.zip", "digest"), ("gone.zip", "404"), ("page.zip", "not a zip")],
)
def test_a_failed_download_leaves_nothing(serve, cache, name, message):
    serve(name)
    with pytest.raises(NerMtlError, match=f"{name}.*{message}"):
        load_tasks("wikiner")
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize("name", ["good.zip", "train.txt"])
def test_a_download_onto_a_full_disk_leaves_nothing(serve, cache, full_disk, name):
    serve(name)
    with full_disk(10), pytest.raises(NerMtlError, match="File too large"):
        load_tasks("wikiner")
    assert list(cache.iterdir()) == []


def test_a_server_that_is_down_is_named_with_the_way_round_it(cache, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as silent:  # bound, but not listening
        silent.bind(("127.0.0.1", 0))
        source = Source(f"http://127.0.0.1:{silent.getsockname()[1]}/a.zip")
        monkeypatch.setitem(CORPORA, "wikiner", replace(CORPORA["wikiner"], sources=[source]))
        with pytest.raises(NerMtlError, match=r"a\.zip: \[Errno \d+\] Connection refused\. Try again, or put"):
            load_tasks("wikiner")
    assert list(cache.iterdir()) == []


def test_a_killed_download_is_done_again(serve, cache, kill_when):
    serve("train.txt", "stalled.zip")
    script = (
        "from pathlib import Path; from ner_mtl.data.catalog.download import Source, download; "
        f"download({CORPORA['wikiner'].sources}, ['*.txt'], '', Path({str(cache / 'wikiner')!r}))"
    )
    kill_when(["-c", script], lambda: any("stalled.zip" in names for _, _, names in os.walk(cache)))
    assert not (cache / "wikiner").exists()
    serve("good.zip")
    assert load_tasks("wikiner")[0].test[0].text == "test Тверь"


def test_the_data_folder_comes_first_and_changes_are_reported(serve, write, tmp_path, monkeypatch, caplog):
    requests = serve("good.zip")
    monkeypatch.setenv("NER_MTL_DATA", str(tmp_path))
    write("wikiner/test.txt", "Тула B-LOC\n")
    assert (load_tasks("wikiner")[0].test[0].text, requests) == ("Тула", [])
    assert "differs from the published corpus" in caplog.text
