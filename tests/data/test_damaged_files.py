"""What fuzzing and reading the parsers turned up. The long lines would take hours if a pattern backtracked."""

import bz2
import gzip
import io
import json
import tarfile
import tracemalloc
import zipfile

import pytest

from ner_mtl.data.formats.brat import write_brat
from ner_mtl.data.paths import read_documents
from ner_mtl.data.raw_text import RecordReader, TextOptions
from ner_mtl.data.tasks import parse_tasks
from ner_mtl.document import Document, Span
from ner_mtl.errors import InputError, NerMtlError

ROWS = "Тверь B-LOC\nтут O\n".encode()
BOMB = b"a" * 20_000_000


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return file.getvalue()


def tarred(*members, **header):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size, member.pax_headers = len(content), header
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def changed(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


TAR = tarred(("a.conll", ROWS), ("b.conll", ROWS))
STORED_TGZ = gzip.compress(TAR, compresslevel=0)
SPAN = '{"text": "ab", "entities": [%s]}'
DAMAGED = {
    "cut.tar": (lambda: TAR[:1024], "cut short"),
    "header.tar": (lambda: changed(TAR, 1030), "header is damaged"),
    "content.tgz": (lambda: changed(STORED_TGZ, STORED_TGZ.index(b"LOC")), "CRC check failed"),
    "long-header.tar": (lambda: tarred(("a.conll", ROWS), comment="a" * 2_000_000), "header is damaged"),
    "deep.tar": (lambda: tarred(("a/" * 1500 + "a.conll", ROWS)), "impossible size or depth"),
    "nul.tar": (lambda: tarred(("a.conll", ROWS), path="a\0.conll"), "cannot be read"),
    "bomb.tgz": (lambda: gzip.compress(tarred(("a.conll", BOMB))), "over 500 times its size"),
    "bomb.zip": (lambda: zipped(("a.conll", BOMB)), "over 500 times its size"),
    "bomb.conll.bz2": (lambda: bz2.compress(BOMB[:1_000_000]) * 5000, "over 500 times its size"),
    "blank-label.conll": (lambda: 'Анна\tB-PER\nТвери\t"B- "\n', ":2: the tag 'B- '"),
    "blank-tag.conll": (lambda: 'в\tADP\nв\tADP\nТвери\t" "\n', ":3: the tag ' '"),
    "comment.conll": (lambda: "в O\nи O\n#" + " a" * 500_000 + "\tx\ty\n", ":3: expected 2"),
    "surrogate.jsonl": (lambda: SPAN % '[0, 1, "\\ud83d"]', ":1: a label must be a name"),
    "nested.jsonl": (lambda: SPAN % ("[" * 100_000), ":1: broken JSON"),
    "number.json": (lambda: '[\n{"text": "a"},\n{"text": 1' + "0" * 5000 + "}]", ":3: broken JSON"),
    "fragments.jsonl": (lambda: SPAN % json.dumps({"fragments": [[0, 2]] * 9, "label": "X"}), ":1: the fragments"),
    "relation.ann": (lambda: "R1\tX " + ":" * 100_000 + " " + "a" * 100_000, ":1: expected a brat line"),
    "bare-lines.ann": (lambda: "Тверь\n" * 3000, ":2001: expected a brat line"),
    "anno.markup.xml": (lambda: "<markup/>", "text.txt: cannot be read"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_named(write, name):
    content, message = DAMAGED[name]
    if name.endswith(".ann"):
        write(name.replace(".ann", ".txt"), "Тверь")
    with pytest.raises(InputError, match=message):
        read_documents(write(name, content()))


def test_an_event_of_many_colons_is_passed_over(write, labelled):
    write("a.txt", "Тверь")
    path = write("a.ann", "T1\tLOC 0 5\tТверь\nE1\tGo:T1" + " a:b:c" * 100 + " x")
    assert labelled(read_documents(path)) == [("Тверь", "LOC")]


def test_a_span_on_a_leading_byte_order_mark_survives_brat(tmp_path):
    write_brat([Document("a", "\ufeffТверь", spans := [Span(0, 6, "LOC")])], tmp_path)
    assert read_documents(tmp_path)[0].spans == spans


def test_a_text_in_another_encoding_is_refused_with_its_line(write):
    write("a.txt", b"\xef\xbb\xbfa\nb\n\xd2")
    with pytest.raises(InputError, match=r"a\.txt:3: this is not UTF-8"):
        read_documents(write("a.ann", ""))


def test_links_back_to_a_folder_above_are_not_followed(write, tmp_path):
    write("in/deeper/a.conll", ROWS)
    write("elsewhere/b.conll", ROWS)
    for name, target in {"self": ".", "up": "..", "top": "../..", "other": "../../elsewhere"}.items():
        (tmp_path / "in/deeper" / name).symlink_to(target)
    assert [document.id for document in read_documents(tmp_path / "in")] == ["a", "b"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt.gz", lambda: gzip.compress(BOMB), "over 500 times its size"),
        ("a.zip", lambda: zipped(("a.txt.gz", gzip.compress(BOMB))), "over 500 times its size"),
        ("a.zip", lambda: zipped(("a.txt", BOMB), method=zipfile.ZIP_BZIP2), "over 500 times its size"),
        ("a.zip", lambda: zipped(("a.txt", "раз"), ("a.txt", "два")), "two files of one name"),
        ("a.zip", lambda: zipped(("я.txt", "раз")).replace("я".encode(), b"\xff\xff"), "cannot be read"),
    ],
)
def test_damaged_raw_text(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(RecordReader([write(name, content())]).read())


def test_no_cell_is_lost_under_a_repeated_heading(write):
    (record,) = RecordReader([write("a.csv", "a_3,a,a,text" + ",b" * 100_000 + "\n1,2,3,Снег\n")]).read()
    assert (list(record.fields.values())[:3], len(record.fields)) == (["1", "2", "3"], 100_003)


def test_a_path_that_no_file_can_have():
    with pytest.raises(NerMtlError, match="no path"):
        parse_tasks("a=~\0")


def understated(method):
    """A zip whose one member claims to hold 100 bytes, and holds 60 MB."""
    size = 60_000_000
    return zipped(("a.txt", b"a" * size), method=method).replace(size.to_bytes(4, "little"), bytes([100, 0, 0, 0]))


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_zip_member_that_lies_about_its_size_fills_no_memory(write, method):
    path = write("a.zip", understated(method))
    for read in lambda: list(RecordReader([path]).read()), lambda: read_documents(path):
        tracemalloc.start()
        try:
            with pytest.raises(InputError, match="cannot be read"):
                read()
            assert tracemalloc.get_traced_memory()[1] < 20_000_000
        finally:
            tracemalloc.stop()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_of_any_method_is_read(write, method):
    path = write("a.zip", zipped(("../a.txt", ROWS), ("b\\c.txt", ROWS), method=method))
    assert len(read_documents(path)) == 2
    assert [record.text for record in RecordReader([path]).read()] == ROWS.decode().splitlines()


@pytest.mark.parametrize(
    ("form", "start"), [("whole", b""), ("paragraphs", b""), ("jsonl", b"[\n"), ("csv", b'id,text\n1,"')]
)
def test_a_compressed_text_of_endless_lines_is_not_held(write, form, start):
    path = write("a.bz2", bz2.compress(start) + bz2.compress((b"a" * 999 + b"\n") * 100) * 10_000)
    with pytest.raises(InputError, match="over 500 times"):
        list(RecordReader([path], TextOptions(form)).read())
