import io
import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

from ner_mtl.cli.main import main
from ner_mtl.data.formats.brat import read_brat
from ner_mtl.data.formats.conll import read_conll


@pytest.fixture
def tag(model, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        main(["tag", "--model", str(model), *arguments])
        return capsys.readouterr().out

    return run


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def as_json(entities):
    return [entity._asdict() for entity in entities]


def test_each_line_gets_an_object(tag, tagger, texts):
    texts = [*texts, "Иван уехал в Москву. " * 13_000, 'Иван "\\ \u2028 \x1b Москва']
    expected = [{"text": doc.text, "entities": as_json(doc.entities)} for doc in tagger.pipe(texts)]
    assert objects(tag(stdin="\ufeff" + "\r\n".join(texts))) == expected


def test_several_tasks_and_a_threshold(tag, tagger, texts):
    (found,) = objects(tag("--task", "news, items", "--threshold", "0.1", stdin=texts[8]))
    layers = tagger(texts[8], ["news", "items"], 0.1).layers
    assert (found["entities"], found["layers"]) == (as_json(layers["news"]), {"items": as_json(layers["items"])})


def test_other_fields_are_kept(tag, tmp_path):
    (tmp_path / "in").mkdir()
    record = {"id": 10**20, "content": "Иван \ud83d", "entities": ["gold"], "source": "ТАСС", "more": {"a": None}}
    (tmp_path / "in/a.jsonl").write_text(json.dumps(record))
    (tmp_path / "in/b.csv").write_text('id;Text\n007;"Иван;\nГрозный"\n', encoding="utf-8-sig")
    first, second = objects(tag("in"))
    del first["entities"], second["entities"]
    kept = {"id": 10**20, "input_entities": ["gold"], "input_source": "ТАСС", "more": {"a": None}}
    assert first == {"source": "in/a.jsonl", "line": 1, "text": "Иван \ud83d", **kept}
    assert second == {"source": "in/b.csv", "line": 2, "id": "007", "text": "Иван;\nГрозный"}


def test_workers_change_nothing(tag, texts):
    lines = "\n".join(texts * 40)
    assert tag("--workers", "2", stdin=lines) == tag(stdin=lines)


def test_conll_and_brat_read_back(tag, tagger, texts, tmp_path):
    entities = tagger(texts[5]).entities
    tag("-o", "out.conll", stdin=texts[5])
    (document,) = read_conll(tmp_path / "out.conll")
    assert [span.label for span in document.spans] == [entity.label for entity in entities]
    tag("--to", "brat", "-o", "brat", stdin=texts[5])
    (document,) = read_brat(tmp_path / "brat/stdin-1.ann")
    assert (document.text, [span[:3] for span in document.spans]) == (texts[5], [entity[:3] for entity in entities])


def test_markup_in_a_text_stays_text_on_the_page(tag, tmp_path):
    text = "Иван <script>alert(1)</script> &amp; <b>Москва"
    tag("-o", "page.html", "--threshold", "0.05", stdin=text)
    parser, tags, data = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda name, _: tags.append(name), data.append
    parser.feed((tmp_path / "page.html").read_text("utf-8").partition("</header>")[2])
    assert set(tags) == {"p", "mark"}
    assert "".join(data).strip() == text


def test_a_terminal_gets_colours_and_none_of_the_texts_escape_codes(tag, tagger, texts, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    output = tag(stdin=f"{texts[8]}\n\x1b[2J")
    entity = tagger(texts[8]).entities[0]
    assert f"m[{entity.text} {entity.label}]\x1b[0m" in output
    assert "\x1b[2J" not in output


def test_a_bad_line_is_named_and_nothing_is_lost(tag, capsys, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "one"}\n{"text": \n')
    with pytest.raises(SystemExit, match=r"a\.jsonl:2: broken JSON"):
        tag("a.jsonl")
    assert [found["text"] for found in objects(capsys.readouterr().out)] == ["one"]
    (tmp_path / "out.jsonl").write_text("earlier")
    with pytest.raises(SystemExit):
        tag("a.jsonl", "-o", "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.txt -o ./a.txt", "one of the inputs"),
        ("a.txt -o .", "is a folder"),
        ("a.txt -o out.csv", "--to"),
        ("b.txt", "no such file"),
        ("--to brat -o .", "new or empty folder"),
        ("--to conll --threshold 0.1", "overlap"),
        ("--to html --task news,items", "one task"),
        ("--workers 0", "1 or more"),
        ("--ray", "standard input"),
        ("--ray a.txt --to brat -o out", "one process"),
        ("--ray-address auto a.txt", "needs --output"),
        ("--parts a.txt -o out", "needs --ray"),
        ("--ray --parts a.txt -o out.html", "writes jsonl"),
        ("--ray --parts a.txt -o .", "new or empty folder"),
    ],
)
def test_mistakes_are_refused(tag, tmp_path, arguments, message):
    (tmp_path / "a.txt").write_text("one")
    with pytest.raises(SystemExit, match=message):
        tag(*arguments.split())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["one"]


def test_a_live_pipe_is_answered_line_by_line(model):
    command = [sys.executable, "-m", "ner_mtl", "tag", "--model", model]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for text in "Иван", "", "Москва":
            print(text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == text


OUTPUTS = pytest.mark.parametrize("output", ["-o out.jsonl", "--to brat -o out"])


@OUTPUTS
def test_a_full_disk_leaves_no_output(tag, texts, full_disk, tmp_path, output):
    with full_disk(500), pytest.raises(SystemExit, match=r"^error: .*File too large"):
        tag(*output.split(), stdin="\n".join(texts))
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_one_line(model):
    command = [sys.executable, "-m", "ner_mtl", "tag", "--model", model]
    with Path("/dev/full").open("wb") as full:
        result = subprocess.run(command, input="Иван", stdout=full, stderr=subprocess.PIPE, encoding="utf-8")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "No space left" in result.stderr


@OUTPUTS
def test_a_killed_run_leaves_no_output(tag, model, texts, kill_when, tmp_path, output):
    def is_midway():
        return any(path.is_file() and path.stat().st_size for path in tmp_path.glob(".out*/**/*"))

    (tmp_path / "a.txt").write_text("\n".join(texts * 2000), encoding="utf-8")
    kill_when(["-m", "ner_mtl", "tag", "--model", model, "a.txt", *output.split()], is_midway)
    assert not any(tmp_path.glob("out*"))
    tag(*output.split(), stdin="Иван")
    assert any(tmp_path.glob("out*"))
