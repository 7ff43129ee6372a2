"""The rows of a Parquet file, streamed, with values that JSON can hold."""

import math
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import types
from pyarrow.parquet import ParquetFile

from ner_mtl.data.io.streams import OnBytes
from ner_mtl.data.io.tables import find_name
from ner_mtl.errors import InputError

_ROWS_AT_ONCE = 256


@contextmanager
def _opened(path: Path) -> Iterator[ParquetFile]:
    try:
        with path.open("rb") as file:
            yield ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(path, f"cannot be read as Parquet: {' '.join(str(error).split())}") from None


def is_text(kind: pa.DataType) -> bool:
    """Some writers store text as bytes, and give a column of nothing but nulls no type."""
    if types.is_dictionary(kind):
        return is_text(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.null())


def _plain_field(field: pa.Field) -> pa.Field:
    """Times and decimals become text in Arrow, as Python's own types would lose nanoseconds and far years."""
    kind = field.type
    if types.is_struct(kind):
        kind = pa.struct(map(_plain_field, kind))
    elif types.is_map(kind):
        kind = pa.map_(_plain_field(kind.key_field), _plain_field(kind.item_field))
    elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        kind = pa.large_list(_plain_field(kind.value_field))
    elif types.is_duration(kind):
        kind = pa.int64()
    elif types.is_temporal(kind) or types.is_decimal(kind):
        kind = pa.string()
    return field.with_type(kind)


def _json_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _json_value(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_json_value, value))
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _text_column(path: Path, schema: pa.Schema, wanted: Sequence[str]) -> str:
    names = schema.names
    if len(set(names)) < len(names):
        raise InputError(path, f"several columns are named {max(names, key=names.count)}")
    if (column := find_name(names, wanted)) is None:
        problem = f"no column named {' or '.join(wanted)}; this file has {', '.join(names)!r:.200}"
        raise InputError(path, f"{problem}. Say which holds the text with --field")
    if not is_text(kind := schema.field(column).type):
        raise InputError(path, f"the column {column} holds {kind}, not text")
    return column


def row_group_sizes(path: Path) -> list[int]:
    """In bytes, once unpacked."""
    with _opened(path) as file:
        return [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]


def read_parquet(
    path: Path, wanted: Sequence[str], on_bytes: OnBytes, row_groups: range | None, more_texts: Sequence[str]
) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """For each row: its number in the file, its text in the wanted column, and its other values by name."""
    with _opened(path) as file:
        column = _text_column(path, file.schema_arrow, wanted)
        texts = {column, *(_text_column(path, file.schema_arrow, [name]) for name in more_texts)}
        schema = pa.schema(
            pa.field(field.name, pa.large_string()) if field.name in texts else _plain_field(field)
            for field in file.schema_arrow
        )
        row_groups = range(file.num_row_groups) if row_groups is None else row_groups
        number = sum(file.metadata.row_group(group).num_rows for group in range(row_groups.start))
        bytes_a_row = path.stat().st_size / max(file.metadata.num_rows, 1)
        # One group at a time, as Arrow would keep the buffers of them all.
        for group in row_groups:
            for batch in file.iter_batches(_ROWS_AT_ONCE, [group], use_threads=False):
                on_bytes(round(bytes_a_row * len(batch)))
                for fields in map(_json_value, batch.cast(schema).to_pylist()):
                    number += 1
                    yield number, fields.pop(column) or "", fields
