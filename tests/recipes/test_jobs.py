import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ner_mtl.recipes.benchmark.jobs import Jobs


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_process_is_not_doubled_and_ends_with_its_benchmark():
    Path("slow.py").write_text("import time; open('started', 'a').write('x'); time.sleep(60)")
    with ThreadPoolExecutor(1) as pool, Jobs() as jobs:
        running, waiting = (pool.submit(jobs.run, ["slow"], Path(log), {}) for log in ("a.log", "b.log"))
        while not (Path("started").exists() or running.done()):
            time.sleep(0.01)
        assert "another process" in Jobs().run(["slow"], Path("a.log"), {})
    assert f"exit code -{signal.SIGTERM.value}" in running.result() and waiting.result() == "stopped"


def test_a_full_disk_is_named_even_if_the_log_had_no_room(full_disk):
    Path("failing.py").write_text("raise SystemExit('error: the cause')")
    assert Jobs().run(["failing"], Path("a.log"), {}) == "the cause (see a.log)"
    with pytest.raises(OSError, match="too large"), full_disk(0):
        Jobs().run(["failing"], Path("a.log"), {})
