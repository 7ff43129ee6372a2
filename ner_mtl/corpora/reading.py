"""Bytes to text, with errors that name the file and line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ner_mtl.errors import InputError

NOT_UTF8 = "this is not UTF-8 text; save it as UTF-8"


def decode(content: bytes, path: Path | str) -> str:
    """Line ends stay as they are, since offsets count them."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(path, NOT_UTF8, content.count(b"\n", 0, error.start) + 1) from None


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), path)


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    return enumerate(read_text(path).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)


@contextmanager
def located(path: Path | str, line: int | None, problem: str | None = None) -> Iterator[None]:
    """Give a parser's ValueError its file and line, and `problem` in place of its own words."""
    try:
        yield
    except ValueError as error:
        raise InputError(path, problem or str(error), line) from None
