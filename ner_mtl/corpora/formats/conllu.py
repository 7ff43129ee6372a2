"""CoNLL-U, read for its parts of speech."""

from pathlib import Path

from ner_mtl.corpora.reading import numbered_lines
from ner_mtl.document import Document, Span


def read_conllu(path: Path) -> list[Document]:
    documents = []
    text, spans = "", []
    for number, line in [*numbered_lines(path), (0, "")]:
        if not line and spans:
            documents.append(
                Document(f"{path.stem}:{len(documents) + 1}", text.rstrip(), spans, sentences=[[s[:2] for s in spans]])
            )
            text, spans = "", []
        cells = line.split("\t")
        if cells[0].isdigit():
            spans.append(Span(len(text), len(text) + len(cells[1]), cells[3]))
            text += cells[1] + ("" if "SpaceAfter=No" in cells[9] else " ")
    return documents
