"""The one table of corpus formats: their readers and writers, how each is told, and what each can hold."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from pathlib import Path
from typing import Literal, TextIO

from ner_mtl._internal.progress import progress
from ner_mtl._internal.registry import Registry
from ner_mtl.data.corpus import SPLITS, Split
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.data.io.streams import content_suffix
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.document import Document, TaskKind
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.tags import TagSet

# A corpus with no splits is all under None.
Splits = Mapping[Split | None, Sequence[Document]]
Reader = Callable[[Path, ReadOptions], list[Document]]
Feature = Literal[
    "text", "nested", "discontinuous", "relations", "unknown", "tokens", "scores", "meta", "span meta", "spaced labels"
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
        span_fields: The keys of `Document.span_meta` that it holds, if not all.
        options: The `ReadOptions` that `read` obeys. Other ones are refused.
        recognizes: Tells a file by its first lines that are not empty, where its suffix does not.
        claims: Tells a file by its path, where a suffix cannot.
        main_files: For a file that `read` reads with another, what that may be: a.ann for a.txt.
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
    span_fields: Collection[str] = ()
    options: Collection[str] = ("encoding",)
    recognizes: Callable[[Sequence[str]], bool] | None = None
    claims: Callable[[Path], bool] | None = None
    main_files: Callable[[Path], Iterable[Path]] | None = None
    check_folder: Callable[[Collection[Path]], None] | None = None
    is_standoff: bool = False
    is_binary: bool = False


# Where several recognize a file, the last one has it. Formats that are added come after these.
_BUILT_IN = {
    "conll": "conll:FORMAT",
    "table": "table:FORMAT",
    "jsonl": "jsonl:FORMAT",
    "label-studio": "label_studio:FORMAT",
    "doccano": "doccano:FORMAT",
    "wikiner": "wikiner:FORMAT",
    "conllu": "conllu:FORMAT",
    "kaggle": "kaggle:FORMAT",
    "webanno": "webanno:FORMAT",
    "brat": "brat:FORMAT",
    "factru": "factru:FORMAT",
    "persons1000": "persons:FORMAT",
    "spacy": "docbin:FORMAT",
    "datasets": "dataset_files:SAVED",
    "parquet": "dataset_files:PARQUET",
}
FORMATS: Registry[CorpusFormat] = Registry(
    "corpus format", "ner_mtl.formats", {name: f"{__package__}.{place}" for name, place in _BUILT_IN.items()}
)
# They have no mark of their own, and take the text files that no other format does.
_PLAIN = "conll", "table"
# The options that are about one file. The others are applied to a whole corpus.
_FILE_OPTIONS = [
    field.name for field in fields(ReadOptions) if field.name not in ("format", "labels", "group", *SPLITS)
]


def register_format(format: CorpusFormat) -> None:
    """Add a corpus format to every command and call that reads or writes corpora.

    Args:
        format: The format. An installed package can name it in the entry-point group `ner_mtl.formats` instead.
    """
    FORMATS.register(format.name, format)


def beside(suffix: str, *others: str) -> Callable[[Path], Iterable[Path]]:
    """A `main_files` for a format whose files share a name."""
    return lambda path: map(path.with_suffix, (suffix, suffix.upper())) if path.suffix.lower() in others else ()


def split_paths(splits: Splits, path: Path, suffix: str, dev: str = "dev") -> Iterator[tuple[Iterable[Document], Path]]:
    """Each split's documents, with their place in the folder `path`. A corpus with no splits goes to `path` itself."""
    for split, documents in splits.items():
        if split:
            path.mkdir(exist_ok=True)
        place = path / f"{dev if split == 'dev' else split}{suffix}" if split else path
        yield progress(documents, f"writing {split or path.name}"), place


class Detector:
    """Tells the format of each file of one corpus."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.stated = FORMATS[options.format] if options.format else None
        if self.stated and not self.stated.read:
            raise NerMtlError(f"the format {self.stated.name} can only be written")
        self.formats = [format for format in FORMATS.values() if format.read]
        self._given = [name for name in _FILE_OPTIONS if getattr(options, name) != getattr(DEFAULTS, name)]

    def by_name(self, path: Path) -> list[CorpusFormat]:
        suffix = content_suffix(path)
        claiming = [format for format in self.formats if format.claims and format.claims(path)]
        return claiming or [format for format in self.formats if suffix in format.suffixes]

    def main_file(self, path: Path) -> Path | None:
        """The file whose reader also reads this one, such as a.ann for a.txt."""
        formats = [self.stated] if self.stated else self.formats
        files = (file for format in formats if format.main_files for file in format.main_files(path))
        return next(filter(Path.is_file, files), None)

    def _candidates(self, path: Path) -> list[CorpusFormat]:
        named = [format for format in self.by_name(path) if format.name not in _PLAIN]
        rivals = [format for format in (named[1:] if named else self.formats) if format.recognizes]
        lines = (line.strip() for _, line in numbered_lines(path, self.options.encoding)) if rivals else ()
        opening = list(islice(filter(None, lines), 60))
        recognizing = [format for format in reversed(rivals) if format.recognizes and format.recognizes(opening)]
        return recognizing + (named[:1] or [FORMATS[name] for name in _PLAIN])

    def format_of(self, path: Path) -> CorpusFormat:
        """The likeliest format among those that obey all the options given."""
        candidates = [self.stated] if self.stated else self._candidates(path)
        for format in candidates:
            if all(name in format.options for name in self._given):
                return format
        unused = next(name for name in self._given if name not in candidates[0].options)
        taken = ", ".join(f"--{name}" for name in candidates[0].options) or "none of these options"
        raise InputError(path, f"--{unused} does not apply to the format {candidates[0].name}, which takes {taken}")
