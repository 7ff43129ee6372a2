"""Documents from a table with a token a row. A header picks the columns, or else what they hold does."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ner_mtl.data.formats.columns import Comments, Mark, Row, build_documents, is_entity_tag, listed, prefixed
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.data.io.tables import find_name
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document, TaskKind
from ner_mtl.errors import InputError

COLUMN_OPTIONS = ("tokens", "tags", "sentence", "document")
TOKEN_NAMES = ("tokens", "words", "token", "word", "form", "слово", "токен", "sentence", "text")
TAG_NAMES = (
    *("ner_tags", "ner_tag", "ner", "ner_labels", "tags", "labels", "tag", "label", "bio", "iob", "entity"),
    *("тег", "метка", "pos_tags", "upos", "pos"),
)
_SENTENCE_NAME = re.compile(r"(?i)(sent(ence)?|предложение)[ _-]?(#|№|id|idx|index|no|num|number)?")
_DOCUMENT_NAME = re.compile(r"(?i)(doc(ument)?|file(name)?|article|text|документ|файл)[ _-]?(#|№|id|idx|no|num|name)?")
_PLACEHOLDERS = frozenset({"", "_", "-", "-X-"})
_CHUNKS = frozenset(["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"])
# What some files have in place of O. The last letter is Cyrillic.
_OTHER_OUTSIDES = frozenset({"", "_", "-", "0", "О"})
_is_number = re.compile(r"\d{1,18}(\.0)?").fullmatch

Cells = list[str]


class TokenTable(NamedTuple):
    header: Cells | None
    # Rows, breaks and comments, in order.
    items: list[Cells | Mark | Comments]
    # The rows alone, by line number. All are of one width.
    rows: dict[int, Cells]


class _Columns(NamedTuple):
    tokens: int
    tags: int
    sentence: int | None
    document: int | None


def column_named(path: Path, names: Sequence[str], option: str, options: ReadOptions) -> int | None:
    """The column that an option gives, by name or else by number from 1."""
    if (given := getattr(options, option)) is None:
        return None
    if name := find_name(names, [given := str(given).strip()]):
        return names.index(name)
    if _is_number(given) and 1 <= int(float(given)) <= len(names):
        return int(float(given)) - 1
    raise InputError(path, f"has no column {given!r:.60} for --{option}; it has {listed(names)}")


def _is_key(cells: Sequence[str]) -> bool:
    """Whether a column numbers or names runs of rows. Each run may have its key in the first row only."""
    runs = [key for key, _ in groupby(filter(None, cells))]
    return bool(cells[0]) and not all(map(is_entity_tag, runs)) and 1 < len(runs) == len(set(runs)) <= len(cells) / 2


def _tag_column(path: Path, sample: Sequence[Cells], names: Cells, free: list[int]) -> int:
    """Of the columns that look like BIO: one named for tags, or else the only one of entities, or their outer layer."""
    like_tags = [at for at in free if 2 * sum(is_entity_tag(row[at]) for row in sample) > len(sample)]
    if name := find_name([names[at] for at in like_tags or free], TAG_NAMES):
        return names.index(name)
    labels = {at: {row[at][2:] for row in sample} - {""} for at in like_tags}
    used = [at for at in like_tags if labels[at]]
    # Chunks, and a filler such as B-X on every row, yield to entities.
    used = [at for at in used if labels[at] - _CHUNKS] or used
    used = [at for at in used if any(len(row[at]) == 1 for row in sample)] or used
    for at in used[1:]:
        is_inner = all(len(row[used[0]]) > 1 for row in sample if len(row[at]) > 1)
        if not (is_inner or labels[at] & labels[used[0]]):
            problem = f"the columns {listed(names[one] for one in used)} all hold tags; choose one with --tags"
            raise InputError(path, problem)
    return used[0] if used else (like_tags or free)[-1]


def _find_columns(path: Path, table: TokenTable, names: Cells, options: ReadOptions) -> _Columns:
    tokens, tags, sentence, document = given = [column_named(path, names, name, options) for name in COLUMN_OPTIONS]
    sample = list(islice(table.rows.values(), 1000))
    free = [at for at in range(len(names)) if at not in given]
    if len(free) < (tokens is None) + (tags is None) or (tokens is not None and tokens == tags):
        raise InputError(path, f"needs a column of tokens and another of tags; it has {listed(names)}")

    def take(test: Callable[[int], object]) -> int | None:
        if (found := next(filter(test, free), None)) is not None:
            free.remove(found)
        return found

    def cells(at: int) -> Cells:
        return [row[at] for row in sample]

    def is_words(at: int) -> bool:
        is_constant = len(sample) > 2 and len(set(cells(at))) == 1
        return not (is_constant or _is_key(cells(at)) or all(map(_is_number, cells(at))))

    if tokens is None and (name := find_name([names[at] for at in free if is_words(at)], TOKEN_NAMES)):
        tokens = take(lambda at: names[at] == name)
    if tags is None:
        free.remove(tags := _tag_column(path, sample, names, free))
    for test in is_words, lambda at: not all(map(_is_number, cells(at))), lambda at: at == free[-1]:
        tokens = take(test) if tokens is None else tokens
    assert tokens is not None
    document = take(lambda at: _DOCUMENT_NAME.fullmatch(names[at])) if document is None else document
    sentence = take(lambda at: _SENTENCE_NAME.fullmatch(names[at])) if sentence is None else sentence
    if sentence is None and not _has_breaks(table):
        sentence = take(lambda at: _is_key([row[at] for row in table.rows.values()]))
    return _Columns(tokens, tags, sentence, document)


def _has_breaks(table: TokenTable) -> bool:
    runs = (is_row for is_row, _ in groupby(isinstance(item, list) for item in table.items) if is_row)
    return len(list(islice(runs, 2))) > 1


def _position_column(table: TokenTable, free: list[int]) -> int | None:
    """One that numbers the tokens of each sentence."""
    for at in free:
        if all(_is_number(row[at]) for row in table.rows.values()):
            numbers = [float(row[at]) for row in table.rows.values()]
            if all(after in (numbers[0], before + 1) for before, after in pairwise(numbers)) and len(set(numbers)) > 1:
                return at
    return None


def _tag_scheme(path: Path, table: TokenTable, names: Cells, columns: _Columns) -> tuple[TaskKind, dict[str, str]]:
    """The kind of task, and the tags to respell. Those without a prefix mark entities if `O` is among them."""
    rows, at = table.rows, columns.tags
    tags = {cells[at] for cells in rows.values() if cells[columns.tokens].strip()}
    plain = {tag for tag in tags if not is_entity_tag(tag)}
    advice = f"the columns are {listed(names)}; name them with --tokens and --tags"
    if not plain:
        return "entities", {}
    if not all(map(str.strip, tags)) or (plain != tags and tags - plain != {"O"}):
        wrong = {tag for tag in plain if not tag.strip()} or plain
        number, tag = next((number, cells[at]) for number, cells in rows.items() if cells[at] in wrong)
        problem = f"the tag {tag!r:.60} is not O, nor a label with a prefix such as B- or I-"
        raise InputError(path, f"{problem}; {advice}", number)
    if "O" in tags:
        return "entities", prefixed(plain)
    words = [cells[columns.tokens] for cells in rows.values()]
    distinct = set(words)
    is_text = 2 * sum(" " in word for word in words) > len(words)
    is_text |= not table.header and len(tags) == len(words) and not any(map(str.isupper, tags))
    is_numbers = sum(1 for word in distinct if _is_number(word)) > max(2, len(distinct) / 2)
    if len(tags) > len(distinct) or is_text or is_numbers:
        raise InputError(path, f"found no column of words followed by a column of tags; {advice}", min(rows))
    if all(map(_is_number, tags)):
        raise InputError(path, f"the tags are numbers; name them, as in --labels 0=O,1=B-PER. Or {advice}", min(rows))
    return "words", {}


def _respell_outside(table: TokenTable, at: int, path: Path) -> None:
    """In a file with no O, a blank or the like stands for it if half of the rows have it, and others have labels."""
    counts = Counter(row[at] for row in table.rows.values())
    ((usual, count),) = counts.most_common(1)
    is_outside = usual in _OTHER_OUTSIDES and "O" not in counts and 2 * count >= counts.total()
    if is_outside and any(tag[:1].isalpha() for tag in counts.keys() - {usual}):
        note(f"files whose tag {usual!r} is read as O", 1, path)
        for row in table.rows.values():
            row[at] = "O" if row[at] == usual else row[at]


def _keyed(table: TokenTable, columns: _Columns, position: int | None) -> Iterator[Cells | Mark | Comments]:
    """The items, with a break wherever a key changes. Beside a key for sentences, an empty row means nothing."""
    keys = [
        (at, mark) for at, mark in zip(columns[:1:-1], (Mark.DOCUMENT, Mark.SENTENCE), strict=True) if at is not None
    ]
    last: dict[int, str] = {}
    first = next(iter(table.rows.values()))
    for item in table.items:
        if isinstance(item, list):
            for at, mark in keys:
                if item[at] and item[at] != last.get(at):
                    last[at] = item[at]
                    yield mark
            if position is not None and item[position] == first[position]:
                yield Mark.SENTENCE
        if item is not Mark.SENTENCE or columns.sentence is None:
            yield item


def table_documents(path: Path, table: TokenTable, options: ReadOptions) -> list[Document]:
    if not table.rows:
        return []
    first = next(iter(table.rows.values()))
    names = [name or str(at) for at, name in enumerate(table.header or [""] * len(first), 1)]
    columns = _find_columns(path, table, names, options)
    if numbered := {tag: name or "O" for tag, name in (options.labels or {}).items() if tag.isdecimal()}:
        for row in table.rows.values():
            row[columns.tags] = numbered.get(row[columns.tags], row[columns.tags])
    _respell_outside(table, columns.tags, path)
    kind, spelt = _tag_scheme(path, table, names, columns)
    free = [at for at in range(len(names)) if at not in columns]
    has_sentences = columns.sentence is not None or _has_breaks(table)
    position = None if has_sentences else _position_column(table, free)
    items = _keyed(table, columns, position) if {*columns[2:], position} != {None} else table.items
    # Named columns become a document's fields, as far as they do not change within it.
    named = [at for at in range(len(names)) if at not in columns[:2] and table.header and table.header[at]]
    tokens, tags = columns[:2]
    # WikiANN writes the language before every token: ru:Москва.
    prefix = first[tokens][:3] if re.match("[a-z]{2}:.", first[tokens]) else ""
    if prefix and (len(table.rows) < 3 or not all(row[tokens].startswith(prefix) for row in table.rows.values())):
        prefix = ""
    note(f"files whose tokens all start with {prefix!r}, which is left out", bool(prefix), path)

    def tagged() -> Iterator[Row | Mark | Comments]:
        for item in items:
            if not isinstance(item, list):
                yield item
            elif (word := item[tokens].removeprefix(prefix)).strip():
                if named:
                    yield {names[at]: item[at] for at in named if item[at]}
                yield Row(word, spelt.get(item[tags], item[tags]))
            else:
                note("rows with no token, left out", 1, path)

    documents = build_documents(path, tagged(), kind)
    kept = {name for document in documents for name in document.meta}
    for at in free:
        is_kept = names[at] in kept and all(names[at] in document.meta for document in documents)
        if not is_kept and not all(row[at] in _PLACEHOLDERS or _is_number(row[at]) for row in table.rows.values()):
            note(f"files whose column {names[at]!r:.40} is not read", 1, path)
    has_sentences |= position is not None and len(documents) > 1
    if kind == "entities" and not has_sentences and Mark.DOCUMENT not in table.items:
        # As in Gareev's corpus, the sentences are still to be found.
        documents = [replace(document, sentences=None) for document in documents]
        if len(documents) == 1 and documents[0].id == f"{path.stem}-1":
            return [replace(documents[0], id=path.name.partition(".")[0])]
    return documents
