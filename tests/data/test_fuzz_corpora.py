import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from fuzzing import check_document, json_mutants, mutants, parsed_or_refused

import ner_mtl
from ner_mtl.data.corpus import kind_of
from ner_mtl.data.paths import read_documents
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.data.task_spec import task_entries

TEXT = "Анна в\r\nТвери 😀 тут"
SPAN = {"id": "a", "type": "labels", "value": {"start": 0, "end": 4, "labels": ["PER"], "text": "Анна"}}
LINK = {"type": "relation", "from_id": "a", "to_id": "a", "direction": "left", "labels": ["R"]}
VALUES = {
    "own.jsonl": {
        "id": "a",
        "text": TEXT,
        "entities": [[0, 4, "P"], {"fragments": [[0, 4], [8, 13]], "label": "L", "text": "Анна Твери"}],
        "relations": [{"head": 0, "tail": 1, "label": "R"}],
        "token_offsets": [[[0, 4], [5, 6]], [[8, 13], [14, 15], [16, 19]]],
        "unknown": [[14, 19]],
    },
    "studio.json": [{"data": {"text": TEXT}, "annotations": [{"result": [SPAN, LINK], "ground_truth": True}]}],
    "pairs.json": [[TEXT, {"entities": [{"start_offset": 17, "end_offset": 20, "type": "X", "text": "тут"}]}]],
}
CONLL = "-DOCSTART- O\n\nАнна X B-PER\nв X O\n\nТвери X I-LOC\n".encode()
TABLE = 'Отчёт;;\nid;text;\n1;"Анна; ""А""\nтут";\n2;Снег;\n'.encode()


def zipped(name, content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def tarred(*names):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(CONLL)
            archive.addfile(member, io.BytesIO(CONLL))
    return file.getvalue().rstrip(b"\0") + bytes(1024)


# Each format's files. Any one of them is damaged, and the first is read.
CORPORA = [
    {"a.conll": CONLL},
    {"a.tsv": '# id = 1\nN\tWord\tTag\n1\tАнна\tPROPN\n2\t""""\tPUNCT\n3\tтут\tPUNCT\n'},
    {"b.csv": 'Анна;PER\n";";O\n;\nТвери;LOC\n'},
    {"a.conllu": "# newdoc\n1\tАнна\t_\tPROPN\t_\t_\t0\t_\t_\tSpaceAfter=No\n2\t!\t_\tPUNCT\t_\t_\t1\t_\t_\t_\n"},
    {"a.csv": 'Id,Num,Text,Prediction\n0,1,Анна,PROPN#_\n1,2,",",PUNCT#_\n'},
    {"a.wp3": "Анна|S|I-PER в|PR|O\n\nТвери|S|I-LOC\n"},
    {
        "a.ann": "T1\tPER 0 4;8 13\tАнна Твери\nT2\tLOC 5 13\tв\nТвери\nR1\tIN Arg1:T1 Arg2:E1\nE1\tGo:T2 Who2:T1\n",
        "a.txt": TEXT,
    },
    {"a.objects": "1 Person 1 # Анна\n2 Org 1 2\n", "a.spans": "1 name 0 4\n2 loc_name 8 5\n", "a.txt": TEXT},
    {
        "anno.markup.xml": "<markup><entry><id>1</id><offset>0</offset><length>4</length></entry></markup>",
        "text.txt": "Анна тут".encode("cp1251"),
    },
    *({name: json.dumps(value, ensure_ascii=False)} for name, value in VALUES.items()),
    {"a.conll.gz": gzip.compress(CONLL, mtime=0)},
    {"a.conll.bz2": bz2.compress(CONLL)},
    {"a.conll.xz": lzma.compress(CONLL, preset=0)},
    {"a.zip": zipped("в/a.conll", CONLL)},
    {"a.tar": tarred("в/a.conll", "b.conll")},
    {"a.tgz": gzip.compress(tarred("a.conll"), mtime=0)},
]
CORPORA = [{name: each.encode() if isinstance(each, str) else each for name, each in one.items()} for one in CORPORA]
RECORDS = {
    "a.csv": TABLE,
    "a.tsv": 'title\tcontent\n"Заря" тут\tСнег\nа\t"б\nв"\n'.encode(),
    "a.jsonl": '{"text": "Анна", "id": [1]}\n\n{"Content": null}\n'.encode(),
    "a.json": '[\n{"text": "Анна"},\n{"text": "Снег"}]\n'.encode(),
    "a.txt.gz": gzip.compress(TEXT.encode(), mtime=0),
    "a.zip": zipped("в/a.csv", TABLE),
    "b.zip": zipped("a.csv.gz", gzip.compress(TABLE, mtime=0), zipfile.ZIP_LZMA),
}
TASKS = "factru, nerel:nested+relations,моя-1:mlp:2/5=~/a b/c=d"


def check_writers(documents, folder):
    for form in "conll", "label-studio", *["conllu"] * (kind_of(documents) == "words"):
        ner_mtl.write_corpus(documents, folder / f"copy-{form}", form)
    for form in "jsonl", "doccano", "brat":
        ner_mtl.write_corpus(documents, folder / f"copy-{form}", form)
        assert len(ner_mtl.read_corpus(folder / f"copy-{form}")) == len(documents)


def read_corpus(files):
    documents = []
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        with parsed_or_refused(files, naming=folder):
            documents = read_documents(Path(folder, next(iter(files))))
        with parsed_or_refused(files, naming="what was read must not be refused later"):
            for document in documents:
                check_document(document, kind_of(documents))
            if documents:
                check_writers(documents, Path(folder))
    return documents


def read_records(name, content):
    with TemporaryDirectory() as folder, parsed_or_refused(content, naming=name):
        Path(folder, name).write_bytes(content)
        records = list(RecordReader([Path(folder, name)]).read())
        assert all(isinstance(record.text, str) and record.line > 0 for record in records)
        return records


def read_tasks(spec):
    with parsed_or_refused(spec):
        entries = task_entries(spec)
        assert [entry[2:6] for entry in task_entries(",".join(map(str, entries)))] == [one[2:6] for one in entries]
        return entries


@pytest.mark.parametrize("files", CORPORA, ids=lambda files: next(iter(files)))
def test_fuzz_corpus_files(files):
    assert any(document.spans for document in read_corpus(files))
    for name, valid in files.items():
        for content in mutants(valid, 60):
            read_corpus(files | {name: content})


@pytest.mark.parametrize("name", VALUES)
def test_fuzz_json_values(name):
    for value in json_mutants(VALUES[name], 150):
        read_corpus({name: json.dumps(value).encode()})


@pytest.mark.parametrize("name", RECORDS)
def test_fuzz_records(name):
    assert len(read_records(name, RECORDS[name])) == 2
    for content in mutants(RECORDS[name]):
        read_records(name, content)


def test_fuzz_task_lists():
    assert len(read_tasks(TASKS)) == 3
    for spec in mutants(TASKS, 500):
        read_tasks(spec)
