"""Hugging Face datasets as users keep them: `save_to_disk` folders, Parquet and Arrow.

PyArrow reads the tables by itself, so no dataset script runs and the network is not asked.
"""

import json
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ner_mtl.data.formats.columns import listed
from ner_mtl.data.formats.extras import extras_checked
from ner_mtl.data.formats.records import RECORD_OPTIONS, record_documents
from ner_mtl.data.formats.registry import CorpusFormat, Splits, split_paths
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document
from ner_mtl.errors import InputError
from ner_mtl.tags import TagSet

if TYPE_CHECKING:
    from pyarrow import Table

# What `save_to_disk` writes beside the tables.
STATE, INFO, SPLIT_LIST = "state.json", "dataset_info.json", "dataset_dict.json"
_SHARD = re.compile(r"(.*)-(\d{5})-of-(\d{5})(-\w+)?\.(parquet|arrow)")
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def _class_names(table: "Table") -> dict[str, list[str]]:
    """`datasets` keeps its features in the table's metadata. Old versions write a list feature as a JSON list."""
    info = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    features = (info.get("features") or {}).items()
    inner = {name: each[0] if isinstance(each, list) else each.get("feature", {}) for name, each in features}
    return {name: each["names"] for name, each in inner.items() if isinstance(each.get("names"), list)}


def arrow_documents(table: "Table", source: Path, options: ReadOptions) -> list[Document]:
    with extras_checked(source, "its columns or its description of them are damaged"):
        classes, rows = _class_names(table), list(enumerate(table.to_pylist(), 1))
    documents = record_documents(source, rows, options, classes)
    has_lists = any(isinstance(value, list | dict) for _, row in rows[:1] for value in row.values())
    if rows and not has_lists and not any(document.spans for document in documents):
        problem = f"needs columns such as tokens and ner_tags, or text and spans; it has {listed(rows[0][1])}"
        raise InputError(source, f"{problem}. Name them with --tokens and --tags, or --field and --spans")
    return documents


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
        except pyarrow.ArrowException, OSError, ValueError:
            problem = (
                "it is a Git LFS pointer" if content.startswith(b"version ") else "it is cut short, damaged or not one"
            )
            raise InputError(
                path, f"cannot be read as {'an Arrow' if is_arrow else 'a Parquet'} table: {problem}"
            ) from None
    return pyarrow.concat_tables(tables)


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


def _is_state(path: Path) -> bool:
    return path.name == STATE and (path.with_name(INFO).exists() or any(path.parent.glob("*.arrow")))


def _main_files(path: Path) -> Iterable[Path]:
    if path.name == SPLIT_LIST:
        return path.parent.glob(f"*/{STATE}")
    return [path.with_name(STATE)] * (path.suffix == ".arrow" or path.name == INFO)


def _read(path: Path, options: ReadOptions) -> list[Document]:
    """One table, or those that `state.json` lists. Others beside that are caches, or left from an earlier save."""
    files, source = (_listed(path, "_data_files"), path.parent) if path.name == STATE else ([path], path)
    return arrow_documents(_read_tables(files), source, options) if files else []


def _check_whole(files: Collection[Path]) -> None:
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


def _save_dataset(splits: Splits, path: Path, tag_set: TagSet) -> None:
    from ner_mtl.data.formats.dataset_writer import build_dataset, save_quietly

    save_quietly(build_dataset(splits, tag_set), path)


def _save_parquet(splits: Splits, path: Path, tag_set: TagSet) -> None:
    from ner_mtl.data.formats.dataset_writer import write_parquet

    for documents, file in split_paths(splits, path, ".parquet", dev="validation"):
        write_parquet(documents, tag_set, file)


PARQUET = CorpusFormat(
    "parquet",
    [".parquet"],
    _read,
    save=_save_parquet,
    holds=["text", "nested", "discontinuous", "relations", "unknown", "tokens", "spaced labels"],
    options=RECORD_OPTIONS,
    check_folder=_check_whole,
    is_binary=True,
)
SAVED = replace(
    PARQUET, name="datasets", suffixes=[".arrow"], save=_save_dataset, claims=_is_state, main_files=_main_files
)
