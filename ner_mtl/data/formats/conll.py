"""CoNLL columns: a token a line with its tag, and a blank line between sentences."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from ner_mtl.data.formats.columns import NEW_DOCUMENT, Mark, Row, build_documents, is_entity_tag, prefixed, unquoted
from ner_mtl.data.formats.writing import sentence_rows
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.data.io.tables import split_line
from ner_mtl.document import Document, TaskKind
from ner_mtl.errors import InputError

_TAG_HEADINGS = frozenset({"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "pos", "upos", "тег"})
_WORD_HEADINGS = frozenset({"word", "words", "token", "tokens", "form", "text", "слово", "токен"})
_COMMENT = re.compile(r"#[^\t]* = |# [^\t ]* [^\t]*$")
_is_number = re.compile(r"\d+(\.0)?").fullmatch

# Cells by line number.
Rows = dict[int, list[str]]


def _split_at_whitespace(line: str) -> list[str]:
    if "\t" in line.rstrip():
        return [unquoted(cell.strip()) for cell in line.rstrip().split("\t")]
    return [cell for cell in line.rstrip().split(" ") if cell]


def _splitter(lines: Iterable[str]) -> Callable[[str], list[str]]:
    """Tabs or spaces part the columns, unless a spreadsheet has saved the file with semicolons or commas."""
    opening = list(islice((line for line in lines if line.strip() and line[0] != "#"), 20))
    separator = next((mark for mark in ";," if all(mark in line and "\t" not in line for line in opening)), "")
    if not separator or all(len(line.split()) > 1 and separator not in line.split()[-1] for line in opening):
        return _split_at_whitespace
    return lambda line: [cell.strip() for cell in split_line(line, separator)]


def _is_comment(line: str, cells: list[str]) -> bool:
    return line.startswith("#") and (len(cells) == 1 or bool(_COMMENT.match(line) and not is_entity_tag(cells[-1])))


def _is_header(cells: list[str]) -> bool:
    names = set(map(str.lower, cells))
    return bool(names & _TAG_HEADINGS and names & _WORD_HEADINGS)


def _read_table(path: Path) -> tuple[list[list[str] | Mark], Rows]:
    """Rows and marks in order, and the rows alone."""
    items: list[list[str] | Mark] = []
    rows: Rows = {}
    split = _splitter(line for _, line in numbered_lines(path))
    for number, line in numbered_lines(path):
        try:
            cells = split(line)
        except ValueError as error:
            raise InputError(path, str(error), number) from None
        if line.startswith("-DOCSTART-") or NEW_DOCUMENT.match(line):
            items.append(Mark.DOCUMENT)
        elif not any(cells):
            items.append(Mark.SENTENCE)
        elif not _is_comment(line, cells) and (rows or not _is_header(cells)):
            items.append(cells)
            rows[number] = cells
    widths = Counter(map(len, rows.values()))
    usual = max(2, max(widths, key=widths.__getitem__, default=0))
    for number, cells in rows.items():
        if len(cells) != usual:
            problem = f"expected {usual} CoNLL columns, with a token and its tag; found {' '.join(cells)[:60]!r}"
            raise InputError(path, problem, number)
    return items, rows


def _find_columns(rows: Sequence[list[str]]) -> tuple[int, int]:
    """Tags are in the last column that looks like BIO, or else the last; words in the first that is not a counter."""
    places = range(len(rows[0]))
    like_tags = [at for at in places if 2 * sum(is_entity_tag(row[at]) for row in rows) > len(rows)]
    tags = like_tags[-1] if like_tags else places[-1]
    others = [at for at in places if at != tags]
    return next((at for at in others if not all(_is_number(row[at]) for row in rows)), others[-1]), tags


def _tag_scheme(path: Path, rows: Rows, word_column: int, tag_column: int) -> tuple[TaskKind, dict[str, str]]:
    """The kind of task, and the tags to respell. Those without a prefix mark entities if `O` is among them."""
    tags = {cells[tag_column] for cells in rows.values()}
    plain = {tag for tag in tags if not is_entity_tag(tag)}
    if not plain:
        return "entities", {}
    if not all(map(str.strip, tags)) or (plain != tags and tags - plain != {"O"}):
        wrong = {tag for tag in plain if not tag.strip()} or plain
        number, tag = next((number, cells[tag_column]) for number, cells in rows.items() if cells[tag_column] in wrong)
        raise InputError(path, f"the tag {tag!r:.60} is not O, nor a label with a prefix such as B- or I-", number)
    if "O" in tags:
        return "entities", prefixed(plain)
    words = {cells[word_column] for cells in rows.values()}
    if len(tags) > len(words) or sum(1 for word in words if _is_number(word)) > max(2, len(words) / 2):
        raise InputError(path, "found no column of words followed by a column of tags", min(rows))
    return "words", {}


def read_conll(path: Path) -> list[Document]:
    items, rows = _read_table(path)
    if not rows:
        return []
    words, tags = _find_columns(list(islice(rows.values(), 1000)))
    kind, spelt = _tag_scheme(path, rows, words, tags)
    tagged = (
        item if isinstance(item, Mark) else Row(item[words], spelt.get(item[tags], item[tags]))
        for item in items
        if isinstance(item, Mark) or item[words].strip()
    )
    documents = build_documents(path, tagged, kind)
    # With no break at all, as in Gareev's corpus, the file is one document whose sentences are still to be found.
    if kind == "entities" and len(documents) == 1 and Mark.DOCUMENT not in items:
        return [replace(documents[0], id=path.name.partition(".")[0], sentences=None)]
    return documents


def write_conll(documents: Iterable[Document], out: TextIO, kind: TaskKind = "entities") -> None:
    for document in documents:
        out.write("-DOCSTART-\tO\n\n")
        for rows in sentence_rows(document, kind):
            out.write("".join(f"{row.word}\t{row.tag}\n" for row in rows) + "\n")
