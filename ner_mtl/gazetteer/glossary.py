"""Reading glossaries: lists and tables of names."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ner_mtl._internal.progress import progress
from ner_mtl.data.io.streams import Stream, list_files, open_streams
from ner_mtl.data.io.tables import find_name, read_table
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.gazetteer.entries import NEVER, Entry, merged, name_key, other_names

log = logging.getLogger(__name__)

_TABLES = (".csv", ".tsv")
_SUFFIXES = (".txt", *_TABLES)
_NAME_COLUMNS = ("name", "term", "entity", "title", "термин", "название", "понятие", "имя")
_LABEL_COLUMNS = ("label", "type", "tag", "class", "метка", "тип", "тег", "класс", "category", "категория")
_ALIAS_COLUMNS = ("alias", "synonym", "синоним", "вариант")
_ID_COLUMNS = ("id", "qid", "uuid", "code", "key", "ид", "идентификатор", "код", "инн")
_LONGEST_NAME = 255
_LINES_BEFORE_HEADER = 5
_MOST_LABELS = 30

# "Опричнина — политика Ивана IV", but not "Пакт Молотова — Риббентропа".
_DEFINITION = re.compile(rf"^(.{{0,{_LONGEST_NAME}}}?)(?: [-–—]|:) (?:[a-zа-яё].*|.*[a-zа-яё]{{2}}\.$)")
# Word puts a tab after each mark, and has bullets of its own.
_LIST_MARK = re.compile(r"^(?:[-–—•·▪\uf0a7\uf0b7*]|\d{1,4}[.)])\s+")
LOOSE_SEPARATOR = re.compile(r";|,\s|\n")
_LABEL_AFTER_COMMA = re.compile(r"^[^\t]+[,;] ?[A-Z_]{2,}\s*$")
_FORMULA_GUARD = re.compile(r"^'(?=[=+@-])")
_is_count = re.compile(r"\d{1,18}").fullmatch
_BIO = re.compile(r"[BI]-(\S+)(?: I-\1)*")
_BIO_PREFIX = re.compile("^(?:[BI]-)+")

Row = tuple[int, str, dict[str, str]]


def _text(cell: str) -> str:
    return _FORMULA_GUARD.sub("", " ".join(cell.replace("\ufeff", "").split()))


def _aliases(cell: str) -> list[str]:
    parts = cell.split("|") if "|" in cell else LOOSE_SEPARATOR.split(cell)
    return list(filter(None, map(_text, parts)))


def clean_label(cell: str) -> str | None:
    """As typed, but "B-PER I-PER" is PER, and a dash or a question mark is no label."""
    label = _text(cell)
    label = _BIO_PREFIX.sub("", tags[1] if (tags := _BIO.fullmatch(label)) else label)
    return label if any(map(str.isalnum, label)) else None


def _has_known_column(cells: Iterable[str]) -> bool:
    return any(
        cell.strip(' "').casefold().startswith((*_LABEL_COLUMNS, *_ALIAS_COLUMNS, *_ID_COLUMNS)) for cell in cells
    )


def _is_header(line: str) -> bool:
    cells = re.split(r"[\t,;]", line)
    return _has_known_column(cells) and find_name(cells, _NAME_COLUMNS) is not None


def _table_rows(stream: Stream) -> list[Row]:
    rows = list(read_table(stream, _NAME_COLUMNS))
    names = {name.strip() for _, name, _ in rows}
    # With no header, the row "вира,TERM" passes for one, and the labels under it for names.
    if rows and rows[0][2] and not _has_known_column(rows[0][2]) and len(names) <= _MOST_LABELS:
        are_labels = all(name.isascii() and name.isupper() for name in names)
        if are_labels or find_name(names, _NAME_COLUMNS) is not None:
            raise InputError(stream.name, "found no header; start the table with a row such as name,label")
    filled = dict.fromkeys(column for _, _, cells in rows for column, cell in cells.items() if cell.strip())
    if unread := [one for one in filled if not _has_known_column([one]) and one not in ("source", "links", "№")]:
        log.warning(
            "%s: the column %r is not read; name it label, id or aliases if it should be", stream.name, unread[0]
        )
    return rows


def _text_rows(stream: Stream) -> Iterator[Row]:
    """A name on each line, then optionally a label and aliases after tabs. With a header, it is a table."""
    lines = [(number, line) for number, line in stream.lines if line.strip() and not line.lstrip().startswith("#")]
    if any(_is_header(line) for _, line in lines[:_LINES_BEFORE_HEADER]):
        yield from read_table(stream._replace(lines=iter(lines)), _NAME_COLUMNS)
        return
    if len(lines) > 1 and all(_LABEL_AFTER_COMMA.search(line) for _, line in lines):
        raise InputError(
            stream.name, "this looks like a table; add the header name,label and save it as .csv", lines[0][0]
        )
    for number, line in lines:
        name, label, *aliases = (_LIST_MARK.sub("", line.strip()) + "\t").split("\t")
        name = _DEFINITION.sub(r"\1", " ".join(name.split()))
        yield number, name, {"label": label} | {f"alias {n}": alias for n, alias in enumerate(aliases)}


def _entry(file: str, number: int, name: str, cells: dict[str, str]) -> Entry:
    cells = {column.casefold(): cell for column, cell in cells.items()}
    name, links = _text(name), cells.get("links", "").strip()
    # "Тип сущности" will do, but a column named just so comes first.
    by_first_word = {re.split("[ _]", column)[0]: cell for column, cell in cells.items()} | cells
    written = next((by_first_word[column] for column in _LABEL_COLUMNS if column in by_first_word), "")
    label = clean_label(written)
    aliases = [one for column, cell in cells.items() if column.startswith(_ALIAS_COLUMNS) for one in _aliases(cell)]
    if not name:
        raise InputError(file, "this row has no name", number)
    if len(name) > _LONGEST_NAME:
        raise InputError(file, f"a name has at most {_LONGEST_NAME} characters; is this a definition?", number)
    if label and len(label.split()) > 2:
        raise InputError(
            file, f"{written.strip()[:40]!r} cannot be a label; write a type such as PER, or nothing", number
        )
    source = _text(cells.get("source", "")) or "glossary"
    id = next((_text(by_first_word[column]) for column in _ID_COLUMNS if column in by_first_word), "")
    # People also type it as a Cyrillic letter, or a zero.
    label = NEVER if label and label.upper() in "OО0" else label
    others = other_names(name, aliases) if aliases else ()
    return Entry(name, label, others, source, int(links) if _is_count(links) else 0, id or None)


def _read(paths: Iterable[Path | str], encoding: str) -> Iterator[tuple[str, int, Entry]]:
    for path in list_files(paths, _SUFFIXES):
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".docx", ".doc", ".json", ".jsonl"):
            raise InputError(path, "a glossary is text or CSV; save it as CSV UTF-8")
        for stream in open_streams(path, _SUFFIXES, lambda _: None, encoding):
            rows = _table_rows(stream) if stream.suffix in _TABLES else _text_rows(stream)
            for row in progress(rows, "reading entries"):
                yield stream.name, row[0], _entry(stream.name, *row)


def _checked(rows: Iterable[tuple[str, int, Entry]], encoding_flag: str) -> Iterator[tuple[str, int, Entry]]:
    """Labels that differ only in letter case take the first spelling."""
    labelled: dict[tuple[str, str | None], tuple[str, str, int]] = {}
    spellings: dict[str, str] = {}
    try:
        for file, number, entry in rows:
            if entry.label:
                own = spellings.setdefault(entry.label.casefold(), entry.label)
                label, *first = labelled.setdefault((name_key(entry.name), entry.id), (own, file, number))
                if label != own:
                    problem = f"{entry.name!r} is {own} here, and {label} at {first[0]}:{first[1]}"
                    raise InputError(file, f"{problem}; keep one label", number)
                entry = entry if own == entry.label else replace(entry, label=own)
            yield file, number, entry
    except InputError as error:  # a glossary's encoding has a flag of its own
        raise InputError(error.path, error.problem.replace("--encoding", encoding_flag), error.line) from None


def given_entries(names: Mapping[str, str | tuple[str | None, str] | None]) -> list[Entry]:
    """From a mapping of names to their labels, or to labels and ids."""
    rows = []
    for number, (name, value) in enumerate(names.items(), 1):
        label, id = value if isinstance(value, tuple) and len(value) == 2 else (value, "")
        if not isinstance(name, str) or not isinstance(label, str | None):
            raise NerMtlError(
                f"a name maps to a label, or to a tuple of a label and an id; found {name!r:.60}: {value!r:.60}"
            )
        rows.append(("names", number, _entry("names", number, name, {"label": label or "", "id": str(id)})))
    return [entry for *_, entry in _checked(rows, "")]


def read_names(paths: Iterable[Path | str | PathLike[str]], encoding: str) -> list[Entry]:
    """Known names, as they are listed: namesakes may have their own ids."""
    return [entry for *_, entry in _checked(_read(map(Path, paths), encoding), "--names-encoding")]


def read_vocabulary(*paths: Path | str, encoding: str = "utf-8") -> list[Entry]:
    """The entries of vocabulary files, glossaries or folders of them, one for each name."""
    entries = []
    for file, number, entry in _checked(_read(paths, encoding), "--vocabulary.encoding"):
        if entry.label == NEVER:
            raise InputError(file, "'O' cannot be a label; write a type such as PER, or nothing", number)
        entries.append(replace(entry, id=None) if entry.id else entry)
    return merged(entries)
