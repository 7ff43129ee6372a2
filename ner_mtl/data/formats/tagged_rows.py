"""Reading rows that have a list of tokens and a list of tags, as Hugging Face datasets do."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ner_mtl._internal.progress import progress
from ner_mtl.data.formats.columns import Row, build_document, is_entity_tag, prefixed
from ner_mtl.data.formats.dataset_rows import Part, joined_documents
from ner_mtl.data.formats.extras import EXTRAS, Record, extras_checked, stored_offsets, stored_spans, surviving
from ner_mtl.data.formats.token_tags import NO_WORD_LABEL, Tag, tags_of, unknown_stretches
from ner_mtl.document import Document, Offsets, Span, TaskKind
from ner_mtl.errors import InputError

log = logging.getLogger(__name__)

_WORD_LABEL_COLUMNS = frozenset({"pos", "upos", "xpos"})
_UNKNOWN_TAGS = frozenset({None, "", "-", "_", "-1", "-100", -1, -100})


def _tag_names(source: Path, column: str, values: Collection[Any], classes: Sequence[str]) -> dict[Any, Tag]:
    names: dict[Any, Tag] = {}
    for value in values:
        name = classes[value] if type(value) is int and 0 <= value < len(classes) else value
        if name not in _UNKNOWN_TAGS and (not isinstance(name, str) or name.strip().isdecimal()):
            problem = f"the tag {value!r:.60} in {column} has no name"
            raise InputError(source, f"{problem}; give tags as strings, or as List(ClassLabel(names=...))")
        names[value] = None if name in _UNKNOWN_TAGS else name.strip().encode(errors="replace").decode() or None
    return names


def _scheme(source: Path, column: str, names: dict[Any, Tag], classes: Sequence[str]) -> tuple[TaskKind, dict]:
    """The kind of task, and the tags with a prefix each. Those without one are the IO scheme if `O` is among them."""
    used = set(filter(None, names.values()))
    plain = {tag for tag in used if not is_entity_tag(tag)}
    if _WORD_LABEL_COLUMNS.intersection(column.lower().split("_")) or (plain == used != set() and "O" not in classes):
        return "words", names
    if plain and used - plain - {"O"}:
        raise InputError(source, f"the tag {min(plain)!r:.60} in {column} has no prefix such as B- or I-, as others do")
    spelt = prefixed(plain)
    return "entities", {value: tag and spelt.get(tag, tag) for value, tag in names.items()}


def _offsets_in(text: Any, words: Iterable[str]) -> list[Offsets] | None:
    """If the words are all of the text but its whitespace."""
    if not isinstance(text, str):
        return None
    offsets, end = [], 0
    for word in words:
        if (start := text.find(word, end)) < 0 or text[end:start].strip():
            return None
        offsets.append((start, end := start + len(word)))
    return None if text[end:].strip() else offsets


def _by_tags(name: str, text: Any, words: Sequence[str], tags: Sequence[Tag], kind: TaskKind) -> Document:
    """In the row's own text if its tokens fit that, and else in one made of them."""
    pairs = [(word.strip(), tag) for word, tag in zip(words, tags, strict=True) if word.strip()]
    rows = [Row(word, tag or (NO_WORD_LABEL if kind == "words" else "O")) for word, tag in pairs]
    document = build_document(name, [rows], kind)
    assert document.sentences
    tokens = document.sentences[0]
    if own := _offsets_in(text, (word for word, _ in pairs)):
        starts, ends = ({old[side]: new[side] for old, new in zip(tokens, own, strict=True)} for side in (0, 1))
        spans = [Span(starts[span.start], ends[span.end], span.label) for span in document.spans]
        document, tokens = Document(name, text, spans, sentences=[own]), own
    return replace(document, unknown=unknown_stretches(tokens, [tag is None for _, tag in pairs]) or ())


def _own_part(name: str, row: Record, words: Sequence[str], tags: list[Tag], kind: TaskKind) -> tuple[Part, bool]:
    """A row that we wrote, and whether it was edited since."""
    extras, text = row[EXTRAS], row.get("text") or ""
    is_same_text = [text[start:end] for start, end in extras["token_offsets"]] == words
    tokens = stored_offsets(extras["token_offsets"], text) if is_same_text else []
    spans = stored_spans(extras, text) if is_same_text else {}
    unknown = stored_offsets(extras["unknown"], text) if is_same_text else []
    document = Document(name, text, sorted(set(spans.values())), (), [tokens], unknown)
    if is_edited := not is_same_text or tags_of(document, tokens, kind) != tags:
        document = _by_tags(name, text, words, tags, kind)
        if document.text != text:
            document, spans = replace(document, text=document.text + "\n"), {}
        spans = surviving(spans, document.spans)
    if kind == "entities" and not extras["own_tokens"]:
        document = replace(document, sentences=None)
    return Part(document, (name, int(extras["checksum"])), int(extras["row"]), spans, extras["relations"]), is_edited


def _lists(source: Path, number: int, row: Record, columns: tuple[str, str]) -> tuple[list[str], list[Any]]:
    words, tags = (row.get(column) or [] for column in columns)
    if not isinstance(words, list) or not isinstance(tags, list) or len(words) != len(tags):
        raise InputError(source, f"row {number}: {' and '.join(columns)} must be lists of one length")
    if not set(map(type, words)) <= {str, type(None)} or not set(map(type, tags)) <= {str, int, type(None)}:
        raise InputError(source, f"row {number}: tokens must be strings, and tags strings or whole numbers")
    return [word or "" for word in words], tags


def row_documents(
    source: Path, rows: Callable[[Collection[str]], Iterable[Record]], columns: tuple[str, str], classes: Sequence[str]
) -> list[Document]:
    """`rows` reads the columns it is given, `columns` are those of tokens and tags, and `classes` name numeric tags.

    A row that we did not write is a document.
    """
    values: dict[Any, None] = {}
    count = 0
    for row in rows(columns):
        values |= dict.fromkeys(_lists(source, count, row, columns)[1])
        count += 1
    kind, names = _scheme(source, columns[1], _tag_names(source, columns[1], values, classes), classes)
    documents, parts, edited = [], [], 0
    with extras_checked(source, f"the column {EXTRAS} does not fit the rows; remove it to read the tags alone"):
        for number, row in enumerate(
            progress(rows({*columns, "id", "text", EXTRAS}), f"reading {source.name}", count, "row")
        ):
            name = f"{source.stem}-{number + 1}" if row.get("id") is None else str(row["id"])
            words, given = _lists(source, number, row, columns)
            tags = [names[tag] for tag in given]
            if row.get(EXTRAS):
                part, is_edited = _own_part(name, row, words, tags, kind)
                parts.append(part)
                edited += is_edited
            elif any(map(str.strip, words)):
                documents.append(_by_tags(name, row.get("text"), words, tags, kind))
        documents += joined_documents(parts)
    if edited:
        log.warning(
            "%s: rows that no longer agree with the column %s, read from their tokens and tags alone: %d",
            source,
            EXTRAS,
            edited,
        )
    if loose := sum(len(part.relations) for part in parts) - sum(len(document.relations) for document in documents):
        log.warning("%s: relations left out, as their spans or rows were changed: %d", source, loose)
    return documents
