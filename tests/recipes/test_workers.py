import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import ner_mtl
from ner_mtl.recipes.workers import Workers, call_apart


def wait_long(mark):
    mark.touch()
    time.sleep(60)


def test_a_process_ends_with_its_block(tmp_path):
    with ThreadPoolExecutor(1) as pool, Workers() as workers:
        running, waiting = (pool.submit(workers.call, partial(wait_long, tmp_path / name)) for name in "ab")
        while not ((tmp_path / "a").exists() or running.done()):
            time.sleep(0.01)
    assert f"exit code {128 + signal.SIGTERM}" in str(running.exception()) and str(waiting.exception()) == "stopped"


def test_results_and_errors_come_back(tmp_path):
    assert call_apart(partial(divmod, 7, 2)) == (3, 1)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        call_apart(Path("nowhere").read_text)
    with pytest.raises(ner_mtl.NerMtlError, match="ZeroDivisionError"), Workers() as workers:
        workers.call(partial(divmod, 1, 0), tmp_path / "log")
    assert "Traceback" in (tmp_path / "log").read_text()
