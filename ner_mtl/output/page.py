"""Entities marked in their text on a web page, with each line's relations listed under it."""

from bisect import bisect_left
from collections.abc import Iterator
from html import escape
from pathlib import PurePath

from ner_mtl.data.raw_text import Record
from ner_mtl.heads.registry import is_nested
from ner_mtl.output.job import Job
from ner_mtl.output.marked import Closing, marked_text, other_form
from ner_mtl.output.registry import OutputFormat
from ner_mtl.runtime.results import Doc, Entity, Relation
from ner_mtl.tags import TagSet

_PAGE_OPENING = """<!doctype html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tagged texts</title>
<style>
:root { color-scheme: light dark; }
body { font: 1rem/1.9 system-ui, sans-serif; max-width: 52rem; margin: 1rem auto; padding: 0 1rem; }
article { border-bottom: 1px solid #8884; padding: .6rem 0; }
header { font-size: .75rem; opacity: .7; overflow-wrap: anywhere; }
p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
mark { background: hsl(var(--hue) 75% 55% / .3); color: inherit; border-radius: .25em; padding: .12em .25em; }
mark::after { content: attr(data-label); font-size: .65em; font-weight: 700; margin-left: .5em; white-space: nowrap; }
mark mark { padding: 0 .2em; outline: 1px solid hsl(var(--hue) 60% 45%); }
ul { list-style: none; margin: .3rem 0 .8rem; padding: 0 0 0 .8rem; border-left: 3px solid #8884; font-size: .85rem; }
li { overflow-wrap: anywhere; }
li b { font-size: .8em; margin: 0 .4em; }
</style>
"""


def _page_opening(job: Job) -> str:
    return _PAGE_OPENING.replace("{language}", "ja" if job.tagger.language == "ja" else "ru")


def _opening(entity: Entity, tags: TagSet, number: int | None, normal: bool = False) -> str:
    hue = (140 + 137 * tags.labels.index(entity.label)) % 360  # the golden angle keeps any number of labels apart
    label = escape(entity.label) + (f" {number}" if number else "") + escape(other_form(entity, normal))
    return f'<mark style="--hue:{hue}" data-label="{label}" title="{entity.score:.3f}">'


def _relation_list(relations: list[Relation], tags: TagSet, numbers: dict[Entity, int]) -> Iterator[str]:
    yield "</p><ul>"
    for source, target, label, score in relations:
        head, tail = (f"{_opening(end, tags, numbers[end])}{escape(end.text)}</mark>" for end in (source, target))
        yield f'<li>{head} <b title="{score:.3f}">{escape(label)} →</b> {tail}</li>'
    yield "</ul><p>"


def page_article(heading: str, doc: Doc, tags: TagSet, normal: bool) -> Iterator[str]:
    """Entities that have a relation are numbered, as the same words may stand in a text many times."""
    related = {entity for relation in doc.relations for entity in (relation.head, relation.tail)}
    numbers = {entity: number for number, entity in enumerate(sorted(related), 1)}
    relations = sorted(doc.relations, key=_end)
    place = depth = listed = 0
    yield f"<article><header>{escape(heading)}</header><p>"
    for part in marked_text(doc, is_nested(tags.head)):
        if isinstance(part, str):
            line, line_break, rest = part.partition("\n")
            due = bisect_left(relations, place + 1, listed, key=_end) if line_break and not depth else listed
            if due > listed:
                yield from (escape(line), *_relation_list(relations[listed:due], tags, numbers))
            yield escape(rest.lstrip("\r\n") if due > listed else part)
            place, listed = place + len(part), due
        else:
            depth += -1 if isinstance(part, Closing) else 1
            yield "</mark>" if isinstance(part, Closing) else _opening(part, tags, numbers.get(part), normal)
    if listed < len(relations):
        yield from _relation_list(relations[listed:], tags, numbers)
    yield "</p></article>\n"


def _end(relation: Relation) -> int:
    return max(relation.head.end, relation.tail.end)


def _render(doc: Doc, record: Record, job: Job) -> Iterator[str]:
    if doc.text.strip():
        yield from page_article(f"{PurePath(record.source).name}:{job.place(record)}", doc, job.tags, job.normal)


HTML = OutputFormat("html", _render, (".html", ".htm"), _page_opening, holds=("normal", "overlaps", "relations"))
