"""Tagging a column of a Ray Dataset."""

from collections.abc import Iterator
from os import PathLike
from typing import Any, Literal

import pyarrow as pa
from ray.data import Dataset

import ner_mtl
from ner_mtl.data.io.parquet import is_text
from ner_mtl.data.raw_text import free_name
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.entries import Names
from ner_mtl.integrations.ray.cluster import StoredModel, load_stored, store
from ner_mtl.integrations.ray.cluster import ray_connection as ray_connection
from ner_mtl.output.jsonl import entity_objects
from ner_mtl.runtime.known_names import KnownNames
from ner_mtl.runtime.results import Doc, relation_objects
from ner_mtl.runtime.tagger import Tasks

_ROWS_AT_ONCE = 4096
_ENTITY = {"start": pa.int64(), "end": pa.int64(), "label": pa.string(), "text": pa.string(), "score": pa.float64()}
RELATIONS = pa.list_(pa.struct({"head": pa.int64(), "tail": pa.int64(), "label": pa.string(), "score": pa.float64()}))


def _columns(doc: Doc, normal: bool, has_ids: bool = False) -> Iterator[tuple[str, pa.DataType, list[dict[str, Any]]]]:
    more = [name for name, is_there in (("normal", normal), ("id", has_ids)) if is_there]
    kind = pa.list_(pa.struct(_ENTITY | dict.fromkeys(more, pa.string())))
    for place, (task, entities) in enumerate(doc.layers.items()):
        ending = f"_{task}" if place else ""
        yield f"entities{ending}", kind, entity_objects(entities, normal)
        if task in doc.relation_layers:
            yield f"relations{ending}", RELATIONS, relation_objects(entities, doc.relation_layers[task])


def _tag_table(model: StoredModel, column: str, threshold: float | None, normal: bool, table: pa.Table) -> pa.Table:
    if column not in table.column_names:
        raise NerMtlError(f"no column named {column}; the dataset has {', '.join(table.column_names)}")
    if not is_text(table[column].type):
        raise NerMtlError(f"the column {column} holds {table[column].type}, not text")
    tagger, texts = load_stored(model), table[column].cast(pa.large_string()).fill_null("").to_pylist()
    schema = pa.schema((name, kind) for name, kind, _ in _columns(tagger(""), normal, bool(tagger.names)))
    docs = tagger.pipe(texts, threshold=threshold)
    found = pa.Table.from_pylist([{name: values for name, _, values in _columns(doc, normal)} for doc in docs], schema)
    taken = {*table.column_names, *schema.names}
    names = [free_name(name, taken) if name in schema.names else name for name in table.column_names]
    return pa.table([*table.columns, *found.columns], [*names, *schema.names])


def tag_dataset(
    dataset: Dataset,
    column: str = "text",
    *,
    model: str | PathLike[str] | None = None,
    task: Tasks = None,
    threshold: float | None = None,
    normal: bool = False,
    threads: int = 1,
    precision: Literal["int8", "fp32"] | None = None,
    names: Names | KnownNames | None = None,
) -> Dataset:
    """Lazily add `entities` to each row, and `relations` if the task has them. A further task adds `entities_TASK`.

    Args:
        dataset: A Ray Dataset.
        column: The column that holds the text.
        model: As for `load`, as are `task`, `threads`, `precision` and `names`. Only this process reads the files.
        threshold: In place of the best tagging, list every span at least this probable.
        normal: Add each entity's nominative.
    """
    tagger = ner_mtl.load(model, task, threads, precision, names)
    tagger("", threshold=threshold)  # mistakes show here, not on a worker
    stored = store(tagger, threads)

    def tag_block(block: pa.Table) -> Iterator[pa.Table]:
        for first in range(0, max(len(block), 1), _ROWS_AT_ONCE):
            yield _tag_table(stored, column, threshold, normal, block.slice(first, _ROWS_AT_ONCE))

    # With a batch size, Ray would join blocks up to it, and give a few thousand long texts to one worker.
    return dataset.map_batches(
        tag_block, batch_size=None, batch_format="pyarrow", udf_modifying_row_count=False, num_cpus=threads
    )
