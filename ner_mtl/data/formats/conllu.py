"""CoNLL-U: the entity tags in its MISC column, or else its universal parts of speech."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from sys import intern
from typing import TextIO

from ner_mtl.data.formats.columns import (
    NEW_DOCUMENT,
    Comments,
    Mark,
    Row,
    build_documents,
    comment_fields,
    is_entity_tag,
    listed,
)
from ner_mtl.data.formats.conll import read_conll
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.formats.token_table import column_named
from ner_mtl.data.formats.token_tags import sentence_rows, unspaced
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.data.io.tables import find_name
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.document import Document, TaskKind
from ner_mtl.errors import InputError, NerMtlError

_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_UPOS, _MISC = 3, 9
# Multiword tokens (1-2) and empty nodes (1.1) stand beside the words, and have no tag to learn.
_OTHER_ID = re.compile(r"\d+[-.]\d+")
_ROW = re.compile(r"\d[\d.-]*(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}")

# A row is its line, its word, its cell in the column of labels, and its MISC.
_Items = list[tuple[int, str, str, str] | Mark | Comments]


def _read_items(path: Path, encoding: str, column: int) -> tuple[_Items, list[str]]:
    """Also the names of the other columns that hold something."""
    items: _Items = []
    empty = others = [at for at in range(2, _MISC) if at != column]
    for number, line in numbered_lines(path, encoding):
        if not (line := line.strip()):
            items.append(Mark.SENTENCE)
        elif line[0] == "#":
            items += [Mark.DOCUMENT] * bool(NEW_DOCUMENT.match(line)) + [comment_fields(line)]
        else:
            cells = line.split("\t") if "\t" in line else line.split()
            if len(cells) != 10 or not (cells[0].isdecimal() or _OTHER_ID.fullmatch(cells[0])) or not cells[1].strip():
                problem = "expected the 10 tab-separated columns of CoNLL-U, a number first"
                raise InputError(path, f"{problem}; for other columns, give --format conll", number)
            if cells[0] == "1":
                items.append(Mark.SENTENCE)
            if cells[0].isdecimal():
                items.append((number, cells[1].strip(), intern(cells[column].strip()), intern(cells[_MISC])))
                empty = [at for at in empty if cells[at] == "_"]
    return items, [_COLUMNS[at] for at in others if at not in empty]


def _misc_fields(cell: str) -> dict[str, str]:
    """A tag may also stand there with no key."""
    return {key or "misc": value for key, _, value in (part.strip().rpartition("=") for part in cell.split("|"))}


def _entity_tags(path: Path, cells: set[str], asked: str | None) -> dict[str, str] | None:
    """The tag in each MISC cell, under the key that is asked for or else the one that holds B- and I- tags."""
    fields = {cell: _misc_fields(cell) for cell in sorted(cells)}
    keys = sorted({key for each in fields.values() for key, tag in each.items() if tag[1:] and is_entity_tag(tag)})
    if not asked and len(keys) > 1:
        raise InputError(path, f"several keys in MISC hold entity tags: {listed(keys)}; name one with --tags")
    if not asked and not keys:  # a part of a corpus may have no entity
        keys = [key for key in ("Tag", "NER") if all(each.get(key) == "O" for each in fields.values())][: len(cells)]
    if key := find_name(keys, [asked]) if asked else next(iter(keys), None):
        return {cell: "O" if each.get(key, "_") == "_" else each[key] for cell, each in fields.items()}
    others = sorted({key for each in fields.values() for key in each if not key.startswith(("Space", "misc"))})
    note(f"files with keys in MISC that are not read ({listed(keys or others)})", bool(keys or others), path)
    return None


def read_conllu(path: Path, options: ReadOptions = DEFAULTS) -> list[Document]:
    first = next((line for _, line in numbered_lines(path, options.encoding) if line.strip() and line[0] != "#"), "")
    if 1 < len(first.split()) < 5 and is_entity_tag(first.split()[-1]):  # WikiNEuRal gives this suffix to three columns
        return read_conll(path, options)
    asked = None if str(options.tags).lower() in ("none", "misc", "10") else str(options.tags)
    names_column = asked and (asked.isdecimal() or find_name(_COLUMNS, [asked]))
    column = (names_column and column_named(path, _COLUMNS, "tags", options)) or _UPOS
    items, unread = _read_items(path, options.encoding, column)
    rows = [item for item in items if isinstance(item, tuple)]
    tags = {row[2] for row in rows}
    entity_tags = _entity_tags(path, {row[3] for row in rows}, asked)
    if options.tags and not names_column and not entity_tags:
        problem = f"has no column, nor entity tags in MISC, named {options.tags!r:.60}"
        raise InputError(path, f"{problem} for --tags; it has {listed(_COLUMNS)}")
    unread = [_COLUMNS[column]] * bool(entity_tags and tags - {"_"}) + unread
    note(f"files with columns that are not read unless --tags names one ({', '.join(unread)})", bool(unread), path)

    def tagged() -> Iterator[Row | Mark | Comments]:
        for item in items:
            if not isinstance(item, tuple):
                yield item
                continue
            number, word, tag, misc = item
            if entity_tags and not is_entity_tag(tag := entity_tags[misc]):
                raise InputError(path, f"the tag {tag!r:.60} is not O, nor a label with a prefix such as B-", number)
            if tag in ("", "_"):
                what = "part of speech" if column == _UPOS else "label"
                raise InputError(path, f"the word {word!r:.60} has no {what} in column {column + 1}", number)
            yield Row(word, tag, "" if "SpaceAfter=No" in misc else " ")

    is_entities = entity_tags or ("O" in tags and all(map(is_entity_tag, tags)))
    return build_documents(path, tagged(), "entities" if is_entities else "words")


def _recognizes(lines: Sequence[str]) -> bool:
    return bool(_ROW.fullmatch(next((line for line in lines if line[0] != "#"), "")))


def _write(documents: Iterable[Document], out: TextIO, kind: TaskKind) -> None:
    if kind != "words":
        raise NerMtlError("conllu holds a label for every word, and this corpus has entities; use conll")
    for document in documents:
        out.write(f"# newdoc id = {unspaced(document.id)}\n")
        for count, rows in enumerate(sentence_rows(document, "words"), 1):
            out.write(f"# sent_id = {unspaced(document.id)}-{count}\n")
            out.write(f"# text = {''.join(f'{row.word}{row.space}' for row in rows).strip()}\n")
            for number, (word, tag, space) in enumerate(rows, 1):
                out.write(f"{number}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t{'_' if space else 'SpaceAfter=No'}\n")
            out.write("\n")


FORMAT = CorpusFormat(
    "conllu", [".conllu"], read_conllu, _write, holds=["tokens"], options=["encoding", "tags"], recognizes=_recognizes
)
