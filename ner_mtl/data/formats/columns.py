"""What the formats with a token a row share."""

import re
from collections.abc import Collection, Iterable
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from ner_mtl.document import Document, Offsets, Span, TaskKind

NEW_DOCUMENT = re.compile(r"# ?newdoc")
_QUOTED = re.compile('"(?:[^"]|"")+"')

# BIOES also goes by BILOU and BMES.
_OPENS, _CLOSES = "BSU", "ELSU"
_PREFIXES = frozenset(f"{prefix}{joint}" for prefix in "BIESLUM" for joint in "-_")
_LETTER_LAST, _ONLY_LABEL = re.compile(r"(?:(.+)[-_])?([BIESLUM])"), "ENTITY"

# Formats without spacing get the spacing of print, which the sentence splitter relies on.
_NO_SPACE_BEFORE = frozenset([*".,;:!?)]»…", "..."])
_NO_SPACE_AFTER = frozenset("([«")


class Row(NamedTuple):
    word: str
    tag: str
    # What follows the word, where the format says.
    space: str | None = None


class Mark(Enum):
    """What starts between two rows."""

    SENTENCE = "sentence"
    DOCUMENT = "document"


def unquoted(cell: str) -> str:
    """Spreadsheets and pandas quote a tab-separated cell that has a quote in it."""
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' and _QUOTED.fullmatch(cell) else cell


def is_entity_tag(tag: str) -> bool:
    return tag in ("O", "o") or (tag[:2].upper() in _PREFIXES and bool(tag[2:].strip()))


def prefixed(tags: Collection[str]) -> dict[str, str]:
    """The usual spelling of tags other than `O` that have no prefix: `PER-B`, a bare `B`, or else the IO scheme."""
    found = {tag: match for tag in tags if (match := _LETTER_LAST.fullmatch(tag))}
    if len(found) == len(tags) and {"B", "I"} <= {match[2] for match in found.values()}:
        return {tag: f"{match[2]}-{match[1] or _ONLY_LABEL}" for tag, match in found.items()}
    return {tag: f"I-{tag}" for tag in tags}


def _entities(tokens: list[Offsets], tags: Iterable[str]) -> list[Span]:
    """One reading serves IOB1, IOB2 and BIOES: a tag goes on with the span before it unless either forbids that."""
    spans: list[Span] = []
    open_label = None
    for (start, end), tag in zip(tokens, tags, strict=True):
        prefix, label = tag[0].upper(), tag[2:]
        if label and label == open_label and prefix not in _OPENS:
            spans[-1] = spans[-1]._replace(end=end)
        elif label:
            spans.append(Span(start, end, label))
        open_label = None if prefix in _CLOSES else label
    return spans


def _space_after(row: Row, following: str) -> str:
    if row.space is not None:
        return row.space
    is_joined = row.word in _NO_SPACE_AFTER or (following in _NO_SPACE_BEFORE and row.word[-1] != ".")
    return "" if is_joined else " "


def build_document(name: str, sentences: Iterable[list[Row]], kind: TaskKind) -> Document:
    """A document with a sentence a line."""
    pieces, spans, all_tokens, place = [], [], [], 0
    for rows in sentences:
        tokens = []
        for row, following in zip(rows, [*rows[1:], None], strict=True):
            tokens.append((place, place + len(row.word)))
            pieces.append(row.word + (_space_after(row, following.word) if following else "\n"))
            place += len(pieces[-1])
        all_tokens.append(tokens)
        if kind == "words":
            spans += [Span(*token, row.tag) for token, row in zip(tokens, rows, strict=True)]
        else:
            spans += _entities(tokens, (row.tag for row in rows))
    return Document(name, "".join(pieces)[:-1], spans, sentences=all_tokens)


def build_documents(path: Path, items: Iterable[Row | Mark], kind: TaskKind) -> list[Document]:
    """Until the first document mark, if any, each sentence is a document."""
    groups: list[list[list[Row]]] = [[[]]]
    is_marked = False
    for item in items:
        if isinstance(item, Row):
            groups[-1][-1].append(item)
        elif is_marked and item is Mark.SENTENCE:
            groups[-1].append([])
        else:
            is_marked = item is Mark.DOCUMENT
            groups.append([[]])
    return [
        build_document(f"{path.stem}-{number}", filter(None, sentences), kind)
        for number, sentences in enumerate(filter(any, groups), 1)
    ]
