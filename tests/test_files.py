import bz2
import gzip
import lzma
import os
import signal
from pathlib import Path

import pytest

from ner_mtl._internal.files import atomic_path, open_output, write_whole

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


def test_what_is_replaced_keeps_its_mode_and_its_links(tmp_path):
    (target := tmp_path / "out.txt").touch(0o600)
    (link := tmp_path / "link.txt").symlink_to(target.name)
    with open_output(link) as file:
        file.write(b"new")
        assert not any(path.stat().st_mode & 0o077 for path in [*tmp_path.glob(".*"), *tmp_path.glob(".*/*.txt")])
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)
    (folder := tmp_path / "folder").mkdir(0o700)
    with atomic_path(folder) as draft:
        draft.mkdir()
    assert folder.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(("name", "module"), [("a.txt.gz", gzip), ("a.BZ2", bz2), ("a.xz", lzma)])
def test_a_suffix_compresses(tmp_path, name, module):
    write_whole(tmp_path / name, "Тверь\n")
    assert module.decompress((tmp_path / name).read_bytes()).decode() == "Тверь\n"


def test_content_is_on_disk_before_it_has_its_name(tmp_path, monkeypatch):
    synced, target = [], tmp_path / "out"
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append((os.fstat(descriptor).st_ino, target.exists())))
    with atomic_path(target) as draft:
        draft.mkdir()
        (draft / "a").write_text("a")
    file, folder, parent = (path.stat().st_ino for path in (target / "a", target, tmp_path))
    assert synced == [(file, False), (folder, False), (parent, True)]


def test_a_pipe_is_written_into(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_whole(pipe, "one ")
    with atomic_path(pipe) as draft:
        draft.write_text("two")
    assert (os.read(reader, 100), pipe.is_fifo()) == (b"one two", True)
    os.close(reader)


def test_standard_output_by_name_is_not_replaced(capfd):
    os.write(1, b"one ")
    write_whole(Path("/dev/stdout"), "two ")
    os.write(1, b"three")
    assert capfd.readouterr().out == "one two three"
