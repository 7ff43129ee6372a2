"""FactRuEval-2016: NAME.txt, with NAME.objects (mentions) made of NAME.spans (names and descriptors)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.registry import CorpusFormat, beside
from ner_mtl.data.formats.standoff import make_span
from ner_mtl.data.io.reading import companion, located, numbered_lines, read_text
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.document import Document, Offsets

_LABELS = {"Person": "PER", "Org": "ORG", "Organization": "ORG", "Location": "LOC", "LocOrg": "LOC"}
# The parts that the contest's scorer counts. An object with none is unnamed.
_NAMES = {
    "PER": {"name", "surname", "patronymic", "nickname"},
    "ORG": {"org_name", "loc_name"},
    "LOC": {"org_name", "loc_name"},
}


class _Part(NamedTuple):
    start: int
    end: int
    kind: str


def _rows(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    lines = numbered_lines(path, encoding)
    return ((number, cells) for number, line in lines if (cells := line.partition("#")[0].split()))


def _read_objects(path: Path, encoding: str) -> list[tuple[int, str, list[_Part]]]:
    parts, objects = {}, []
    parts_path = companion(path, ".spans")
    for number, cells in _rows(parts_path, encoding):
        with located(parts_path, number, "expected an id, a type, a start and a length"):
            part_id, kind, start, length, *_ = cells
            parts[part_id] = _Part(int(start), int(start) + int(length), kind)
    for number, cells in _rows(path, encoding):
        with located(path, number, "expected an id, a type and ids from the .spans file"):
            _, kind, first, *others = cells
            if not parts.keys() >= {first, *others}:
                raise ValueError
            if kind in _LABELS:
                objects.append((number, _LABELS[kind], sorted(parts[part_id] for part_id in (first, *others))))
            else:
                note("objects that are no person, organisation or place, left out", 1, path, number)
    return objects


def _extent(parts: list[_Part]) -> Offsets:
    return parts[0].start, max(part.end for part in parts)


def _unbroken_runs(text: str, parts: list[_Part]) -> list[list[_Part]]:
    runs, end = [parts[:1]], parts[0].end
    for part in parts[1:]:
        if re.search(r"\w", text[end : part.start]):
            runs.append([])
        runs[-1].append(part)
        end = max(end, part.end)
    return runs


def _mention(text: str, label: str, parts: list[_Part], objects: set[Offsets]) -> Offsets | None:
    """The first unbroken stretch with a name in it, less a common noun in front: партия «Яблоко» gives Яблоко."""
    for run in _unbroken_runs(text, parts):
        if name := next((part for part in run if part.kind in _NAMES[label]), None):
            break
    else:
        return None
    start, end = _extent(run)
    # In "мэрия Москвы" and "пресс-служба Газпрома", the name alone means something else.
    names_another = (label, name.kind) == ("ORG", "loc_name") or (name.start, end) in objects
    is_legal_form = text[start : name.start].isupper()
    if not names_another and not is_legal_form:
        start = name.start
    inside = text[start:end]
    opens_quote = (
        inside.count("«") > inside.count("»") or inside.count("„") > inside.count("“") or inside.count('"') % 2
    )
    return start, end + bool(opens_quote and text.startswith(("»", "“", '"'), end))


def read_factru(path: Path, options: ReadOptions = DEFAULTS) -> list[Document]:
    text = read_text(companion(path, ".txt"), options.encoding)
    objects = _read_objects(path, options.encoding)
    extents = {_extent(parts) for _, _, parts in objects}
    spans = set()
    for number, label, parts in objects:
        if mention := _mention(text, label, parts, extents):
            with located(path, number):
                spans.add(make_span(text, [mention], label))
        else:
            note("objects with no name, left out", 1, path, number)
    return [Document(path.stem, text, sorted(spans))]


FORMAT = CorpusFormat(
    "factru",
    [".objects"],
    read_factru,
    main_files=beside(".objects", ".txt", ".spans", ".tokens", ".coref", ".facts"),
    is_standoff=True,
)
