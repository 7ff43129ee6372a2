"""Splitting a spaCy `Doc`'s tokens, so that an entity that ends inside one can be a `Span`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc, SpanGroup

_INHERITED = ["TAG", "POS", "MORPH", "ENT_TYPE", "ENT_ID", "ENT_KB_ID", "ENT_IOB", "SENT_START", "DEP", "HEAD"]
_INSIDE, _BEGINS = 1, 3  # values of ENT_IOB


def _cuts(doc: Doc, offsets: Iterable[int]) -> dict[int, list[int]]:
    """By token number, the places within the token."""
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).astype(np.int64).T
    places = np.unique(list(offsets))
    numbers = starts.searchsorted(places, "right") - 1
    cuts = defaultdict(list)
    for number, within in zip(numbers.tolist(), (places - starts[numbers]).tolist(), strict=True):
        if 0 < within < lengths[number]:
            cuts[number].append(within)
    return cuts


def _inherited(doc: Doc, parents: np.ndarray) -> np.ndarray:
    """The annotation of the new tokens. A token's first part takes its place in the tree, and the rest hang on that."""
    values = doc.to_array(_INHERITED).view(np.int64)[parents]
    *_, iob, sentence_starts, relations, heads = values.T
    has_sentences = doc.has_annotation("SENT_START") and (len(doc) > 1 or sentence_starts[0] == 1)
    is_later = np.diff(parents, prepend=-1) == 0
    iob[is_later & (iob == _BEGINS) & (values[:, _INHERITED.index("ENT_TYPE")] != 0)] = _INSIDE
    sentence_starts[is_later] = -1 if has_sentences else 0
    if doc.has_annotation("DEP"):
        heads[:] = parents.searchsorted(np.where(is_later, parents, parents + heads)) - np.arange(len(parents))
        relations.view(np.uint64)[is_later] = doc.vocab.strings.add("dep")
    return values.view(np.uint64)


def split_tokens(doc: Doc, offsets: Iterable[int]) -> None:
    """Make each character offset a token's edge, and keep what earlier components have set.

    spaCy's retokenizer alone gives a new token its neighbour's tags, and leaves span groups on the old token numbers.
    """
    cuts = _cuts(doc, offsets)
    parents = np.sort([*range(len(doc)), *(number for number, places in cuts.items() for _ in places)])
    annotation, tensor, has_lemmas = _inherited(doc, parents), doc.tensor, doc.has_annotation("LEMMA")
    groups = {
        key: (group, [(span.start_char, span.end_char, span.label, span.kb_id, span.id) for span in group])
        for key, group in doc.spans.items()
    }
    doc.tensor = tensor[:0]
    with doc.retokenize() as retokenizer:
        for number, places in cuts.items():
            token = doc[number]
            parts = [token.text[start:end] for start, end in pairwise([0, *places, None])]
            lemmas = parts if has_lemmas else [""] * len(parts)
            retokenizer.split(token, parts, [(token, 0)] * len(parts), {"LEMMA": lemmas})
    doc.from_array(_INHERITED, annotation)
    doc.tensor = tensor[parents] if tensor.size else tensor
    for key, (group, fields) in groups.items():
        spans = [
            doc.char_span(start, end, label, kb_id, alignment_mode="expand", span_id=span_id)
            for start, end, label, kb_id, span_id in fields
        ]
        doc.spans[key] = SpanGroup(doc, name=group.name, attrs=group.attrs, spans=[span for span in spans if span])
