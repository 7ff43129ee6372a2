"""Hugging Face datasets as users keep them: `save_to_disk` folders, Parquet, Arrow and JSON Lines.

PyArrow reads the tables by itself, so no dataset script runs and the network is not asked.
"""

import json
import logging
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ner_mtl.data.formats.extras import Record, extras_checked
from ner_mtl.data.formats.tagged_rows import row_documents
from ner_mtl.data.io.json_values import json_objects
from ner_mtl.data.io.streams import file_stream
from ner_mtl.data.io.tables import find_name
from ner_mtl.document import Document
from ner_mtl.errors import InputError

if TYPE_CHECKING:
    from pyarrow import Table

log = logging.getLogger(__name__)

# What `save_to_disk` writes beside the tables.
STATE, INFO, SPLIT_LIST = "state.json", "dataset_info.json", "dataset_dict.json"
_TOKEN_COLUMNS = ("tokens", "words", "token", "word", "sentence", "text")
_TAG_COLUMNS = ("ner_tags", "ner", "ner_labels", "tags", "labels", "tag", "label", "pos_tags", "upos", "pos")
_SHARD = re.compile(r"(.*)-(\d{5})-of-(\d{5})(-\w+)?\.(parquet|arrow)")
_ROWS_AT_ONCE = 1024
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def _class_names(table: "Table", column: str) -> list[str]:
    """`datasets` keeps its features in the table's metadata. Old versions write a list feature as a JSON list."""
    info = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    feature = (info.get("features") or {}).get(column, {})
    return list((feature[0] if isinstance(feature, list) else feature.get("feature", {})).get("names", ()))


def table_documents(table: "Table", source: Path, tokens: str | None = None, tags: str | None = None) -> list[Document]:
    from pyarrow import types

    lists = [field.name for field in table.schema if types.is_list(field.type) or types.is_large_list(field.type)]
    tokens = tokens or find_name(lists, _TOKEN_COLUMNS)
    others = [column for column in lists if column != tokens]
    tags = tags or find_name(others, _TAG_COLUMNS) or (others[0] if len(others) == 1 else None)
    if tokens not in lists or tags not in others:
        found = ", ".join(map(repr, table.column_names))
        raise InputError(source, f"needs two columns of lists, such as tokens and ner_tags; it has {found:.300}")
    assert tokens and tags
    if len(others) > 1:
        log.info("%s: the tags are read from %s", source, tags)
    with extras_checked(source, "its columns or its description of them are damaged"):
        classes = _class_names(table, tags)

    def rows(columns: Collection[str]) -> Iterator[Record]:
        for batch in table.select([name for name in table.column_names if name in columns]).to_batches(_ROWS_AT_ONCE):
            with extras_checked(source, "its columns are damaged"):
                yield from batch.to_pylist()

    return row_documents(source, rows, (tokens, tags), classes)


def _read_tables(paths: list[Path]) -> "Table":
    import pyarrow
    from pyarrow import parquet

    tables: list[Table] = []
    for path in paths:
        content, is_arrow = path.read_bytes(), path.suffix.lower() == ".arrow"
        try:
            if not is_arrow:
                table = parquet.ParquetFile(pyarrow.BufferReader(content), page_checksum_verification=True).read(
                    use_threads=False
                )
            elif content.endswith(_END_OF_STREAM):  # a stream cut between two batches would read as whole
                table = pyarrow.ipc.open_stream(content).read_all()
            else:
                table = pyarrow.ipc.open_file(content).read_all()
            table.validate(full=True)
            tables.append(table.cast(tables[0].schema) if tables else table)
        except (pyarrow.ArrowException, OSError, ValueError):
            problem = (
                "it is a Git LFS pointer" if content.startswith(b"version ") else "it is cut short, damaged or not one"
            )
            raise InputError(
                path, f"cannot be read as {'an Arrow' if is_arrow else 'a Parquet'} table: {problem}"
            ) from None
    return pyarrow.concat_tables(tables)


def read_table(path: Path) -> list[Document]:
    return table_documents(_read_tables([path]), path)


def _listed(path: Path, key: str, suffix: str = "") -> list[Path]:
    """The files beside it that a `save_to_disk` description names, each with `suffix`. All must be there."""
    with extras_checked(path, "is cut short or damaged"):
        names = [item["filename"] if key == "_data_files" else item for item in json.loads(path.read_bytes())[key]]
        files = [path.with_name(name) / suffix for name in names]
        missing = [file for file in files if not os.path.isfile(file)]  # noqa: PTH113 - Path's raises for a long name
    if missing:
        raise InputError(
            path, f"the dataset is not whole: {str(missing[0].relative_to(path.parent))!r:.200} is missing"
        )
    return files


def is_state(path: Path) -> bool:
    return path.name == STATE and (path.with_name(INFO).exists() or any(path.parent.glob("*.arrow")))


def read_saved(state: Path) -> list[Document]:
    """The tables that `state.json` lists. Others beside it are caches, or left from an earlier save."""
    files = _listed(state, "_data_files")
    return table_documents(_read_tables(files), state.parent) if files else []


def check_whole(files: Collection[Path]) -> None:
    """Refuse a folder's files if they lack a split or a shard, which would otherwise go unnoticed."""
    shards: dict[tuple[Path, str, int], list[Path]] = {}
    for file in files:
        if file.name == SPLIT_LIST:
            _listed(file, "splits", STATE)
        elif (shard := _SHARD.fullmatch(file.name)) and not file.with_name(STATE).is_file():
            shards.setdefault((file.parent, shard[1], int(shard[3])), []).append(file)
    for (_, _, count), found in shards.items():
        if len(found) < count:
            raise InputError(
                found[0], f"the folder has {len(found)} of its {count} shards; fetch the rest, or name one file"
            )


def row_columns(row: Any) -> tuple[str, str] | None:
    """The columns of tokens and tags in a JSON value, if it is such a row."""
    if not isinstance(row, dict) or find_name(row, ("entities", "spans", "ents")):
        return None
    lists = {
        key: value
        for key, value in row.items()
        if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)
    }
    # doccano and Label Studio list spans under these names, and keep whatever columns were imported.
    if any(isinstance(row.get(key), list) and not lists.get(key) for key in ("label", "labels")):
        return None
    tokens, tags = find_name(lists, _TOKEN_COLUMNS), find_name(lists, _TAG_COLUMNS)
    return (tokens, tags) if tokens and tags and len(lists[tokens]) == len(lists[tags]) else None


def read_json_rows(path: Path, columns: tuple[str, str]) -> list[Document]:
    lines = list(json_objects(file_stream(path)))
    if line := next((line for line, row in lines if not row.keys() >= set(columns)), None):
        raise InputError(path, f"expected {' and '.join(columns)}, as in the first row", line)
    return row_documents(path, lambda wanted: (row for _, row in lines), columns, ())
