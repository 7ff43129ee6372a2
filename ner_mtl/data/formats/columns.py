"""What the formats with a token a row share."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from enum import Enum
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ner_mtl.document import Document, Offsets, Span, TaskKind

NEW_DOCUMENT = re.compile(r"# ?newdoc")
_ID_COMMENT = re.compile(r"# id (?!=)(\S+)")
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


# Fields of the document that the next row is in.
Comments = dict[str, str]


def listed(names: Iterable[str]) -> str:
    """Keys or columns, for a message."""
    return f"{', '.join(f'{name!r:.60}' for name in islice(names, 30)) or 'none':.300}"


def comment_fields(line: str) -> Comments:
    """From `# genre = news`, or `# id 7 domain=ru`. Those that describe one sentence are not a document's."""
    if named := _ID_COMMENT.match(line):
        return dict(pair.split("=", 1) for pair in line[named.end() :].split() if "=" in pair) | {"id": named[1]}
    key, equals, value = map(str.strip, line[1:].partition("="))
    return {key: value} if equals and not key.startswith(("text", "sent_id", "newpar", "global.")) else {}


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


def build_documents(path: Path, items: Iterable[Row | Mark | Comments], kind: TaskKind) -> list[Document]:
    """Until the first document mark, if any, each sentence is a document.

    A document's fields are those that keep one value within it.
    """
    groups: list[list[list[Row]]] = [[[]]]
    fields: dict[int, dict[str, str | None]] = {}
    pending: Comments = {}
    is_marked = False
    for item in items:
        if isinstance(item, Row):
            groups[-1][-1].append(item)
            if pending:
                own = fields.setdefault(len(groups) - 1, {})
                own |= {key: value if own.get(key, value) == value else None for key, value in pending.items()}
                pending = {}
        elif isinstance(item, dict):
            pending |= item
        elif is_marked and item is Mark.SENTENCE:
            groups[-1].append([])
        else:
            is_marked = item is Mark.DOCUMENT
            groups.append([[]])
    documents: list[Document] = []
    for place, sentences in enumerate(groups):
        if any(sentences):
            meta = {key: value for key, value in fields.get(place, {}).items() if value is not None}
            name = meta.pop("id", None) or f"{path.stem}-{len(documents) + 1}"
            document = build_document(name, filter(None, sentences), kind)
            documents.append(replace(document, meta=meta) if meta else document)
    return documents
