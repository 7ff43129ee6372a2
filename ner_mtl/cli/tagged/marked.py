"""Entities marked in their text, for a terminal or a web page."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from ner_mtl.document import Span, flatten
from ner_mtl.runtime.results import Doc, Entity

_TERMINAL_COLOURS = 32, 34, 35, 33, 36, 31
# A text's own escape codes must not steer the terminal.
_show_controls = re.compile("\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]").sub

PAGE_OPENING = """<!doctype html>
<html lang="ru">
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
</style>
"""


def _stretches(doc: Doc) -> Iterator[tuple[str, Entity | None]]:
    """The whole text in order. Of candidates that overlap, the longest is shown, under its likeliest label."""
    likeliest = {entity[:2]: entity for entity in sorted(doc.entities, key=lambda entity: entity.score)}
    done = 0
    for span in flatten(Span(start, end, "") for start, end in likeliest):
        yield doc.text[done : span.start], None
        yield doc.text[span.start : span.end], likeliest[span[:2]]
        done = span.end
    yield doc.text[done:], None


def terminal_text(doc: Doc, labels: Sequence[str], coloured: bool) -> Iterator[str]:
    for text, entity in _stretches(doc):
        shown = _show_controls("\ufffd", f"[{text} {entity.label}]" if entity else text)
        if entity and coloured:
            shown = f"\x1b[1;{_TERMINAL_COLOURS[labels.index(entity.label) % len(_TERMINAL_COLOURS)]}m{shown}\x1b[0m"
        yield shown
    yield "\n"


def page_article(heading: str, doc: Doc, labels: Sequence[str]) -> Iterator[str]:
    yield f"<article><header>{escape(heading)}</header><p>"
    for text, entity in _stretches(doc):
        if entity is None:
            yield escape(text)
        else:
            hue = (140 + 137 * labels.index(entity.label)) % 360  # the golden angle keeps any number of labels apart
            attributes = f'style="--hue:{hue}" data-label="{escape(entity.label)}" title="{entity.score:.3f}"'
            yield f"<mark {attributes}>{escape(text)}</mark>"
    yield "</p></article>\n"
