"""CoNLL-U, for its universal parts of speech."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from ner_mtl.data.formats.columns import NEW_DOCUMENT, Mark, Row, build_documents
from ner_mtl.data.formats.writing import sentence_rows, unspaced
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.document import Document
from ner_mtl.errors import InputError

# Multiword tokens (1-2) and empty nodes (1.1) stand beside the words, and have no part of speech to learn.
_ID = re.compile(r"\d+([-.]\d+)?")


def _items(path: Path) -> Iterator[Row | Mark]:
    for number, line in numbered_lines(path):
        line = line.strip()
        if NEW_DOCUMENT.match(line):
            yield Mark.DOCUMENT
        elif not line:
            yield Mark.SENTENCE
        elif line[0] != "#":
            cells = line.split("\t") if "\t" in line else line.split()
            word_id = _ID.fullmatch(cells[0])
            if not word_id or len(cells) != 10 or not cells[1].strip():
                raise InputError(path, "expected the 10 tab-separated columns of CoNLL-U, a number first", number)
            if word_id[1]:
                continue
            if cells[3].strip() in ("", "_"):
                raise InputError(path, f"the word {cells[1]!r:.60} has no part of speech in column 4", number)
            if cells[0] == "1":
                yield Mark.SENTENCE
            yield Row(cells[1].strip(), cells[3].strip(), "" if "SpaceAfter=No" in cells[9] else " ")


def read_conllu(path: Path) -> list[Document]:
    return build_documents(path, _items(path), "words")


def write_conllu(documents: Iterable[Document], out: TextIO) -> None:
    for document in documents:
        out.write(f"# newdoc id = {unspaced(document.id)}\n")
        for count, rows in enumerate(sentence_rows(document, "words"), 1):
            out.write(f"# sent_id = {unspaced(document.id)}-{count}\n")
            out.write(f"# text = {''.join(f'{row.word}{row.space}' for row in rows).strip()}\n")
            for number, (word, tag, space) in enumerate(rows, 1):
                out.write(f"{number}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t{'_' if space else 'SpaceAfter=No'}\n")
            out.write("\n")
