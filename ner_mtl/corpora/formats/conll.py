"""CoNLL columns: a token a line with its tag last, and a blank line between sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from ner_mtl.corpora.formats.columns import NEW_DOCUMENT, Mark, Row, build_documents, is_entity_tag
from ner_mtl.corpora.reading import numbered_lines
from ner_mtl.corpora.writing import sentence_rows
from ner_mtl.document import Document, TaskKind
from ner_mtl.errors import InputError

_TAG_HEADINGS = frozenset({"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "pos", "upos", "тег"})
_COMMENT = re.compile(r"#[^\t]* = |# [^\t]* [^\t]*$")


def _cells(line: str) -> list[str]:
    if "\t" in line.strip(" \t") or line.startswith(("\t", " \t")):
        return [cell.strip() for cell in line.rstrip().split("\t")]
    return [cell for cell in line.strip(" \t").split(" ") if cell] if line.strip() else []


def _is_comment(line: str, cells: list[str]) -> bool:
    return line.startswith("#") and (len(cells) == 1 or bool(_COMMENT.match(line) and not is_entity_tag(cells[-1])))


def _read_table(path: Path) -> tuple[list[list[str] | Mark], dict[int, list[str]]]:
    """Rows and breaks in order, and the rows alone by line number."""
    items: list[list[str] | Mark] = []
    rows: dict[int, list[str]] = {}
    for number, line in numbered_lines(path):
        cells = _cells(line)
        if line.startswith("-DOCSTART-") or NEW_DOCUMENT.match(line):
            items.append(Mark.DOCUMENT)
        elif not any(cells):
            items.append(Mark.SENTENCE)
        elif _is_comment(line, cells):
            continue
        elif rows or len(cells) == 1 or cells[-1].lower() not in _TAG_HEADINGS:
            items.append(cells)
            rows[number] = cells
    usual = max(2, *(width for width, _ in Counter(map(len, rows.values())).most_common(1)), 0)
    for number, cells in rows.items():
        if len(cells) != usual:
            problem = f"expected {usual} columns, a token first and its tag last, parted by tabs or spaces"
            raise InputError(path, f"{problem}; found {' '.join(cells)[:60]!r}", number)
    return items, rows


def _word_column(items: Sequence[list[str] | Mark]) -> int:
    """The first column that does not number the tokens."""
    rows = [item for item in items if isinstance(item, list)]
    return next((at for at in range(len(rows[0]) - 2) if not all(row[at].isdigit() for row in rows)), len(rows[0]) - 2)


def _tag_prefix(path: Path, rows: dict[int, list[str]]) -> tuple[TaskKind, str]:
    """Tags without prefixes are entities in the IO scheme if `O` is among them, and else word labels."""
    tags = {cells[-1] for cells in rows.values()}
    plain = {tag for tag in tags if not is_entity_tag(tag)}
    if not plain:
        return "entities", ""
    if tags - plain <= {"O"} and "O" in tags:
        return "entities", "I-"
    if plain == tags:
        return "words", ""
    number, tag = next((number, cells[-1]) for number, cells in rows.items() if cells[-1] in plain)
    raise InputError(path, f"the tag {tag!r} is not O and has no prefix such as B- or I-, as others do", number)


def read_conll(path: Path) -> list[Document]:
    items, rows = _read_table(path)
    if not rows:
        return []
    column = _word_column(items)
    kind, prefix = _tag_prefix(path, rows)
    documents = build_documents(
        path,
        (
            item if isinstance(item, Mark) else Row(item[column], "O" if item[-1] == "O" else prefix + item[-1])
            for item in items
            if isinstance(item, Mark) or item[column].strip()
        ),
        kind,
    )
    # With no break at all, as in Gareev's corpus, the file is one document whose sentences are still to be found.
    if kind == "entities" and len(documents) == 1 and Mark.DOCUMENT not in items:
        return [replace(documents[0], id=path.name.partition(".")[0], sentences=None)]
    return documents


def write_conll(documents: Iterable[Document], out: TextIO, kind: TaskKind = "entities") -> None:
    for document in documents:
        out.write("-DOCSTART-\tO\n\n")
        for rows in sentence_rows(document, kind):
            out.write("".join(f"{row.word}\t{row.tag}\n" for row in rows) + "\n")
