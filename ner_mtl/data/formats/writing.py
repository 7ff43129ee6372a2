"""What the writers share: a document as rows of tokens with tags."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ner_mtl.data.formats.columns import Row
from ner_mtl.data.formats.token_tags import fitted_sentences, tags_of
from ner_mtl.document import Document, TaskKind, flatten
from ner_mtl.text.alignment import visible_words


def unspaced(label: str) -> str:
    return "_".join(label.split())


def sentence_rows(document: Document, kind: TaskKind) -> Iterator[list[Row]]:
    """The corpus's own tokens, or else ours, tagged in IOB2 for entities.

    Every flat span is kept exactly: tokens are cut at its edges, and no sentence ends inside it.
    """
    flat = replace(document, spans=flatten(document.spans), unknown=())
    sentences = fitted_sentences(flat, flat.spans)
    tokens = list(chain.from_iterable(sentences))
    tags, starts = iter(tags_of(flat, tokens, kind)), {start for start, _ in tokens}
    words = iter(visible_words(flat, tokens))
    for sentence in sentences:
        yield [
            Row(" ".join(next(words).split()), unspaced(next(tags) or "O"), "" if end in starts else " ")
            for _, end in sentence
        ]
