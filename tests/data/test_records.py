import bz2
import gzip
import io
import zipfile

import pytest

from ner_mtl.data.raw_text import RecordReader, TextOptions
from ner_mtl.errors import InputError

TEXTS = ['Он сказал: "да", и ушёл', "Снег"]
QUOTED = '"Он сказал: ""да"", и ушёл"'


def read(*paths, **options):
    return list(RecordReader(paths, TextOptions(**options)).read())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff" + "\r\n".join(TEXTS)),
        ("a.log", "\r".join(TEXTS)),
        ("a.csv", f"id,text\n1,{QUOTED}\n2,Снег\n"),
        ("a.csv", f"id, text\n1, {QUOTED}\n2, Снег\n"),
        ("A.CSV", f"\ufeffОтчёт;;\r\n\r\nID; Text ;\r\n1;{QUOTED};\r\n;;\r\n2;Снег\r\n"),
        ("a.csv", "текст\n" + "\n".join(TEXTS)),
        ("a.tsv", f'title\tcontent\n"Заря" выросла\t{TEXTS[0]}\nx\tСнег\n'),
        ("a.jsonl", '{"text": "Он сказал: \\"да\\", и ушёл"}\n\n{"Content": "Снег"}'),
        ("a.json", '[\n{"text": "Он сказал: \\"да\\", и ушёл"},\n{"text": "Снег"}]\n'),
        ("a.csv.gz", gzip.compress(f"id,text\n1,{QUOTED}\n2,Снег\n".encode(), mtime=0)),
        ("a.txt.bz2", bz2.compress("\n".join(TEXTS).encode())),
    ],
)
def test_forms_agree(write, name, content):
    assert [record.text for record in read(write(name, content))] == TEXTS


def test_records_keep_fields_and_lines(write):
    long = "а\r\n" * 100_000
    path = write("a.csv", f'text,title,title\n"{long}",x,y\nб,z,w\n')
    assert read(path) == [
        (long, {"title": "x", "title_3": "y"}, str(path), 2),
        ("б", {"title": "z", "title_3": "w"}, str(path), 100_003),
    ]
    assert [record.text for record in read(path, field="Title")] == ["x", "z"]


def test_folders_archives_and_progress(write, tmp_path, caplog):
    write("in/a.txt", "раз\nдва\n")
    write("in/.hidden.txt", "нет")
    write("in/photo.png", b"\x89")
    with zipfile.ZipFile(tmp_path / "in/b.zip", "w") as archive:
        archive.writestr("x/c.txt", "три")
    assert [record.text for record in read(tmp_path / "in", format="whole")] == ["раз\nдва\n", "три"]
    assert "photo.png" in caplog.text
    reader, blocks = RecordReader([tmp_path / "in/a.txt"]), []
    assert len(list(reader.read(blocks.append))) == 2
    assert sum(blocks) == reader.total_bytes == 14


def test_standard_input_is_streamed(monkeypatch):
    stream = io.BytesIO("раз\n".encode() * 100_000)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    reader = RecordReader([])
    assert (next(reader.read()).text, reader.total_bytes) == ("раз", None)
    assert stream.tell() < 100_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"ok\n\xcf\xf0", "a.txt:2: this is not UTF-8"),
        ("a.csv", "id,title\n1,a\n", "a.csv:1: found no header with a column named text"),
        ("a.csv", "id,text\n1,a,b\n", "a.csv:2: this row has 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "a.csv:2: broken quoting"),
        ("a.jsonl", '{"text": "a"}\n{"title": "b"}', "a.jsonl:2: no field named text .* has title"),
        ("a.jsonl", '{"a\\n' + "b" * 300 + '": 1}', r"has a\\nb{197}\. Say"),
        ("a.jsonl", '{"text": 5}', "a.jsonl:1: the field text is not a string"),
        ("a.json", '[\n{"text": "a"},\n', "a.json:2: broken JSON"),
        ("a.txt.gz", gzip.compress(b"abc" * 99, mtime=0)[:-9], "a.txt.gz: cannot be read"),
        ("a.zip", "text", "a.zip: cannot be read"),
    ],
)
def test_errors(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read(write(name, content))


def test_repetitive_compressed_text_is_streamed_and_an_endless_line_is_refused(tmp_path):
    (lines := tmp_path / "lines.txt.bz2").write_bytes(bz2.compress(b"a" * 999_999 + b"\n") * 20)
    assert sum(1 for _ in RecordReader([lines]).read()) == 20
    (line := tmp_path / "line.txt.bz2").write_bytes(bz2.compress(b"a" * 1_000_000) * 20)
    with pytest.raises(InputError, match="over 500 times"):
        list(RecordReader([line]).read())
