"""spaCy's DocBin: `doc.ents` with a span group, or else parts of speech. spaCy is imported only for such a file."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from ner_mtl._internal.progress import progress
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.extras import (
    EXTRAS,
    Record,
    extras_checked,
    stored_offsets,
    stored_relations,
    stored_spans,
    surviving,
)
from ner_mtl.data.formats.registry import CorpusFormat, Splits, split_paths
from ner_mtl.data.formats.spacy_results import stored_results
from ner_mtl.data.formats.standoff import make_span
from ner_mtl.data.formats.token_tags import NO_WORD_LABEL, tags_of, unknown_stretches
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document, Offsets, Relation, Span, flatten
from ner_mtl.errors import InputError
from ner_mtl.tags import TagSet
from ner_mtl.text.tokens import tokenize

if TYPE_CHECKING:
    from spacy.tokens import Doc, DocBin
    from spacy.tokens import Span as SpacySpan

SPAN_GROUP = "sc"
_DISAGREE = "documents whose span group disagrees with doc.ents, of which only doc.ents is read"
_LOOSE_RELATIONS = "relations left out, as their spans were changed"


def _extras(doc: Doc) -> Record | None:
    return doc.spans[SPAN_GROUP].attrs.get(EXTRAS) if SPAN_GROUP in doc.spans else None


def _has(doc: Doc, attribute: str) -> bool:
    return len(doc) > 0 and doc.has_annotation(attribute)


def _spans(text: str, spans: Iterable[SpacySpan]) -> set[Span]:
    labelled = [span for span in spans if span.label_.strip() and text[span.start_char : span.end_char].strip()]
    return {make_span(text, [(span.start_char, span.end_char)], span.label_) for span in labelled}


def _tokens(doc: Doc, text: str) -> dict[int, Offsets]:
    """By their numbers in `doc`, without those of whitespace."""
    places = enumerate(doc.to_array(["IDX", "LENGTH"]).tolist())
    return {number: (start, start + size) for number, (start, size) in places if text[start : start + size].strip()}


def _sentences(doc: Doc, text: str, numbered: dict[int, Offsets]) -> list[list[Offsets]]:
    tokens = list(numbered.values())
    if doc.has_annotation("SENT_START"):
        counts = (doc.to_array("SENT_START") == 1).cumsum()[list(numbered)].tolist()
        ends = [place for place, (one, other) in enumerate(pairwise([*counts, None]), 1) if one != other]
    else:
        own = tokenize(text)
        ends = sorted(
            {bisect_left(tokens, (own.ends[end - 1],)) for end in own.sentence_ends[:-1]} - {0} | {len(tokens)}
        )
    return [tokens[first:end] for first, end in pairwise([0, *ends])]


def _words(doc: Doc, name: str, attribute: str) -> Document:
    tokens = _tokens(doc, text := doc.text)
    labels = [doc.vocab.strings[label] for label in doc.to_array(attribute)[list(tokens)].tolist()]
    spans = [Span(*token, label or NO_WORD_LABEL) for token, label in zip(tokens.values(), labels, strict=True)]
    unknown = unknown_stretches(list(tokens.values()), [not label for label in labels])
    return Document(name, text, spans, (), _sentences(doc, text, tokens), unknown or ())


def _entities(doc: Doc, name: str, group: str | None, reads_ents: bool) -> Document:
    from spacy.util import filter_spans

    numbered, extras = _tokens(doc, text := doc.text), _extras(doc)
    members = list(doc.spans.get(group, ()))
    spans, is_unknown = _spans(text, members), [group not in doc.spans] * len(numbered)
    tagged = next(iter(stored_results(doc).values()), {}) if reads_ents and not members else {}
    spans |= {make_span(text, [(start, end)], label) for start, end, label, _ in tagged.get("entities", ())}
    if reads_ents and (_has(doc, "ENT_IOB") or extras or group not in doc.spans):
        ents, is_unknown = _spans(text, doc.ents), (doc.to_array("ENT_IOB")[list(numbered)] == 0).tolist()
        flat_choices = ({span[:2] for span in flat} for flat in (flatten(spans), _spans(text, filter_spans(members))))
        if not (ents <= spans and {span[:2] for span in ents} in flat_choices):
            note(_DISAGREE, bool(spans))
            spans = ents
    tokens = list(numbered.values())
    has_sentences = extras["own_tokens"] if extras else doc.has_annotation("SENT_START")
    sentences = _sentences(doc, text, numbered) if has_sentences else None
    links = [Relation(Span(*head), Span(*tail), label) for head, tail, label, _ in tagged.get("relations", ())]
    relations = [link for link in links if link.head in spans and link.tail in spans]
    note(_LOOSE_RELATIONS, len(links) - len(relations))
    document = Document(name, text, sorted(spans), relations, sentences, unknown_stretches(tokens, is_unknown) or ())
    return _with_extras(document, extras, tokens) if extras else document


def _with_extras(document: Document, extras: Record, tokens: list[Offsets]) -> Document:
    stored = stored_spans(extras, document.text)
    spans = sorted({*document.spans, *(span for span in stored.values() if span.fragments)})
    relations = stored_relations(extras["relations"], surviving(stored, spans))
    note(_LOOSE_RELATIONS, len(extras["relations"]) - len(relations))
    by_tokens = replace(document, spans=spans, relations=sorted(relations))
    exact = replace(by_tokens, unknown=stored_offsets(extras["unknown"], document.text) or ())
    return exact if tags_of(exact, tokens, "entities") == tags_of(by_tokens, tokens, "entities") else by_tokens


def _layer(source: Path, docs: Sequence[Doc], asked: str | None) -> tuple[str, str | None]:
    """What to read: ents, pos, tag or a span group's name. With ents goes the group that may add nested spans."""
    groups = sorted({key for doc in docs for key, group in doc.spans.items() if len(group)})
    group = SPAN_GROUP if SPAN_GROUP in groups else groups[0] if len(groups) == 1 else None
    attributes = {"ents": "ENT_IOB", "pos": "POS", "tag": "TAG"}
    layers = [layer for layer, attribute in attributes.items() if any(_has(doc, attribute) for doc in docs)]
    if asked:
        if asked not in layers + groups:
            raise InputError(source, f"has no layer {asked}; it has: {', '.join(layers + groups) or 'none'}")
        return asked, asked if asked in groups else None
    if groups and not any(doc.ents or _extras(doc) for doc in docs):
        if not group:
            raise InputError(source, f"has the span groups {', '.join(groups):.200}; name one with --spans")
        layers = [group]
    if not layers and not all(map(_extras, docs)):
        raise InputError(source, "has no entities, span groups or parts of speech")
    unread = [other for other in groups if other != group]
    note(f"span groups that are not read unless --spans names one ({', '.join(unread):.200})", len(unread))
    return next(chain(layers, ["ents"])), group


@contextmanager
def _blamed_on(source: Path) -> Iterator[None]:
    """spaCy's parsers share no narrower kind of error."""
    try:
        yield
    except OSError, MemoryError:
        raise
    except Exception:
        raise InputError(source, "cannot be read as a spaCy DocBin: it is cut short, damaged or not one") from None


def docbin_documents(docbin: DocBin, source: Path, layer: str | None = None) -> list[Document]:
    from spacy.vocab import Vocab

    with _blamed_on(source):
        docs = list(progress(docbin.get_docs(Vocab()), f"unpacking {source.name}", len(docbin)))
    layer, group = _layer(source, docs, layer)
    documents = []
    for number, doc in enumerate(progress(docs, f"reading {source.name}"), 1):
        with extras_checked(source, f"the spans of document {number} do not fit its text"):
            name = str((_extras(doc) or doc.user_data).get("id", f"{source.stem}-{number}"))
            if layer in (group, "ents"):
                documents.append(_entities(doc, name, group, layer != group))
            elif (document := _words(doc, name, layer.upper())).spans:
                documents.append(document)
            else:
                note("documents with no tokens, left out")
    return documents


def _read(path: Path, options: ReadOptions) -> list[Document]:
    from spacy.tokens import DocBin

    with _blamed_on(path):
        docbin = DocBin().from_disk(path)
    return docbin_documents(docbin, path, options.spans or options.tags)


def _save(splits: Splits, path: Path, tag_set: TagSet) -> None:
    from ner_mtl.data.formats.docbin_writer import build_docbin

    for documents, file in split_paths(splits, path, ".spacy"):
        build_docbin(documents, tag_set).to_disk(file)


FORMAT = CorpusFormat(
    "spacy",
    [".spacy"],
    _read,
    save=_save,
    holds=["text", "nested", "discontinuous", "relations", "unknown", "tokens", "spaced labels"],
    options=["spans", "tags"],
    is_binary=True,
)
