"""Files, folders, archives and standard input as streams of numbered lines."""

import bz2
import gzip
import io
import logging
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ner_mtl.errors import InputError

log = logging.getLogger(__name__)

STANDARD_INPUT = "-"
NOT_UTF8 = "this is not UTF-8 text; save it as UTF-8"
Lines = Iterator[tuple[int, str]]
OnBytes = Callable[[int], object]

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# zipfile raises RuntimeError for a password or an unknown compression method.
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


class Stream(NamedTuple):
    name: str
    # Lower-case, and of the content: ".csv" for news.CSV.gz.
    suffix: str
    # Each with its line end.
    lines: Lines


class _CountedFile(io.FileIO):
    def __init__(self, path: Path, on_bytes: OnBytes) -> None:
        super().__init__(path)
        self.on_bytes = on_bytes

    def readinto(self, buffer: Any) -> int | None:
        count = super().readinto(buffer)
        self.on_bytes(count or 0)
        return count


def content_suffix(path: PurePath) -> str:
    suffix = path.suffix.lower()
    return PurePath(path.stem).suffix.lower() if suffix in _DECOMPRESSORS else suffix


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def visible_files(folder: Path) -> list[Path]:
    """In order of name, through links too, without hidden files and folders."""
    entries = sorted(entry for entry in folder.iterdir() if not is_hidden(PurePath(entry.name)))
    return [file for entry in entries for file in (visible_files(entry) if entry.is_dir() else [entry])]


@contextmanager
def damage_reported(name: str | Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(name, f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _decoded(name: str, stream: Iterable[bytes]) -> Lines:
    number = 0
    with damage_reported(name):
        try:
            for chunk in stream:
                for line in chunk.splitlines(keepends=True):
                    number += 1
                    yield number, line.decode().removeprefix("\ufeff")
        except UnicodeDecodeError:
            raise InputError(name, NOT_UTF8, number) from None


def _stream(name: str, file: Iterable[bytes]) -> Stream:
    path = PurePath(name)
    decompress = _DECOMPRESSORS.get(path.suffix.lower())
    return Stream(name, content_suffix(path), _decoded(name, decompress(file) if decompress else file))


def file_stream(path: Path) -> Stream:
    """A small file, which may be compressed."""
    return _stream(str(path), io.BytesIO(path.read_bytes()))


def _readable(container: Path, names: Sequence[str], suffixes: Collection[str]) -> list[str]:
    skipped = {name for name in names if content_suffix(PurePath(name)) not in suffixes}
    if len(skipped) == len(names):
        raise InputError(container, f"holds no file that ends in {', '.join(suffixes)}")
    if skipped:
        log.warning("%s: skipped files of unknown kinds: %d, such as %s", container, len(skipped), min(skipped))
    return [name for name in names if name not in skipped]


def list_files(paths: Iterable[Path | str], suffixes: Collection[str]) -> list[Path]:
    """The files named, and those in the folders named that have one of `suffixes` or are zip archives."""
    files: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            files += map(Path, _readable(path, list(map(str, visible_files(path))), [*suffixes, ".zip"]))
        elif path.exists() or str(path) == STANDARD_INPUT:
            files.append(path)
        else:
            raise InputError(path, "no such file or folder")
    return files


def open_streams(path: Path, suffixes: Collection[str], on_bytes: OnBytes) -> Iterator[Stream]:
    """The file, or each member of a zip archive that has one of `suffixes`."""
    if str(path) == STANDARD_INPUT:
        yield _stream("<stdin>", sys.stdin.buffer)
        return
    with damage_reported(path), io.BufferedReader(_CountedFile(path, on_bytes), 1 << 16) as file:
        if path.suffix.lower() != ".zip":
            yield _stream(str(path), file)
            return
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and not is_hidden(PurePath(name))]
            for name in _readable(path, sorted(names), suffixes):
                with archive.open(name) as member:
                    yield _stream(f"{path}/{name}", io.BufferedReader(member))  # type: ignore[type-var]
