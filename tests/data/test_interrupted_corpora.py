import tarfile
import tempfile

import pytest

from ner_mtl.cli.main import main
from ner_mtl.data.paths import read_documents
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import InputError

TEXT = "".join(f"Дом {number} стоит у реки {number % 7}.\n" for number in range(300))


def test_the_draft_of_a_killed_command_is_no_corpus_and_no_text(write, tmp_path, monkeypatch, caplog):
    for number in range(10):
        write(f"gareev/news/{number}.txt.iob", f"дом\tO\n{number}\tB-NUM\n")
    write("gareev/.news.partial-a1/news/10.txt.iob", "дом\tO\n10\tB-NU")
    write("text/a.txt", "раз")
    write("text/.b.txt.partial-a1/b.txt", "дв")
    with tarfile.open(tmp_path / "gareev.tar", "w") as archive:
        archive.add(tmp_path / "gareev", ".")
    monkeypatch.setenv("NER_MTL_DATA", str(tmp_path))
    corpora = load_tasks(f"gareev,folder={tmp_path / 'gareev'},archive={tmp_path / 'gareev.tar'}")
    assert [len(corpus.documents) for corpus in corpora] == [10, 10, 10]
    assert [record.text for record in RecordReader([tmp_path / "text"]).read()] == ["раз"]
    assert "skipped" not in caplog.text


def test_a_full_disk_is_not_blamed_on_the_archive(write, tmp_path, monkeypatch, full_disk):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(write("a.conll", "дом O\n" * 1000), "a.conll")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with full_disk(100), pytest.raises(InputError, match=f"cannot be unpacked in {scratch}: File too large"):
        read_documents(tmp_path / "a.tar")
    assert list(scratch.iterdir()) == []


def vectors(source, output, epochs=1):
    return ["vectors", str(source), f"--output={output}", "--threads=1", "--min-count=1", f"--epochs={epochs}"]


@pytest.mark.parametrize(("name", "room"), [("v.txt", 100), ("v.txt", 20_000), ("v.bin.gz", 20_000)])
def test_vectors_on_a_full_disk(write, tmp_path, full_disk, name, room):
    source = write("a.txt", TEXT)
    with full_disk(room), pytest.raises(SystemExit, match=r"^error: [^\n]*File too large"):
        main(vectors(source, tmp_path / name))
    assert list(tmp_path.iterdir()) == [source]


def test_vectors_after_a_kill(write, tmp_path, kill_when):
    folder, output = write("text/a.txt", TEXT).parent, tmp_path / "text/v.txt"
    main(vectors(folder, tmp_path / "unbroken.txt"))
    kill_when(["-m", "ner_mtl", *vectors(folder, output, 10_000)], lambda: any(folder.glob(".v.txt.partial-*/*")))
    assert not output.exists()
    main(vectors(folder, output))
    assert output.read_bytes() == (tmp_path / "unbroken.txt").read_bytes()
