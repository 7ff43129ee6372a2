"""What is in a set of documents, as training will see it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ner_mtl._internal.progress import progress
from ner_mtl.document import Document, TaskKind, flatten
from ner_mtl.text.alignment import align


@dataclass
class Summary:
    documents: int = 0
    sentences: int = 0
    relations: int = 0
    words: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    # Spans that are discontinuous or overlap a longer one.
    lost_to_flattening: int = 0
    # Flat spans that end inside a token or cross a sentence end: each document's id and the span's text.
    inexact: list[tuple[str, str]] = field(default_factory=list)


def summarize(documents: Iterable[Document], kind: TaskKind) -> Summary:
    summary = Summary()
    for document in progress(documents, "counting"):
        alignment = align(document, kind)
        summary.documents += 1
        summary.sentences += len(alignment.tokens.sentence_ends)
        summary.relations += len(document.relations)
        summary.words.update(alignment.tokens.words)
        summary.labels.update(span.label for span in document.spans)
        summary.lost_to_flattening += len(document.spans) - len(flatten(document.spans))
        summary.inexact += [(document.id, document.text[span.start : span.end]) for span in alignment.inexact]
    return summary
