"""The one table of corpus formats: their readers and writers, how each is told, and what each can hold."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TextIO

from ner_mtl._internal.registry import Registry
from ner_mtl.data.corpus import Split
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document, TaskKind
from ner_mtl.tags import TagSet

# A corpus with no splits is all under None.
Splits = Mapping[Split | None, Sequence[Document]]
Reader = Callable[[Path, ReadOptions], list[Document]]
Feature = Literal[
    "text", "nested", "discontinuous", "relations", "unknown", "tokens", "scores", "meta", "spaced labels"
]


@dataclass(frozen=True)
class CorpusFormat:
    """A way to store labelled documents in files.

    Args:
        name: What `--format` and `--to` call it.
        suffixes: The endings, such as ".xml", that tell its files. The first is given to files that are written.
        read: Gives the documents of one file, from its path and the `ReadOptions`.
        write: Writes documents to an open text file. It is also told their kind, "entities" or "words".
        save: In place of `write`, for a binary file or a folder: writes the splits, given with their labels, to a path.
        holds: What reads back after writing. A warning counts the rest.
        options: The `ReadOptions` that `read` obeys. Other ones are refused.
        recognizes: Tells a file by its first lines, where no format has its suffix.
        claims: Tells a file by its path, where a suffix cannot.
        companions: The other files that `read` reads with a file, such as a.txt with a.ann.
        check_folder: Raises `InputError` if the files of a folder are not a whole corpus.
        is_standoff: Whether a file is one document, named for its subject.
        is_binary: Whether its files are taken for copies when they lie beside a corpus in a text format.
    """

    name: str
    suffixes: Sequence[str] = ()
    read: Reader | None = None
    write: Callable[[Iterable[Document], TextIO, TaskKind], None] | None = None
    save: Callable[[Splits, Path, TagSet], None] | None = None
    holds: Collection[Feature] = ("text", "spaced labels")
    options: Collection[str] = ("encoding",)
    recognizes: Callable[[Sequence[str]], bool] | None = None
    claims: Callable[[Path], bool] | None = None
    companions: Callable[[Path], Iterable[Path]] | None = None
    check_folder: Callable[[Collection[Path]], None] | None = None
    is_standoff: bool = False
    is_binary: bool = False


FORMATS: Registry[CorpusFormat] = Registry("corpus format", "ner_mtl.formats", {})


def register_format(format: CorpusFormat) -> None:
    """Add a corpus format to every command and call that reads or writes corpora.

    Args:
        format: The format. An installed package can name it in the entry-point group `ner_mtl.formats` instead.
    """
    FORMATS.register(format.name, format)
