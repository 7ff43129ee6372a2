"""The three small corpora inside the package, which need no download."""

import re
from pathlib import Path

from ner_mtl.data.formats.columns import Row, build_document
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.document import Document, Span

SAMPLE_FOLDER = Path(__file__).parents[2] / "sample"
_MARKED = re.compile(r"\[(.+?)\|(\w+)\]")


def _sentences(path: Path) -> list[tuple[str, str]]:
    return [(f"{path.stem}-{number}", line) for number, line in numbered_lines(path) if line and line[0] != "#"]


def read_marked_entities(path: Path) -> list[Document]:
    documents = []
    for name, line in _sentences(path):
        text, *pieces = _MARKED.split(line)
        spans = []
        for entity, label, after in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
            spans.append(Span(len(text), len(text + entity), label))
            text += entity + after
        documents.append(Document(name, text, spans))
    return documents


def read_tagged_words(path: Path) -> list[Document]:
    return [
        build_document(name, [[Row(*token.rpartition("/")[::2]) for token in line.split()]], "words")
        for name, line in _sentences(path)
    ]
