"""A task's documents, split for training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ner_mtl.document import Document, TaskKind

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")


@dataclass(frozen=True)
class Corpus:
    name: str
    kind: TaskKind
    train: Sequence[Document]
    dev: Sequence[Document]
    test: Sequence[Document]

    def split(self, split: Split) -> Sequence[Document]:
        return getattr(self, split)
