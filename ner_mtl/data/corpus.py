"""A task's documents, split for training."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ner_mtl.document import Document, TaskKind
from ner_mtl.tags import Heads

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")


@dataclass(frozen=True)
class Corpus:
    name: str
    kind: TaskKind
    train: Sequence[Document]
    dev: Sequence[Document]
    test: Sequence[Document]
    heads: Heads = Heads()  # noqa: RUF009

    def split(self, split: Split) -> Sequence[Document]:
        return getattr(self, split)

    @property
    def documents(self) -> list[Document]:
        return [*self.train, *self.dev, *self.test]

    def checksum(self) -> int:
        """Changes when a text, a label that is learnt, or the split does."""
        content: list = [[(one.text, [*one.spans, *one.unknown]) for one in self.split(split)] for split in SPLITS]
        if self.heads.relations:
            content += [document.relations for document in self.documents]
        return zlib.crc32(repr(content).encode())


def _labels_every_token(document: Document) -> bool:
    tokens = [token for sentence in document.sentences or () for token in sentence]
    return bool(tokens) and tokens == [span[:2] for span in document.spans]


def kind_of(documents: Iterable[Document]) -> TaskKind:
    """A blank document fits either kind."""
    verdicts = (_labels_every_token(document) for document in documents if document.text.strip())
    return "words" if next(verdicts, False) and all(verdicts) else "entities"
