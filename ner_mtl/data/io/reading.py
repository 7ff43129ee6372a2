"""Corpus files as text, with errors that name the file and line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ner_mtl._internal.files import decoded
from ner_mtl.data.io.streams import damage_reported, file_stream
from ner_mtl.errors import NOT_UTF8, InputError


def read_text(path: Path, encoding: str = "utf-8-sig", complaint: str = NOT_UTF8) -> str:
    with damage_reported(path):
        return decoded(path, encoding, complaint)


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line.rstrip("\r\n")) for number, line in file_stream(path).lines)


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
