"""Checking documents that a program hands over, as the readers check those in files."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from operator import index
from typing import Any

from ner_mtl.data.formats.standoff import make_span
from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import NerMtlError


def _span(text: str, given: Any) -> Span:
    try:
        start, end, label = given[:3]
        pieces = [(index(left), index(right)) for left, right in getattr(given, "fragments", ()) or [(start, end)]]
    except TypeError, ValueError, KeyError:
        raise ValueError(f"a span is Span(start, end, label) with whole offsets; found {given!r:.80}") from None
    if not isinstance(label, str) or not label.strip():
        raise ValueError(f"a label must be a name; found {label!r:.80}")
    return make_span(text, pieces, label)


def _checked(document: Document) -> Document:
    text = document.text
    if not isinstance(text, str):
        raise ValueError(f"the text must be a string; found {text!r:.80}")
    spans = dict.fromkeys(_span(text, span) for span in document.spans)
    relations = [Relation(_span(text, head), _span(text, tail), label) for head, tail, label in document.relations]
    for head, tail, label in relations:
        if head not in spans or tail not in spans or not isinstance(label, str):
            raise ValueError(f"the relation {label!r:.80} must have a name, and join two of the document's spans")
    for start, end in chain(document.unknown, *document.sentences or ()):
        if not 0 <= start <= end <= len(text):
            raise ValueError(f"the token or unknown stretch {start}-{end} does not fit {len(text)} characters")
    return replace(document, id=str(document.id), spans=list(spans), relations=list(dict.fromkeys(relations)))


def each_checked(items: object, name: str) -> Iterator[Document]:
    """Spans lose the whitespace at their edges, and their copies. A tagger's results get their numbers as ids."""
    if not isinstance(items, Iterable) or isinstance(items, str | bytes | Mapping):
        raise NerMtlError(f"{name}: expected a list of Documents, not {type(items).__name__}")
    for number, item in enumerate(items, 1):
        if not isinstance(item, Document) and not hasattr(item, "to_document"):
            raise NerMtlError(
                f"{name}: item {number} is {item!r:.60}, not a Document. "
                "Make one with ner_mtl.Document(id, text, spans), or read a file with ner_mtl.read_corpus"
            )
        document = item if isinstance(item, Document) else item.to_document(str(number))
        try:
            yield _checked(document)
        except (TypeError, ValueError) as error:
            raise NerMtlError(f"{name}: document {number} (id {document.id!r:.60}): {error}") from None


def checked_documents(items: object, name: str) -> list[Document]:
    if not (documents := list(each_checked(items, name))):
        raise NerMtlError(f"{name}: there are no documents")
    return documents
