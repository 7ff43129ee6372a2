"""What a task's heads are taught: each document's spans and relations in tokens, and the labels among them."""

from collections.abc import Sequence
from typing import NamedTuple

from ner_mtl._internal.registry import resolved
from ner_mtl.data.corpus import Corpus
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.gold import gold_of
from ner_mtl.heads.registry import HEADS, is_nested
from ner_mtl.tags import Heads, RelationSet, TagSet, TokenSpan
from ner_mtl.text.alignment import Alignment, align, sentence_of, token_span
from ner_mtl.training.options import RunOptions

TokenRelation = tuple[TokenSpan, TokenSpan, str]


class Labelled(NamedTuple):
    """A corpus's training documents."""

    alignments: list[Alignment]
    relations: list[list[TokenRelation]]


def _nested(document: Document, flat: Alignment) -> Alignment:
    spans = {token_span(flat.tokens, span) for span in document.spans if not span.fragments}
    return flat._replace(spans=sorted(span for span in spans if span[0] < span[1]))


def _relations(document: Document, alignment: Alignment, heads: Heads) -> list[TokenRelation]:
    """Those within a sentence, between spans that are taught."""
    tokens, taught = alignment.tokens, set(alignment.spans)
    found = []
    for head, tail, label in gold_of(document, heads.entities).relations if heads.relations else ():
        pair = token_span(tokens, head), token_span(tokens, tail)
        if sentence_of(tokens, head) == sentence_of(tokens, tail) and pair[0] != pair[1] and taught.issuperset(pair):
            found.append((*pair, label))
    return found


def label_corpus(corpus: Corpus) -> Labelled:
    if corpus.kind == "words" and (is_nested(corpus.heads.entities) or corpus.heads.relations):
        raise NerMtlError(f"{corpus.name} has a label for every word, so it takes a flat head, not {corpus.heads}")
    alignments = [align(document, corpus.kind) for document in corpus.train]
    if is_nested(corpus.heads.entities):
        alignments = list(map(_nested, corpus.train, alignments))
    return Labelled(
        alignments, [_relations(*pair, corpus.heads) for pair in zip(corpus.train, alignments, strict=True)]
    )


def _relation_set(name: str, relations: Sequence[TokenRelation], reach: int) -> RelationSet:
    if not relations:
        raise NerMtlError(
            f"{name}: no training sentence has a relation between two of its entities. Leave out +relations; or, if "
            f"the related entities lie inside others, use {name}:nested+relations."
        )
    type_pairs = {(head[2], tail[2]) for head, tail, _ in relations}
    return RelationSet(tuple(sorted({label for _, _, label in relations})), tuple(sorted(type_pairs)), reach)


def tag_set(corpus: Corpus, labelled: Labelled, options: RunOptions) -> TagSet:
    spans = [span for alignment in labelled.alignments for span in alignment.spans]
    kind = HEADS[corpus.heads.entities]
    max_width, relations = resolved(kind.module).max_width(spans, options.of(kind)), None
    if corpus.heads.relations:
        relations = _relation_set(
            corpus.name, [each for own in labelled.relations for each in own], options.heads.reach
        )
    labels = tuple(sorted({label for _, _, label in spans}))
    return TagSet(corpus.kind, labels, corpus.heads.entities, max_width, relations)
