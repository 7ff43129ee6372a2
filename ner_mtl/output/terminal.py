"""Entities marked in their text, as a terminal shows them."""

import os
from collections.abc import Iterator

from ner_mtl._internal.logs import printable
from ner_mtl.data.raw_text import Record
from ner_mtl.heads.registry import is_nested
from ner_mtl.output.job import Job
from ner_mtl.output.marked import Closing, marked_text, other_form
from ner_mtl.output.registry import OutputFormat
from ner_mtl.runtime.results import Doc

_COLOURS = 32, 34, 35, 33, 36, 31


def _render(doc: Doc, record: Record, job: Job) -> Iterator[str]:
    tags, coloured = job.tags, job.on_terminal and not os.environ.get("NO_COLOR")
    colours = ["\x1b[0m" * coloured]
    for part in marked_text(doc, is_nested(tags.head)):
        if isinstance(part, str):
            yield printable(part, keep_lines=True)
        elif isinstance(part, Closing):
            colours.pop()
            yield printable(f" {part.entity.label}{other_form(part.entity, job.normal)}]") + colours[-1]
        else:
            colours.append(f"\x1b[1;{_COLOURS[tags.labels.index(part.label) % len(_COLOURS)]}m" * coloured)
            yield colours[-1] + "["
    yield "\n"
    for head, tail, label, _ in doc.relations:
        yield printable("  " + " ".join(f"{head.text} -{label}-> {tail.text}".split())) + "\n"


TEXT = OutputFormat("text", _render, holds=("normal", "overlaps", "relations", "colours"))
