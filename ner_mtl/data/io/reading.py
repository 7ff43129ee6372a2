"""Corpus files as text, with errors that name the file and line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ner_mtl.data.io.damage import damage_reported
from ner_mtl.data.io.decoding import decode
from ner_mtl.data.io.streams import file_stream
from ner_mtl.errors import InputError


def read_text(path: Path, encoding: str = "utf-8") -> str:
    with damage_reported(path):
        return decode(path, path.read_bytes(), encoding)


def numbered_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    return ((number, line.rstrip("\r\n")) for number, line in file_stream(path, encoding).lines)


def companion(path: Path, suffix: str) -> Path:
    """The file of the same name that `path` cannot be read without."""
    for other in path.with_suffix(suffix), path.with_suffix(suffix.upper()):
        if other.is_file():
            return other
    raise InputError(path, f"{path.stem}{suffix} must be beside it")


@contextmanager
def located(path: Path | str, line: int | None, problem: str | None = None) -> Iterator[None]:
    """Give a parser's ValueError its file and line, and `problem` in place of its own words. Either may quote input."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InputError(path, " ".join((problem or str(error)).split())[:400], line) from None
