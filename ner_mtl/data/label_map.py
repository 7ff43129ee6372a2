"""Renaming, merging and dropping labels."""

import json
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)

LabelMap = Mapping[str, str | None]
_DROPPED = None, "", "O"


def parse_label_map(text: str) -> LabelMap:
    """From `OLD=NEW,OTHER=NEW,DROPPED=`, or from a JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(labels := json.loads(text), dict):
            return check_label_map(labels)
    labels = {}
    for pair in filter(str.strip, text.split(",")):
        old, equals, new = map(str.strip, pair.partition("="))
        if not (old and equals) or "=" in new:
            raise NerMtlError(
                f"cannot read {pair!r:.60} as OLD=NEW. To rename one label and drop another, "
                "write --labels PERSON=PER,MISC= or, in --tasks, NAME:labels=[PERSON=PER,MISC=]=PATH"
            )
        if labels.setdefault(old, new or None) != (new or None):
            raise NerMtlError(f"the label map has two new names for {old}")
    return labels


def format_label_map(labels: LabelMap) -> str:
    """The text that `parse_label_map` reads back."""
    if all(
        name.strip() == name and set(name).isdisjoint(",=[]{") for name in filter(None, [*labels, *labels.values()])
    ):
        return ",".join(f"{old}={new or ''}" for old, new in labels.items())
    return json.dumps(dict(labels), ensure_ascii=False)


def check_label_map(labels: object) -> LabelMap:
    if not isinstance(labels, Mapping) or not all(
        old and isinstance(old, str) and isinstance(new, str | None) for old, new in labels.items()
    ):
        raise NerMtlError(f"labels maps names to names or None, as {{'PERSON': 'PER'}} does; found {labels!r:.100}")
    return labels


def labels_in(documents: Iterable[Document]) -> set[str]:
    """Of spans and of relations."""
    return {item.label for document in documents for items in (document.spans, document.relations) for item in items}


def warn_of_unused(labels: LabelMap, present: Iterable[str], name: str) -> None:
    if unused := check_label_map(labels).keys() - (present := sorted(present)):
        message = "%s: the label map names %s, but the labels are %s"
        log.warning(message, name, ", ".join(sorted(unused)), ", ".join(present) or "none")


def new_label(label: str, labels: LabelMap) -> str | None:
    """None if it is dropped."""
    return None if label in labels and labels[label] in _DROPPED else labels.get(label, label)


def relabel(document: Document, labels: LabelMap) -> Document:
    """Spans that become equal merge, and a dropped span takes its relations with it."""
    if not labels:
        return document
    spans = {span: span._replace(label=label) for span in document.spans if (label := new_label(span.label, labels))}
    relations = {
        old: Relation(spans[old.head], spans[old.tail], label)
        for old in document.relations
        if old.head in spans and old.tail in spans and (label := new_label(old.label, labels))
    }
    renamed: dict[Span | Relation, Span | Relation] = dict([*spans.items(), *relations.items()])
    by_score = sorted(document.scores.items(), key=lambda pair: pair[1])  # of merged spans, the highest stays
    return replace(
        document,
        spans=list(dict.fromkeys(spans.values())),
        relations=list(dict.fromkeys(relations.values())),
        scores={renamed[old]: score for old, score in by_score if old in renamed},
        span_meta={spans[old]: keys for old, keys in document.span_meta.items() if old in spans},
    )
