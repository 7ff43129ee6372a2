"""Native WikiNER: a sentence a line of token|POS|tag, and a blank line between articles."""

from collections.abc import Iterator
from pathlib import Path

from ner_mtl.data.formats.columns import Mark, Row, build_documents, is_entity_tag
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.document import Document
from ner_mtl.errors import InputError


def _items(path: Path) -> Iterator[Row | Mark]:
    lines = [(number, line.strip()) for number, line in numbered_lines(path)]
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


def read_wikiner(path: Path) -> list[Document]:
    return build_documents(path, _items(path), "entities")
