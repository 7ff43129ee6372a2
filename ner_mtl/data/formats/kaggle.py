"""The Kaggle POS layout: index, position in the sentence, word and POS#features, under a header."""

import re
from collections.abc import Iterator
from pathlib import Path

from ner_mtl.data.formats.columns import Mark, Row, build_documents, unquoted
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document
from ner_mtl.errors import InputError

# Tab-separated as published, or as a spreadsheet saves it again.
_ROW = re.compile(r'"?\d+(?:\.0)?"?([\t;,]) *"?(\d{1,9})(?:\.0)?"?\1 *(\S.*?)\1 *"?(\w+)#.*')


def _items(path: Path, encoding: str) -> Iterator[Row | Mark]:
    previous = None
    for number, line in numbered_lines(path, encoding):
        line = line.strip()
        if row := _ROW.fullmatch(line):
            position, word = int(row[2]), unquoted(row[3].strip()).strip()
            if previous is not None and position <= previous:
                yield Mark.SENTENCE
            previous = position
            if word:
                yield Row(word, row[4])
        elif line.strip('\t;," ') and (previous is not None or re.match(r"\d+[\t;,]", line)):
            raise InputError(path, "expected an index, a position, a word and POS#features", number)


def _read(path: Path, options: ReadOptions) -> list[Document]:
    note("files whose grammar features, after the #, are not read", 1, path)
    return build_documents(path, _items(path, options.encoding), "words")


FORMAT = CorpusFormat("kaggle", read=_read, recognizes=lambda lines: any(map(_ROW.fullmatch, lines[:10])))
