"""Reading rows that have a list of tokens and a list of tags, as Hugging Face datasets do."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ner_mtl._internal.progress import progress
from ner_mtl.data.formats.columns import Row, build_document, is_entity_tag, listed, prefixed
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.formats.dataset_rows import Part, grouped_documents, joined_documents
from ner_mtl.data.formats.extras import (
    EXTRAS,
    Numbered,
    Record,
    extras_checked,
    stored_offsets,
    stored_spans,
    surviving,
)
from ner_mtl.data.formats.token_table import TAG_NAMES, TOKEN_NAMES, TokenTable, column_named, table_documents
from ner_mtl.data.formats.token_tags import NO_WORD_LABEL, Tag, tags_of, unknown_stretches
from ner_mtl.data.io.tables import find_name
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document, Offsets, Span, TaskKind
from ner_mtl.errors import InputError

_WORD_LABEL_COLUMNS = frozenset({"pos", "upos", "xpos"})
_WORD_LABEL_NAMES = TAG_NAMES[-3:]
_SAMPLE = 50
_UNKNOWN_TAGS = frozenset({None, "", "-", "_", "-1", "-100", -1, -100})


def _tag_names(
    source: Path, column: str, values: Collection[Any], classes: Sequence[str], labels: Mapping[str, str | None]
) -> dict[Any, Tag]:
    names: dict[Any, Tag] = {}
    for value in values:
        name = classes[value] if type(value) is int and 0 <= value < len(classes) else value
        if str(name).isdecimal() and str(name) in labels:
            name = labels[str(name)] or "O"
        if name not in _UNKNOWN_TAGS and (not isinstance(name, str) or name.strip().isdecimal()):
            problem = f"the tag {value!r:.60} in {column} has no name"
            raise InputError(source, f"{problem}; give tags as strings, or name their numbers: --labels 0=O,1=B-PER")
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


def offsets_in(text: Any, words: Iterable[str]) -> list[Offsets] | None:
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
    if own := offsets_in(text, (word for word, _ in pairs)):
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


def _cells(value: Any, is_tags: bool = False) -> list[Any] | None:
    """A list of plain values, or the parts of a string."""
    if isinstance(value, str):
        return re.sub(", ?", " ", value).split() if is_tags else value.split()
    return value if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value) else None


def find_columns(source: Path, records: Numbered, options: ReadOptions) -> tuple[str, str] | None:
    """The keys of tokens and of tags, by their names or else by what they hold. None if the records have no tags."""
    sample = [record for _, record in records[:_SAMPLE]]
    keys = list(dict.fromkeys(key for record in sample for key in record))
    given = [column_named(source, keys, name, options) for name in ("tokens", "tags")]
    tokens, tags = (None if place is None else keys[place] for place in given)
    tags = tags or (find_name(keys, ["ner_tags", "pos_tags"]) if EXTRAS in keys else None)
    tokens = tokens or (tags and options.field and find_name(keys, [options.field]))
    cells = {key: [_cells(record.get(key), is_tags=True) or [] for record in sample] for key in keys}
    lists = [key for key in keys if any(isinstance(each.get(key), list) for each in sample) and any(cells[key])]

    def is_bio(key: str) -> bool:
        values = [value for row in cells[key] for value in row]
        return 2 * sum(isinstance(value, str) and is_entity_tag(value) for value in values) > len(values)

    def agree(words: str, key: str) -> bool:
        pairs = [(len(_cells(each.get(words)) or ()), len(row)) for each, row in zip(sample, cells[key], strict=True)]
        return words != key and any(a for a, _ in pairs) and 2 * sum(a == b for a, b in pairs) >= len(pairs)

    tokens = tokens or find_name([key for key in lists if key != tags], TOKEN_NAMES)
    if not tags:
        like_tags = [key for key in keys if key != tokens and is_bio(key)]
        others = [key for key in lists if key != tokens] if tokens else []
        # An unnamed list may be lemmas, unless the record has no text to read instead.
        only = [key for key in others if tokens and agree(tokens, key) and "text" not in keys]
        named = find_name([*like_tags, *others], TAG_NAMES)
        named = None if like_tags and named not in like_tags and named in _WORD_LABEL_NAMES else named
        tags = named or (like_tags[-1] if like_tags else only[0] if len(only) == 1 else None)
    if not tags:
        return None
    fitting = [key for key in keys if agree(key, tags) and not is_bio(key)]
    words = [key for key in fitting if not all(str(cell).isdecimal() for row in cells[key] for cell in row)]
    tokens = tokens or find_name(fitting, TOKEN_NAMES) or next(iter(words), None) or find_name(keys, TOKEN_NAMES)
    if not tokens or tokens == tags:
        problem = f"found no tokens for the tags in {tags!r:.60}; it has {listed(keys)}"
        raise InputError(source, f"{problem}. Name them with --tokens and --tags")
    return tokens, tags


def _lists(source: Path, line: int, row: Record, columns: tuple[str, str]) -> tuple[list[str], list[Any]]:
    if not row.keys() >= set(columns):
        raise InputError(source, f"expected {' and '.join(columns):.120}, as in the other rows", line)
    words, tags = (_cells(row[column] or [], column == columns[1]) for column in columns)
    if words is None or tags is None or len(words) != len(tags):
        found = "" if words is None or tags is None else f"; found {len(words)} and {len(tags)}"
        raise InputError(source, f"{' and '.join(columns):.120} must be lists of one length{found}", line)
    if not set(map(type, words)) <= {str, type(None)} or not set(map(type, tags)) <= {str, int, type(None)}:
        raise InputError(source, "tokens must be strings, and tags strings or whole numbers", line)
    return [word or "" for word in words], tags


def _token_table(records: Numbered, columns: tuple[str, str]) -> TokenTable | None:
    """If each record is one token."""
    if len(records) < 2 or not all(len(str(row.get(columns[1])).split()) == 1 for _, row in records[:_SAMPLE]):
        return None
    if any(isinstance(row.get(key), list) or "," in str(row.get(columns[1])) for _, row in records for key in columns):
        return None
    header = list(dict.fromkeys(key for _, row in records for key in row))
    rows = [["" if row.get(key) is None else str(row[key]).strip() for key in header] for _, row in records]
    return TokenTable(header, list(rows), dict(enumerate(rows, 1)))


def row_documents(
    source: Path, records: Numbered, columns: tuple[str, str], options: ReadOptions, classes: Sequence[str]
) -> list[Document]:
    """`columns` are those of tokens and tags, and `classes` name numeric tags. A row not ours is a document."""
    if table := _token_table(records, columns):
        return table_documents(source, table, replace(options, tokens=columns[0], tags=columns[1]))
    if options.sentence:
        raise InputError(source, "--sentence does not apply where each row is a sentence")
    lists = [_lists(source, line, row, columns) for line, row in records]
    values = dict.fromkeys(tag for _, tags in lists for tag in tags)
    named = _tag_names(source, columns[1], values, classes, options.labels or {})
    kind, names = _scheme(source, columns[1], named, classes)
    text_key = options.field or (columns[0] if isinstance(records[0][1][columns[0]], str) else "text")
    documents, parts, edited = [], [], 0
    with extras_checked(source, f"the column {EXTRAS} does not fit the rows; remove it to read the tags alone"):
        rows = progress(zip(records, lists, strict=True), f"reading {source.name}", len(records), "row")
        for number, ((line, row), (words, given)) in enumerate(rows, 1):
            name = f"{source.stem}-{number}" if row.get("id") is None else str(row["id"])
            tags = [names[tag] for tag in given]
            meta = {key: value for key, value in row.items() if key not in (*columns, "id", EXTRAS)}
            if row.get(EXTRAS):
                part, is_edited = _own_part(name, row, words, tags, kind)
                meta.pop("text", None)
                parts.append(part._replace(document=replace(part.document, meta=meta)) if meta else part)
                edited += is_edited
            elif any(map(str.strip, words)):
                document = _by_tags(name, row.get(text_key), words, tags, kind)
                meta = {key: value for key, value in meta.items() if key != text_key or value != document.text}
                documents.append(replace(document, meta=meta))
            else:
                note("rows with no tokens, left out", 1, source, line)
        documents += joined_documents(parts)
    note(f"rows that no longer agree with the column {EXTRAS}, read from their tokens and tags alone", edited)
    loose = sum(len(part.relations) for part in parts) - sum(len(document.relations) for document in documents)
    note("relations left out, as their spans or rows were changed", loose)
    return grouped_documents(source, documents, options.document)
