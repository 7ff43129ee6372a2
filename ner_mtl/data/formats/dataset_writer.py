"""Writing a Hugging Face dataset that the usual recipe for token classification takes as it is."""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import datasets
import pyarrow
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value
from pyarrow import parquet

from ner_mtl._internal.progress import progress
from ner_mtl.data.formats.dataset_rows import rows_of
from ner_mtl.data.formats.extras import EXTRAS
from ner_mtl.data.formats.registry import Splits
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError
from ner_mtl.tags import TagSet

_IGNORED = -100  # by PyTorch's losses, and so by the recipe
_ROWS_AT_ONCE, _ROWS_IN_GROUP = 1000, 50_000
_NUMBER, _STRING = Value("int64"), Value("string")
_EXTRAS_FEATURE = {
    "checksum": _NUMBER,
    "row": _NUMBER,
    "own_tokens": Value("bool"),
    "token_offsets": List(List(_NUMBER)),
    "spans": List(
        {"id": _NUMBER, "start": _NUMBER, "end": _NUMBER, "label": _STRING, "fragments": List(List(_NUMBER))}
    ),
    "relations": List({"head": _NUMBER, "tail": _NUMBER, "label": _STRING}),
    "unknown": List(List(_NUMBER)),
}


def _table(documents: Iterable[Document], tag_set: TagSet) -> pyarrow.Table:
    column = "ner_tags" if tag_set.kind == "entities" else "pos_tags"
    tags = List(ClassLabel(names=list(tag_set.names)))
    schema = Features(
        {"id": _STRING, "tokens": List(_STRING), column: tags, "text": _STRING, EXTRAS: _EXTRAS_FEATURE}
    ).arrow_schema
    numbers = {None: _IGNORED} | {name: number for number, name in enumerate(tag_set.names)}
    rows = chain.from_iterable(rows_of(document, tag_set.kind) for document in documents)
    batches = []
    while batch := [row | {column: [numbers[tag] for tag in row["tags"]]} for row in islice(rows, _ROWS_AT_ONCE)]:
        batches.append(pyarrow.RecordBatch.from_pylist(batch, schema))
    return pyarrow.Table.from_batches(batches, schema)


def build_dataset(splits: Splits, tag_set: TagSet) -> Dataset | DatasetDict:
    built = {
        "validation" if split == "dev" else split: Dataset(_table(progress(part, "writing a dataset"), tag_set))
        for split, part in splits.items()
    }
    return built[None] if None in built else DatasetDict(built)


def write_parquet(documents: Iterable[Document], tag_set: TagSet, path: Path) -> None:
    with path.open("wb") as out:
        parquet.write_table(_table(documents, tag_set), out, _ROWS_IN_GROUP, write_page_checksum=True)


def save_quietly(dataset: Dataset | DatasetDict, folder: Path) -> None:
    """`datasets` would draw its bars in a log file too."""
    if "::" in str(folder.absolute()):  # it would take the rest for another file system, and write elsewhere
        raise NerMtlError("datasets cannot save to a path that has :: in it; choose another")
    were_on = datasets.is_progress_bar_enabled()
    datasets.disable_progress_bars()
    try:
        dataset.save_to_disk(folder.absolute())
    finally:
        if were_on:
            datasets.enable_progress_bars()
