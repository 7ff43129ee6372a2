"""Damaged files and compression bombs, as errors that name the file."""

import lzma
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ner_mtl.errors import NO_ROOM, InputError

MOST_BYTES = 2**31
# Text packs some ten times smaller, and a run of one byte a thousand times or more.
_MOST_GROWTH, _HARMLESS_BYTES = 500, 1 << 24


def check_growth(name: str | Path, unpacked: int, packed: int, most: int = MOST_BYTES) -> None:
    if unpacked > max(_HARMLESS_BYTES, _MOST_GROWTH * packed):
        raise InputError(name, f"unpacks to over {_MOST_GROWTH} times its size; if it is sound, unpack it first")
    if unpacked > most:
        raise InputError(name, f"unpacks to over {most >> 20} MB in one piece; if it is sound, unpack it first")


def _damage() -> tuple[type[Exception], ...]:
    from tarfile import TarError  # slow to import, and needed only once something has failed
    from zipfile import BadZipFile

    # The last four are for a password, an unknown compression method, and impossible names and offsets.
    return (
        *(OSError, EOFError, zlib.error, lzma.LZMAError, TarError, BadZipFile),
        *(RuntimeError, ValueError, OverflowError, struct.error),
    )


@contextmanager
def damage_reported(name: str | Path) -> Iterator[None]:
    """A full disk is not the file's fault, and stays an OSError."""
    try:
        yield
    except MemoryError:  # as when an xz header asks for a dictionary of gigabytes
        raise InputError(name, "cannot be read: it is damaged, or too large for the memory") from None
    except Exception as error:
        if not isinstance(error, _damage()) or getattr(error, "errno", None) in NO_ROOM:
            raise
        cause = getattr(error, "strerror", None) or str(error) or "it is cut short"
        raise InputError(name, f"cannot be read: {' '.join(cause.split()):.300}") from None
