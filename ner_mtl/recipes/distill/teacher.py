"""A teacher's candidate spans with their probabilities, worked out once for each passage."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from ner_mtl._internal.database import open_database
from ner_mtl._internal.files import cache_folder
from ner_mtl.encoders.registry import ENCODERS
from ner_mtl.recipes.distill.fast_encoder import FastEncoder
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.tags import Heads

# Start, end, label, probability.
Candidate = tuple[int, int, str, float]

_LEAST_PROBABLE = 0.05
_PASSAGES_AT_ONCE = 512


def open_teacher(folder: ModelFolder) -> Tagger:
    has_plain_heads = all(tags.heads == Heads() for tags in folder.tasks.values())
    encoder = FastEncoder(folder.path) if ENCODERS[folder.encoder["kind"]].is_large and has_plain_heads else None
    return Tagger(folder, threads=torch.get_num_threads(), encoder=encoder)


def _key(passage: str) -> bytes:
    return hashlib.sha256(passage.encode(errors="surrogatepass")).digest()


def _label_missing(cache: sqlite3.Connection, folder: ModelFolder, passages: Sequence[str]) -> None:
    known = {key for (key,) in cache.execute("SELECT passage FROM candidates")}
    if not (missing := [passage for passage in passages if _key(passage) not in known]):
        return
    tagger = open_teacher(folder)
    with tqdm(desc="teacher", total=len(passages), initial=len(passages) - len(missing), disable=None) as bar:
        for first in range(0, len(missing), _PASSAGES_AT_ONCE):
            rows = []
            for doc in tagger.pipe(missing[first : first + _PASSAGES_AT_ONCE], list(tagger.tasks), _LEAST_PROBABLE):
                found = {
                    task: [(span.start, span.end, span.label, round(span.score, 3)) for span in spans]
                    for task, spans in doc.layers.items()
                }
                rows.append((_key(doc.text), json.dumps(found)))
            with cache:
                cache.executemany("INSERT OR REPLACE INTO candidates VALUES (?, ?)", rows)
            bar.update(len(rows))


def _read(path: Path, passages: Sequence[str]) -> Iterator[dict[str, list[Candidate]]]:
    with open_database(path) as cache:
        for passage in passages:
            (spans,) = cache.execute("SELECT spans FROM candidates WHERE passage = ?", [_key(passage)]).fetchone()
            yield json.loads(spans)


def candidates(folder: ModelFolder, passages: Sequence[str]) -> Iterator[dict[str, list[Candidate]]]:
    """For each passage, by task. The cache belongs to the teacher's weights, and holds no text."""
    with open_database(path := cache_folder() / "teachers" / f"{folder.fingerprint:08x}.sqlite") as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS candidates (passage BLOB PRIMARY KEY, spans TEXT)")
        _label_missing(cache, folder, passages)
    return _read(path, passages)
