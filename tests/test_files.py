import signal

from ner_mtl._internal.files import atomic_path, write_whole

WRITE_FOR_EVER = """
import sys, time
from pathlib import Path
from ner_mtl.cli.failures import command_line
from ner_mtl._internal.files import atomic_path

with command_line(), atomic_path(Path(sys.argv[1])) as draft:
    draft.with_name("scratch.txt").write_text("half")
    time.sleep(100)
"""


def test_a_killed_writer_leaves_the_old_file_and_the_next_removes_its_draft(tmp_path, kill_when):
    write_whole(target := tmp_path / "out[1].txt", "old")
    kill_when(["-c", WRITE_FOR_EVER, target], lambda: any(tmp_path.glob("*/*.txt")))
    assert target.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2
    write_whole(target, "new")
    assert list(tmp_path.iterdir()) == [target]


def test_sigterm_leaves_nothing(tmp_path, kill_when):
    code = kill_when(
        ["-c", WRITE_FOR_EVER, tmp_path / "out.txt"], lambda: any(tmp_path.glob("*/*.txt")), signal.SIGTERM
    )
    assert code == 143
    assert not any(tmp_path.iterdir())


def test_a_live_writer_keeps_its_draft(tmp_path):
    with atomic_path(target := tmp_path / "out.txt") as draft:
        draft.write_text("slow")
        write_whole(target, "quick")
    assert target.read_text() == "slow"
