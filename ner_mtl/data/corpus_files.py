"""Reading and writing a corpus in any format."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ner_mtl.data import conversion
from ner_mtl.data.corpus import Split
from ner_mtl.document import Document, Tagged, as_documents

Documents = Iterable[Document | Tagged]


def read_splits(source: str | PathLike[str], **options: Any) -> dict[Split | None, list[Document]]:
    """Read a corpus with the splits that it has. One with none is all under None."""
    return conversion.read_corpus(source)


def read_corpus(source: str | PathLike[str], **options: Any) -> list[Document]:
    """Read all the documents of a corpus."""
    return [document for part in read_splits(source, **options).values() for document in part]


def write_corpus(
    corpus: Documents | Mapping[Any, Documents], path: str | PathLike[str], format: str | None = None
) -> None:
    """Write documents, a tagger's results or a mapping of splits as a new file or folder."""
    parts = corpus if isinstance(corpus, Mapping) else {None: corpus}
    form = format or {suffix: name for name, suffix in conversion.SUFFIXES.items()}[Path(path).suffix]
    conversion.write_corpus({split: as_documents(part) for split, part in parts.items()}, form, path)
