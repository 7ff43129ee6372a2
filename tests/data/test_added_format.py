"""A format from outside the package, declared as an installed one would be."""

import os
import subprocess
import sys

from ner_mtl import read_corpus

PLUGIN = """
import json
from ner_mtl import CorpusFormat, Document, Span

def read(path, options):
    rows = (line.split("\\t") for line in path.read_text(options.encoding).splitlines())
    return [Document(name, text, [Span(*span) for span in json.loads(spans)]) for name, text, spans in rows]

def write(documents, out, kind):
    for document in documents:
        print(document.id, document.text, json.dumps([span[:3] for span in document.spans]), sep="\\t", file=out)

FORMAT = CorpusFormat("rows", [".rows"], read, write)
"""


def test_commands_read_and_write_a_format_from_an_entry_point(write, tmp_path):
    write("rows_plugin.py", PLUGIN)
    write("rows_plugin-1.dist-info/METADATA", "Name: rows_plugin\nVersion: 1\n")
    write("rows_plugin-1.dist-info/entry_points.txt", "[ner_mtl.formats]\nrows = rows_plugin:FORMAT\n")
    source = write("a.jsonl", '{"id": "a", "text": "Анна тут", "entities": [[0, 4, "PER"]], "year": 2020}')
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    def convert(*names):
        command = [sys.executable, "-m", "ner_mtl", "convert", *names]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True).stderr

    assert "rows cannot hold the field 'year'" in convert("a.jsonl", "b.rows")
    convert("b.rows", "c.jsonl")
    assert read_corpus(tmp_path / "c.jsonl") == read_corpus(source)
