import json
import re

import pytest

from ner_mtl.cli.main import main
from ner_mtl.data.corpus import SPLITS
from ner_mtl.data.paths import read_documents
from ner_mtl.data.tasks import load_tasks
from ner_mtl.vectors.table import load_vectors

NESTED = {
    "id": "../x",
    "text": "Банк\r\nТвери и Тулы 😀 ОАОЗаря",
    "entities": [
        [0, 11, "ORG"],
        [6, 11, "LOC"],
        {"fragments": [[0, 4], [14, 18]], "label": "ORG"},
        [24, 28, "Trade name"],
    ],
    "relations": [{"head": 0, "tail": 1, "label": "IN"}],
}


def run(*arguments):
    main(list(map(str, arguments)))


@pytest.mark.parametrize(
    ("task", "form"),
    [("sample_news", form) for form in ("jsonl", "conll", "brat", "label-studio")]
    + [("sample_pos", form) for form in ("jsonl", "conll", "conllu")],
)
def test_convert_keeps_splits_and_spans(tmp_path, labelled, task, form):
    run("convert", task, tmp_path / "out", "--to", form)
    before, after = load_tasks(f"{task},copy={tmp_path / 'out'}")
    assert after.kind == before.kind
    for split in SPLITS:
        found, expected = (sorted(labelled(corpus.split(split))) for corpus in (after, before))
        assert [(text.replace(" - ", "-"), label) for text, label in found] == expected


def test_convert_says_what_is_lost(write, tmp_path, labelled, capsys):
    source = write("in.jsonl", json.dumps(NESTED))
    run("convert", source, tmp_path / "out.jsonl")
    assert read_documents(tmp_path / "out.jsonl") == read_documents(source)
    assert "cannot hold" not in capsys.readouterr().err

    run("convert", source, tmp_path / "brat", "--to", "brat")
    (original,), (copy,) = read_documents(source), read_documents(tmp_path / "brat")
    assert (copy.text, copy.spans[:3], copy.relations) == (original.text, original.spans[:3], original.relations)

    run("convert", source, tmp_path / "out.conll")
    assert labelled(read_documents(tmp_path / "out.conll")) == [("Банк Твери", "ORG"), ("Заря", "Trade_name")]
    said = capsys.readouterr().err
    assert all(f"{what}, left out: 1" in said for what in ("discontinuous spans", "a longer one", "relations"))


def test_convert_refusals_write_nothing(write, tmp_path):
    existing = write("out.jsonl", "mine")
    with pytest.raises(SystemExit, match="already exists"):
        run("convert", "sample_news", existing)
    with pytest.raises(SystemExit, match="use conll"):
        run("convert", "sample_news", tmp_path / "a.conllu")
    assert (existing.read_text(), list(tmp_path.iterdir())) == ("mine", [existing])


def test_inspect(write, tmp_path, capsys):
    copied = {"id": "copied", "text": load_tasks("sample_news")[0].test[0].text}
    write("corpus/train.jsonl", f"{json.dumps(NESTED)}\n{json.dumps(copied)}")
    write("corpus/dev.jsonl", '{"text": "Банк открыт."}')
    write("corpus/test.jsonl", '{"text": "Снег"}')
    run("inspect", "--tasks", f"sample_news,mine={tmp_path / 'corpus'}", "--vectors", write("v.txt", "1 2\nбанк 1 2\n"))
    shown = re.sub(" +", " ", capsys.readouterr().out.partition("mine (entities)")[2])
    for line in "documents 2 1 1", "50.0% 0.0%", "ORG 2 0 0", "flattening 2 0 0", "tokenising 2 0 0":
        assert f" {line}\n" in shown
    assert "mine train in sample_news test: 1 copied = news-" in shown


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz"])
def test_vectors_load_back_without_held_out_text(write, tmp_path, name):
    held_out = load_tasks("sample_news")[0].test[0].text
    source = write("news.csv", "url,text\n" + f'a,"Ёлка растёт, а ЁЖИК спит."\nb,"{held_out}"\n' * 9)
    options = "--size", 8, "--threads", 1, "--exclude-tasks", "sample_news"
    run("vectors", source, "--output", tmp_path / name, *options)
    vectors = load_vectors(str(tmp_path / name))
    assert (set(vectors.words), vectors.size) == ({"", "елка", "растет", ",", "а", "ежик", "спит", "."}, 8)
    with pytest.raises(SystemExit, match="already exists"):
        run("vectors", source, "--output", tmp_path / name)


def test_vectors_from_too_little_text(write, tmp_path):
    source = write("a.txt", "Снег идёт.")
    with pytest.raises(SystemExit, match="no word occurs 5 times"):
        run("vectors", source, "--output", tmp_path / "v.txt")
    assert list(tmp_path.iterdir()) == [source]
