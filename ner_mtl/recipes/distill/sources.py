"""Unlabelled text, as passages that repeat no held-out text."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote
from uuid import uuid4

import numpy as np

from ner_mtl._internal.bounds import Positive
from ner_mtl._internal.files import cache_folder, file_sha256
from ner_mtl._internal.progress import progress
from ner_mtl.data.catalog.download import download_file
from ner_mtl.data.io.decoding import codec_name
from ner_mtl.data.options import ReadOptions
from ner_mtl.data.paths import read_documents
from ner_mtl.data.raw_text import RecordReader, TextOptions
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.document import Language
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.inputs import is_from_memory
from ner_mtl.text.layout import Layout
from ner_mtl.text.sentences import passage_ends
from ner_mtl.text.tokens import tokenize_visible

log = logging.getLogger(__name__)

_PASSAGE_TOKENS = 96
# The stem of a capitalised word that does not open a sentence.
_find_names = re.compile(r"(?<=[\w,] )[«\"(]?([A-ZА-ЯЁ]\w{1,5})").findall
_RARE, _MOST_RARE_NAMES, _RARE_NAME_WEIGHT = 3, 4, 3


@dataclass
class TextSource:
    """Unlabelled text.

    Args:
        path: A file or folder, or the address of a file to download.
        sha256: The digest of a file to download.
        name: What to call the download, if its own suffix does not tell its format.
        field: The key or column with the text, or several.
        labelled: The file is in a corpus format, such as CoNLL. Only its text is used.
        tokens: Take a sample of this size, which favours passages with rare names. By default, all.
        format: What one text is, as in `TextOptions`; if `labelled`, the corpus format.
        encoding: The encoding of its text files.
    """

    path: str
    sha256: str | None = None
    name: str | None = None
    field: str | list[str] | None = None
    labelled: bool = False
    tokens: Positive | None = None
    format: str | None = None
    encoding: Annotated[str, codec_name] = "utf-8"

    def within(self, folder: Path) -> "TextSource":
        return self if self.is_address else replace(self, path=str(folder / self.path))

    def updated(self, reading: Mapping[str, Any], tokens: int | None) -> "TextSource":
        """With the options that are given for all texts, as far as they are for this kind."""
        keys = () if is_from_memory(self.path) else ("encoding",) if self.labelled else reading
        return replace(self, tokens=tokens or self.tokens, **{key: reading[key] for key in keys if key in reading})

    def reading(self) -> TextOptions | ReadOptions:
        if not self.labelled:
            return TextOptions(self.format, self.field, self.encoding)  # type: ignore[arg-type]
        if isinstance(self.field, list):
            raise NerMtlError(f"{self.path} is labelled, so it has one field of text")
        return ReadOptions(self.format, self.encoding, self.field)

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.name or unquote(self.path)).name

    @property
    def is_address(self) -> bool:
        return self.path.startswith(("https://", "http://"))

    def local_path(self) -> Path:
        if not self.is_address:
            return Path(self.path)
        if not re.fullmatch("[0-9a-f]{64}", self.sha256 or ""):
            raise NerMtlError(f"{self.path} needs its sha256, as 64 lower-case hexadecimal digits")
        target = cache_folder() / "texts" / str(self.sha256) / self.file_name
        if not target.exists():
            download_file(self.path, str(self.sha256), target)
        return target

    def fingerprint(self) -> list[object]:
        """All that its texts depend on. A pipe can be read only once, so no two of its fingerprints are alike."""
        path, parts = self.local_path(), list[object](astuple(self))
        if parts[-2:] == [None, "utf-8"]:  # so that the digests of 0.3.0 hold
            del parts[-2:]
        for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            if not file.is_file():
                return [uuid4()]
            parts += str(file), file_sha256(file)
        return parts

    def texts(self) -> Iterable[str]:
        if isinstance(options := self.reading(), ReadOptions):
            return (document.text for document in read_documents(self.local_path(), options))
        return (record.text for record in RecordReader([self.local_path()], options).read())


class Passage(NamedTuple):
    text: str
    tokens: int


def _passages(text: str, language: Language) -> Iterator[Passage]:
    text = Layout(text).text  # or else a cut could part a pair of marks
    tokens = tokenize_visible(text, language)
    for first, end in pairwise([0, *passage_ends(tokens.sentence_ends, _PASSAGE_TOKENS)]):
        yield Passage(text[tokens.starts[first] : tokens.ends[end - 1]], end - first)


def sample(passages: list[Passage], tokens: int) -> list[Passage]:
    """A teacher's time is better spent on a new name than on the thousandth mention of an old one."""
    names = [set(_find_names(passage.text)) for passage in passages]
    counts = Counter(name for own in names for name in own)
    rare = np.array([sum(counts[name] <= _RARE for name in own) for own in names])
    weights = 1 + _RARE_NAME_WEIGHT * np.minimum(rare, _MOST_RARE_NAMES)
    order = np.argsort(np.random.default_rng(0).exponential(size=len(passages)) / weights)
    fits = np.cumsum([passages[number].tokens for number in order]) <= tokens
    return [passages[number] for number in sorted(order[fits])]


def read_passages(sources: Iterable[TextSource], held_out: RepeatIndex, language: Language) -> list[str]:
    """Each once. A text that repeats held-out text is left out whole, and so is any passage that does."""
    chosen: dict[str, None] = {}
    for source in sources:
        name, leaks = source.file_name, 0
        pool: dict[Passage, None] = {}
        for text in progress(source.texts(), name, unit="text"):
            if held_out.find(text) is None:
                pool |= dict.fromkeys(passage for passage in _passages(text, language) if passage.text not in chosen)
            else:
                leaks += 1
        drawn = list(pool) if source.tokens is None else sample(list(pool), source.tokens)
        kept = [passage for passage in drawn if held_out.find(passage.text) is None]
        chosen |= dict.fromkeys(passage.text for passage in kept)
        tokens, leaks = sum(passage.tokens for passage in kept), leaks + len(drawn) - len(kept)
        log.info("%s: %d tokens; texts left out for repeating dev or test text: %d", name, tokens, leaks)
    if not chosen:
        raise NerMtlError("there is no unlabelled text, once what repeats dev or test text is left out")
    return list(chosen)
