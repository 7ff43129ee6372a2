"""Writing a spaCy DocBin. Flat spans are `doc.ents`, and all continuous ones the span group that `spancat` reads."""

from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np
from spacy.attrs import NORM
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, DocBin, SpanGroup
from spacy.vocab import Vocab

from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.docbin import SPAN_GROUP
from ner_mtl.data.formats.extras import EXTRAS, extras_of
from ner_mtl.data.formats.token_tags import NO_WORD_LABEL, fitted_sentences, note_refitted, tags_of
from ner_mtl.document import Document, Offsets, flatten
from ner_mtl.tags import TagSet


def _covering(text: str, edges: Iterable[int]) -> tuple[list[Offsets], list[bool]]:
    """spaCy's tokens hold all of a text, but for one space after each. Returns them, and which have that space."""
    tokens: list[Offsets] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted({0, *edges, len(text)})):
        if text[start] == " " and spaces and not spaces[-1]:
            spaces[-1], start = True, start + 1
        if start < end:
            tokens.append((start, end))
            spaces.append(False)
    return tokens, spaces


def _set(doc: Doc, attribute: str, values: list[int]) -> None:
    doc.from_array([attribute], np.array([value % 2**64 for value in values], np.uint64))


def _doc(vocab: Vocab, document: Document, tag_set: TagSet) -> Doc:
    text, continuous = document.text, [span for span in document.spans if not span.fragments]
    sentences = fitted_sentences(document, continuous)
    note_refitted(document, sentences)
    tokens, spaces = _covering(text, chain(*chain(*sentences), *(span[:2] for span in continuous)))
    doc = Doc(vocab, [text[start:end] for start, end in tokens], spaces)
    openers = {0, *(sentence[0][0] for sentence in sentences[1:])}
    _set(doc, "SENT_START", [1 if start in openers else -1 for start, _ in tokens])
    tags, extras = tags_of(document, tokens, tag_set.kind), {EXTRAS: {"id": document.id, **extras_of(document)}}
    spans = {}
    if tag_set.kind == "words":
        unsure = set(document.spans) - set(document.scorable(document.spans))
        note("word labels within unknown stretches, left out", sum(span.label != NO_WORD_LABEL for span in unsure))
        note("relations, left out", len(document.relations))
        _set(doc, "TAG", [vocab.strings.add(tag or "") for tag in tags])
        if UNIVERSAL_TAGS.keys() >= set(tag_set.labels):
            _set(doc, "POS", [UNIVERSAL_TAGS[tag or ""] for tag in tags])
    else:
        spans = {span: doc.char_span(*span[:3], alignment_mode="expand") for span in continuous}
        missing = [doc[place : place + 1] for place, tag in enumerate(tags) if tag is None]
        doc.set_ents([spans[span] for span in flatten(continuous)], missing=missing)
    # Unlike user_data, a group's attrs outlast a DocBin that was made with the default settings.
    doc.spans[SPAN_GROUP] = SpanGroup(doc, name=SPAN_GROUP, attrs=extras, spans=spans.values())
    return doc


def build_docbin(documents: Iterable[Document], tag_set: TagSet) -> DocBin:
    vocab = Vocab(lex_attr_getters={NORM: str.lower})
    return DocBin(docs=(_doc(vocab, document, tag_set) for document in documents))
