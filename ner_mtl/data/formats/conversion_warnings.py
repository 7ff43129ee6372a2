"""What each output format cannot hold."""

from collections.abc import Sequence

from ner_mtl.data.formats.token_tags import NO_WORD_LABEL, fitted_sentences
from ner_mtl.data.formats.writing import unspaced
from ner_mtl.document import Document, TaskKind, flatten
from ner_mtl.text.spelling import LONE_SURROGATE


def _has_unfit_tokens(document: Document, form: str) -> bool:
    spans = [span for span in document.spans if form != "spacy" or not span.fragments]
    own = [list(sentence) for sentence in document.sentences or () if sentence]
    return bool(own) and own != fitted_sentences(document, spans)


def losses(documents: Sequence[Document], form: str, kind: TaskKind) -> list[str]:
    """A line for each kind of thing that would not read back, with its count."""
    spans = [span for document in documents for span in document.spans]
    relations = [relation for document in documents for relation in document.relations]
    counts = {"halves of emoji, written as ?": sum(len(LONE_SURROGATE.findall(one.id + one.text)) for one in documents)}
    if form in ("conll", "conllu", "label-studio"):
        counts["discontinuous spans, left out"] = broken = sum(bool(span.fragments) for span in spans)
    if form in ("conll", "conllu"):
        flat = sum(len(flatten(document.spans)) for document in documents)
        counts["spans that overlap a longer one, left out"] = len(spans) - broken - flat
        counts["relations, left out"] = len(relations)
        counts["empty documents, left out"] = sum(not document.text.strip() for document in documents)
    if form in ("conll", "conllu", "brat", "label-studio"):
        what = "unknown stretches, which will read back as " + ("labelled" if kind == "words" else "O")
        counts[what] = sum(len(document.unknown) for document in documents)
    if form == "conll":
        counts["the ids and exact spacing of documents"] = len(documents)
    if form == "label-studio":
        counts["their relations, left out"] = sum(bool(head.fragments or tail.fragments) for head, tail, _ in relations)
    if form in ("brat", "label-studio"):
        what = "the tokens of documents" + (", so word labels will read back as entities" if kind == "words" else "")
        counts[what] = sum(document.sentences is not None for document in documents)
    if form in ("spacy", "datasets", "parquet"):
        what = "the exact tokens of documents where a span cuts a token or a sentence, or a sentence is overlong"
        counts[what] = sum(_has_unfit_tokens(document, form) for document in documents)
    if form == "spacy" and kind == "words":
        counts["word labels within unknown stretches, left out"] = sum(
            span.label != NO_WORD_LABEL for one in documents for span in set(one.spans) - set(one.scorable(one.spans))
        )
        counts["relations, left out"] = len(relations)
    if form in ("conll", "conllu", "brat"):
        labels = {span.label for span in spans} | {relation.label for relation in relations}
        counts["labels with spaces, written with _"] = sum(label != unspaced(label) for label in labels)
    return [f"{what}: {count}" for what, count in counts.items() if count]
