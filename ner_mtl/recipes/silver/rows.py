"""The JSON Lines files that pass between stages."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.progress import progress
from ner_mtl.errors import InputError

_BUFFER = 1 << 20


def write_rows(path: Path, rows: Iterable[object]) -> None:
    encode = msgspec.json.Encoder().encode
    with atomic_path(path) as draft, draft.open("wb", _BUFFER) as file:
        file.writelines(encode(row) + b"\n" for row in rows)


def read_rows[Row](path: Path, kind: type[Row], doing: str | None = None) -> Iterator[Row]:
    """With `doing`, a terminal shows progress."""
    decode, size, is_hidden = msgspec.json.Decoder(kind).decode, path.stat().st_size, None if doing else True
    with (
        path.open("rb", _BUFFER) as file,
        progress(desc=doing, total=size, unit="B", disable=is_hidden) as bar,
    ):
        for number, line in enumerate(file, 1):
            try:
                row = decode(line)
            except (ValueError, RecursionError) as error:
                raise InputError(path, f"damaged ({error!s:.100}); delete this file, and run again", number) from None
            bar.update(len(line))
            yield row
