"""`tag_files` and `ner-mtl tag` on the shipped model: their inputs, outputs and registered formats."""

import gzip
import json
import subprocess
import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import ner_mtl
from ner_mtl.cli.main import main

TEXT = "Иван Петров приехал в Москву."
ROW = json.dumps({"text": TEXT}) + "\n"


@pytest.fixture(scope="module")
def shipped():
    return ner_mtl.load()


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_text(ROW)


def objects(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def test_one_call_tags_a_file_and_compresses_by_suffix(shipped):
    ner_mtl.tag_files("in.jsonl", "out.jsonl.gz", shipped)
    found = json.loads(gzip.decompress(Path("out.jsonl.gz").read_bytes()))
    assert [(entity["text"], entity["label"]) for entity in found["entities"]] == [
        ("Иван Петров", "PER"),
        ("Москву", "LOC"),
    ]


def test_each_of_several_fields_is_a_text_and_they_read_back():
    Path("a.csv").write_text(f"id;title;field;Body\n7;В Твери снег;x;{TEXT}\n", "cp1251")
    main(["tag", "a.csv", "--field", "title", "--field", "body", "--encoding", "cp1251", "-o", "out.jsonl"])
    row = {"source": "a.csv", "line": 2, "id": "7", "input_field": "x"}
    assert [{name: value for name, value in found.items() if name != "entities"} for found in objects("out.jsonl")] == [
        row | {"field": "title", "text": "В Твери снег"},
        row | {"field": "body", "text": TEXT},
    ]
    documents = ner_mtl.read_corpus("out.jsonl")
    assert [[document.text[span.start : span.end] for span in document.spans] for document in documents] == [
        ["Твери"],
        ["Иван Петров", "Москву"],
    ]


def test_several_columns_of_parquet(shipped):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"a": ["Тверь"], "b": [TEXT.encode()]}), "a.parquet")
    ner_mtl.tag_files("a.parquet", "out", shipped, to="brat", field=["a", "b"])
    assert Path("out/a-1-b.txt").read_text("utf-8") == TEXT


def test_a_field_of_plain_text_is_refused(shipped):
    Path("a.dat").write_text("id,message\n")
    with pytest.raises(ner_mtl.NerMtlError, match="--from csv"):
        ner_mtl.tag_files("a.dat", "out.jsonl", shipped, field="message")


@pytest.mark.parametrize(
    ("width", "form", "warns"),
    [(72, None, True), (72, "lines", False), (72, "paragraphs", False), (999, None, False)],
)
def test_a_wrapped_file_read_by_lines_is_pointed_out(shipped, caplog, width, form, warns):
    paragraph = "Вчера на заводе прошло общее собрание, на котором рабочие долго обсуждали новый график отпусков. " * 4
    Path("a.txt").write_text("\n\n".join([textwrap.fill(paragraph, width)] * 5), "utf-8")
    ner_mtl.tag_files(["a.txt", "a.txt"], "out.jsonl", shipped, format=form)
    assert caplog.text.count("--from paragraphs") == warns


@pytest.mark.parametrize(("mode", "lines"), [("w", 1), ("a", 2)])
def test_a_folder_is_tagged_without_the_redirected_output(shipped, mode, lines):
    Path("tagged.jsonl").write_text(ROW)
    with Path("tagged.jsonl").open(mode) as out, redirect_stdout(out):
        ner_mtl.tag_files(".", "-", shipped)
    assert len(objects("tagged.jsonl")) == lines


@pytest.mark.skipif(sys.platform == "win32", reason="needs tee")
def test_output_that_comes_back_through_a_pipe_is_not_read():
    Path("in.jsonl").write_text(ROW * 5000)
    Path("tagged.jsonl").touch()
    Path("also.jsonl.xz").touch()
    command = f'"{sys.executable}" -m ner_mtl tag . | head -n 6000 | tee tagged.jsonl'
    assert subprocess.run(command, shell=True, capture_output=True).stdout.count(b"\n") == 5000


@pytest.mark.parametrize("output", ["in.jsonl", "soft.jsonl", "hard.jsonl", "-"])
@pytest.mark.parametrize("source", ["in.jsonl", "soft.jsonl", "-"])
def test_an_input_is_never_the_output(shipped, monkeypatch, source, output):
    Path("soft.jsonl").symlink_to("in.jsonl")
    Path("hard.jsonl").hardlink_to("in.jsonl")
    with Path("in.jsonl").open() as stdin, Path("in.jsonl").open("a") as out, redirect_stdout(out):
        monkeypatch.setattr(sys, "stdin", stdin)
        with pytest.raises(ner_mtl.InputError, match="one of the inputs"):
            ner_mtl.tag_files(source, output, shipped)
    assert Path("in.jsonl").read_text() == ROW


def test_names_do_not_steer_the_terminal(capsys):
    Path("\x1b[2J.png").touch()
    Path("z\x1b[2J.jsonl").write_text("{")
    with pytest.raises(SystemExit, match=r"z\ufffd\[2J"):
        main(["tag", "."])
    assert "\ufffd[2J.png" in capsys.readouterr().err


PLUGIN = """
import ner_mtl

def render(doc, record, job):
    return [f"{record.line}\\t{entity.text}\\t{entity.label}\\n" for entity in doc.entities]

NAMES = ner_mtl.OutputFormat("names", render, [".names"], opening=lambda job: "<\\n", closing=">\\n")
"""
NAMES = "<\n1\tИван Петров\tPER\n1\tМоскву\tLOC\n>\n"


def test_an_installed_package_adds_a_format():
    Path("plugin.py").write_text(PLUGIN)
    (info := Path("plugin-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ner_mtl.outputs]\nnames = plugin:NAMES\n")
    command = [sys.executable, "-m", "ner_mtl", "tag", "in.jsonl", "--to", "names"]
    assert subprocess.check_output(command, encoding="utf-8") == NAMES


def test_a_program_registers_a_format(shipped):
    def render(doc, record, job):
        return [f"{len(doc.entities)}\n"]

    ner_mtl.register_output(ner_mtl.OutputFormat("counts", render, [".counts"]))
    main(["tag", "in.jsonl", "-o", "a.counts"])
    assert Path("a.counts").read_text() == "2\n"
    for options, message in [({"workers": 2}, "top of a module"), ({"normal": True}, "use --to jsonl")]:
        with pytest.raises(ner_mtl.NerMtlError, match=message):
            ner_mtl.tag_files("in.jsonl", "b.counts", shipped, **options)
    with pytest.raises(ner_mtl.NerMtlError, match=r"unknown output format 'xml'; choose from jsonl, .*counts"):
        ner_mtl.tag_files("in.jsonl", "-", shipped, to="xml")
