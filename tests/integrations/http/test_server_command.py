import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import ner_mtl
from ner_mtl.cli.main import main
from ner_mtl.integrations.http.api import host_names


@pytest.mark.parametrize(("workers", "stop"), [(1, signal.SIGINT), (2, signal.SIGTERM)])
def test_it_logs_no_text_and_answers_before_it_stops(client_of, relations_model, workers, stop):
    command = [sys.executable, "-m", "ner_mtl", "serve", "--port=0", "--access-log", f"--workers={workers}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*command, f"--model={relations_model}"], start_new_session=True, **pipes) as process:
        try:
            api = client_of(int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())[1]))
            statuses = [
                api("/tag", "secret").status,
                api("/secret?secret").status,
                api("/tag?secret=secret", {"text": "secret"}).status,
                api("/tag", {"text": "secret", "task": "secret"}).status,
                api("/tag", '{"secret').status,
                api("/health", None, {"Host": "secret", "X-Forwarded-For": "secret"}).status,
                api("/secret", None, {"Connection": "Upgrade", "Upgrade": "websocket"}).status,
                api.finish(api.raw(b"secret secret\r\n\r\n")).status,
            ]
            assert statuses == [200, 404, 422, 422, 400, 403, 404, 400]
            begun = api.raw(
                b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 6\r\nExpect: 100-continue\r\n\r\n"
            )
            assert begun.recv(100).startswith(b"HTTP/1.1 100")
            os.killpg(process.pid, stop)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            begun.sendall(b"secret")
            assert api.finish(begun).json["text"] == "secret"
            log = process.communicate(timeout=60)[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0
    assert "/tag 200, 6 bytes in" in log and "secret" not in log and "Traceback" not in log


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "Address already in use; choose another"),
        (["--port=70000"], "0-65535"),
        (["--port=0", "--model=missing"], "missing"),
        (["--port=0", "--task=ner"], "no task 'ner'"),
        (["--port=0", "--allow-host=a.test,b.test"], "one name"),
        (["--max-queue=0"], "--max-queue must be"),
        (["--workers=0"], "workers must be"),
    ],
)
def test_a_bad_start_is_one_line(flags, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match=f"^error: .*{cause}.*$"):
        main(["serve", f"--port={taken.getsockname()[1]}", *flags])


@pytest.mark.parametrize(
    ("address", "allowed", "names"),
    [
        ("127.0.0.1", [], {"127.0.0.1"}),
        ("127.0.0.1", ["https://NER.test:8443/ner"], {"127.0.0.1", "ner.test"}),
        ("0.0.0.0", [], None),
        ("0.0.0.0", ["ner"], {"0.0.0.0", "ner"}),
    ],
)
def test_host_names_are_checked_on_loopback_or_when_given(address, allowed, names):
    assert host_names(address, address, allowed) == names


def test_the_call_serves_until_a_signal_and_leaves_the_process_as_it_was(client_of, shipped, caplog):
    def visit():
        client_of(0).until(lambda: "Serving" in caplog.text)
        try:
            api = client_of(int(re.search(r"http://127\.0\.0\.1:(\d+)", caplog.text)[1]))
            asked = [("Иван", "ner.test"), ("Иван", "other.test"), ("Иван Грозный", "localhost")]
            return [api("/tag", text, {"Host": host}).status for text, host in asked]
        finally:
            os.kill(os.getpid(), signal.SIGINT)

    def state():
        return signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), sys.getswitchinterval()

    caplog.set_level("INFO", "ner_mtl")
    before = state()
    with ThreadPoolExecutor() as pool:
        statuses = pool.submit(visit)
        ner_mtl.serve(shipped, host="", port=0, allow_host="ner.test", max_body=10)
    assert statuses.result() == [200, 403, 413]
    assert state() == before
