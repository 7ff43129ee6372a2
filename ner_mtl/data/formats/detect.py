"""Which reader a file needs, from its name and its first lines."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from ner_mtl.data.formats import dataset_files
from ner_mtl.data.formats.brat import read_brat
from ner_mtl.data.formats.conll import read_conll
from ner_mtl.data.formats.conllu import read_conllu
from ner_mtl.data.formats.factru import read_factru
from ner_mtl.data.formats.jsonl import read_json
from ner_mtl.data.formats.kaggle import KAGGLE_ROW, read_kaggle
from ner_mtl.data.formats.persons import MARKUP_NAME, TEXT_NAME, read_persons
from ner_mtl.data.formats.wikiner import read_wikiner
from ner_mtl.data.io.json_values import json_values
from ner_mtl.data.io.reading import numbered_lines
from ner_mtl.data.io.streams import content_suffix, file_stream
from ner_mtl.document import Document

Reader = Callable[[Path], list[Document]]


def _read_docbin(path: Path) -> list[Document]:
    from ner_mtl.data.formats.docbin import read_docbin  # spaCy is an extra

    return read_docbin(path)


_STANDOFF: dict[str, Reader] = {".ann": read_brat, ".objects": read_factru}
_BINARY: dict[str, Reader] = {
    ".spacy": _read_docbin,
    ".parquet": dataset_files.read_table,
    ".arrow": dataset_files.read_table,
}
_BY_SUFFIX: dict[str, Reader] = {".conllu": read_conllu, **_BINARY}
_JSON_SUFFIXES = (".json", ".jsonl", ".jsonlines", ".ndjson")
_COMPANION_SUFFIXES = (".txt", ".spans", ".tokens", ".coref", ".facts")
_DATA_SUFFIX = re.compile(r"|\.(txt|[ct]sv|conll\w*|iob\w*|bio\w*|bilou|bmes|ner|pos|train|dev|val\w*|test\w?)")
_NOTES = re.compile(
    r"(?i)(readme|licen[cs]e|copying|changelog|labels|tags)(\.\w+)?|.*\.(md|conf)|dataset_(dict|infos?)\.json"
)

_CONLLU_ROW = re.compile(r"\d[\d.-]*(\t[^\t]*){5}\t(\d+|_)(\t[^\t]*){3}")
_WIKINER_LINE = re.compile(r"(?:(?>\S[^\s|]*\|[^\s|]*\|\S+)(?: +|$))+")
_JSON_START = re.compile(r'\{\s*".*":|\[\s*\[?\s*[{"].*"')


def standoff_reader(path: Path) -> Reader | None:
    """For the annotation file of a format that has a document a file."""
    return read_persons if path.name == MARKUP_NAME else _STANDOFF.get(path.suffix.lower())


def file_read_instead(path: Path) -> Path | None:
    """The file whose reader also reads this one, such as a.ann for a.txt."""
    candidates = [path.with_name(MARKUP_NAME)] if path.name == TEXT_NAME else []
    if path.suffix == ".arrow":
        candidates.append(path.with_name(dataset_files.STATE))
    if path.suffix.lower() in _COMPANION_SUFFIXES:
        candidates += [path.with_suffix(form) for suffix in _STANDOFF for form in (suffix, suffix.upper())]
    return next(filter(Path.is_file, candidates), None)


def is_note(path: Path) -> bool:
    return not standoff_reader(path) and bool(_NOTES.fullmatch(path.name))


def is_binary(path: Path) -> bool:
    """Whether it is a DocBin, or a dataset's table or list of tables."""
    return content_suffix(path) in _BINARY or dataset_files.is_state(path)


def has_data_name(path: Path) -> bool:
    suffix = content_suffix(path)
    return suffix in (*_BY_SUFFIX, *_JSON_SUFFIXES) or bool(_DATA_SUFFIX.fullmatch(suffix))


def _json_reader(path: Path) -> Reader:
    _, first = next(json_values(file_stream(path)), (0, None))
    columns = dataset_files.row_columns(first)
    return partial(dataset_files.read_json_rows, columns=columns) if columns else read_json


def find_reader(path: Path) -> Reader:
    if reader := standoff_reader(path) or _BY_SUFFIX.get(content_suffix(path)):
        return reader
    if dataset_files.is_state(path):
        return dataset_files.read_saved
    if content_suffix(path) in _JSON_SUFFIXES:
        return _json_reader(path)
    lines = list(islice((line.strip() for _, line in numbered_lines(path) if line.strip()[:1] not in "#"), 10))
    if any(map(KAGGLE_ROW.fullmatch, lines)):
        return read_kaggle
    for pattern, reader in (_CONLLU_ROW, read_conllu), (_WIKINER_LINE, read_wikiner):
        if lines and pattern.fullmatch(lines[0]):
            return reader
    return _json_reader(path) if lines and _JSON_START.match(lines[0]) else read_conll
