"""The input files of command_times.py. No text is repeated, so deduplication and caches gain nothing unreal."""

import json
import os
import random
import re
from functools import cache
from pathlib import Path

import ner_mtl
from ner_mtl import write_corpus
from ner_mtl._internal.files import atomic_path
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document, Span

BERT = {"model": "scratch", "layers": 1, "hidden_size": 64, "vocabulary_size": 2000, "epochs": 1}
PLANS = {
    "sweep.yaml": {"sampler": "grid", "space": {"bilstm.dropout": [0.1, 0.3]}},
    "bert.yaml": BERT,
    "strategies.yaml": {
        "seeds": [1],
        "pretraining": BERT | {"buckets": [128]},
        "training": {"trainer.max_epochs": 1, "data.min_epoch_batches": 1, "heads.hidden_size": 32},
    },
}


def _shuffled(texts):
    distinct = list(dict.fromkeys(filter(None, (" ".join(text.split()) for text in texts))))
    return random.Random(0).sample(distinct, len(distinct))


def _raw(folder):
    return (record.text for record in RecordReader([Path(os.environ["NER_MTL_DATA"], "text", folder)]).read())


@cache
def _news():
    return _shuffled(_raw("news"))


@cache
def _abstracts():
    return _shuffled(line.removeprefix("Abstract: ") for line in _raw("materials_en") if line.startswith("Abstract: "))


def _first(texts, words):
    for text in texts:
        yield " ".join(own := text.split()[:words])
        if not (words := words - len(own)):
            return
    raise ValueError(f"the texts are {words:,} words short")


def _write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


@cache
def _labelled(words):
    return [
        Document(str(number), doc.text, [Span(*entity[:3]) for entity in doc.entities])
        for number, doc in enumerate(ner_mtl.load().pipe(_first(_news(), words)))
    ]


def _write(path, words):
    texts = list(_first(_abstracts() if path.name == "english.txt" else _news(), words))
    match path.name:
        case "news.txt" | "english.txt":
            _write_lines(path, texts)
        case "general.txt" | "domain.txt":
            _write_lines(path, texts[path.name == "domain.txt" :: 2])
        case "sentences.txt":
            _write_lines(path, (sentence for text in texts for sentence in re.split(r"(?<=[а-я]{3}\.) ", text)))
        case "glossary.txt":
            phrases = r"\b[а-я]{3,}(?:ый|ий|ая|ое) [а-я]{4,}\b"
            _write_lines(path, sorted({phrase for text in texts for phrase in re.findall(phrases, text)}))
        case "news.parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path)
        case "corpus.jsonl" | "corpus.spacy" | "corpus.parquet":
            write_corpus(_labelled(words), path, path.suffix[1:])
        case "relations.jsonl":
            write_corpus(load_tasks("nerel")[0].train[:10], path, "jsonl")
        case plan:
            path.write_text(json.dumps(PLANS[plan]))


def input_file(folder, name, words):
    """The file with this name and about this many words, made if it is missing."""
    if not (path := folder / str(words) / name).exists():
        with atomic_path(path) as draft:
            _write(draft, words)
    return path
