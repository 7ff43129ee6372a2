"""Native WikiNER: a sentence a line of token|POS|tag, and a blank line between articles."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ner_mtl.data.formats.columns import Mark, Row, build_documents, is_entity_tag
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document
from ner_mtl.errors import InputError

_LINE = re.compile(r"(?:(?>\S[^\s|]*\|[^\s|]*\|\S+)(?: +|$))+")


def _items(path: Path, encoding: str) -> Iterator[Row | Mark]:
    lines = [(number, line.strip()) for number, line in numbered_lines(path, encoding)]
    filled = [number for number, line in lines if line]
    if filled and filled[-1] - filled[0] >= len(filled):
        yield Mark.DOCUMENT
    for number, line in lines:
        for token in filter(None, line.split(" ")):
            cells = token.rsplit("|", 2)
            if len(cells) != 3 or not is_entity_tag(cells[2]):
                raise InputError(path, f"expected token|POS|tag, found {token[:60]!r}", number)
            if cells[0].strip():
                yield Row(cells[0].strip(), cells[2])
        if line or (filled and number > filled[0]):
            yield Mark.SENTENCE if line else Mark.DOCUMENT


def _read(path: Path, options: ReadOptions) -> list[Document]:
    note("files whose parts of speech are not read", 1, path)
    return build_documents(path, _items(path, options.encoding), "entities")


def _recognizes(lines: Sequence[str]) -> bool:
    first = next((line for line in lines if line[0] != "#"), "")
    return bool(_LINE.fullmatch(first)) and is_entity_tag(first.rpartition("|")[2])


FORMAT = CorpusFormat("wikiner", read=_read, recognizes=_recognizes)
