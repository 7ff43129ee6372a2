"""`--tasks`: a list such as `factru,pos,mine=path/to/corpus`."""

import os
import re
import zlib
from pathlib import Path

from ner_mtl.corpora.corpus import Corpus
from ner_mtl.corpora.formats.brat import read_brat
from ner_mtl.corpora.formats.conllu import read_conllu
from ner_mtl.corpora.formats.factru import read_factru
from ner_mtl.corpora.sample import SAMPLE_FOLDER, read_marked_entities, read_tagged_words
from ner_mtl.corpora.splits import set_aside
from ner_mtl.errors import NerMtlError


def parse_tasks(spec: str) -> dict[str, Path | None]:
    """Each task's name, with the path of its corpus unless it is a named one."""
    tasks: dict[str, Path | None] = {}
    for item in spec.split(","):
        name, _, path = item.strip().partition("=")
        if name in tasks or not re.fullmatch(r"\w+", name):
            raise NerMtlError(f"bad task {name}")
        tasks[name] = Path(path) if path else None
    return tasks


def _load(name: str) -> Corpus:
    if name in ("sample_news", "sample_business", "sample_pos"):
        words = name == "sample_pos"
        documents = (read_tagged_words if words else read_marked_entities)(SAMPLE_FOLDER / f"{name[7:]}.txt")
        rest, held_out = set_aside(documents, "test")
        return Corpus(name, "words" if words else "entities", *set_aside(rest, "dev"), held_out)
    folder = Path(os.environ["NER_MTL_DATA"], name)

    def read(reader, pattern):  # type: ignore[no-untyped-def]
        return [document for path in sorted(folder.glob(pattern)) for document in reader(path)]

    if name == "factru":
        train, dev = set_aside(read(read_factru, "devset/*.objects"), "dev")
        return Corpus(name, "entities", train, dev, read(read_factru, "testset/*.objects"))
    if name == "nerel":
        return Corpus(name, "entities", *(read(read_brat, f"{split}/*.ann") for split in ("train", "dev", "test")))
    if name == "pos":
        return Corpus(name, "words", *(read(read_conllu, p) for p in ("ru_[pt]*.conllu", "*gsd*dev*", "*gsd*test*")))
    if name != "persons1000":
        raise NerMtlError(f"unknown task {name}")
    train, dev, test = [], [], []
    for document in read(read_brat, "*.ann"):
        digest = zlib.crc32(f"{document.id}.ann".encode())
        (test if digest % 5 == 0 else dev if digest % 10 == 1 else train).append(document)
    return Corpus(name, "entities", train, dev, test)


def load_tasks(spec: str) -> list[Corpus]:
    return [_load(name) for name in parse_tasks(spec)]
