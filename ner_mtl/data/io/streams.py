"""Files, folders, archives and standard input as streams of numbered lines."""

import bz2
import gzip
import io
import logging
import lzma
import struct
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ner_mtl._internal.files import is_hidden, visible_files
from ner_mtl.errors import NO_ROOM, NOT_UTF8, InputError

log = logging.getLogger(__name__)

STANDARD_INPUT = "-"
Lines = Iterator[tuple[int, str]]
OnBytes = Callable[[int], object]

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
    # For a password, an unknown compression method, and impossible names and offsets.
    *(RuntimeError, ValueError, OverflowError, struct.error),
)
# Text packs some ten times smaller, and a run of one byte a thousand times or more.
_MOST_GROWTH, _HARMLESS_BYTES = 500, 1 << 24
_BLOCK = 1 << 16


class Stream(NamedTuple):
    name: str
    # Lower-case, and of the content: ".csv" for news.CSV.gz.
    suffix: str
    # Each with its line end.
    lines: Lines


class _CountedFile(io.FileIO):
    def __init__(self, path: Path, on_bytes: OnBytes) -> None:
        super().__init__(path)
        self.on_bytes, self.taken = on_bytes, 0

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self.taken += count
        self.on_bytes(count)
        return count


class _Unpacked(io.RawIOBase):
    """What a decompressor gives, while what is held of it is in proportion to the `packed` bytes that it has taken."""

    def __init__(self, name: str, file: Any, packed: Callable[[], int], is_held: bool) -> None:
        """Without `is_held`, the reader keeps only a line at a time."""
        self.name, self.file, self.packed, self.is_held, self.given = name, file, packed, is_held, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.file.readinto1(buffer)
        if not self.is_held and b"\n" in bytes(buffer[:count]):
            self.given = 0
        self.given += count
        check_growth(self.name, self.given, self.packed())
        return count


def check_growth(name: str | Path, unpacked: int, packed: int) -> None:
    if unpacked > max(_HARMLESS_BYTES, _MOST_GROWTH * packed):
        raise InputError(name, f"unpacks to over {_MOST_GROWTH} times its size; if it is sound, unpack it first")


def content_suffix(path: PurePath) -> str:
    suffix = path.suffix.lower()
    return PurePath(path.stem).suffix.lower() if suffix in _DECOMPRESSORS else suffix


@contextmanager
def damage_reported(name: str | Path) -> Iterator[None]:
    """A full disk is not the file's fault, and stays an OSError."""
    try:
        yield
    except MemoryError:  # as when an xz header asks for a dictionary of gigabytes
        raise InputError(name, "cannot be read: it is damaged, or too large for the memory") from None
    except _DAMAGE as error:
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        cause = getattr(error, "strerror", None) or str(error) or "it is cut short"
        raise InputError(name, f"cannot be read: {' '.join(cause.split()):.300}") from None


def decoded_lines(name: str, stream: Iterable[bytes]) -> Lines:
    number = 0
    with damage_reported(name):
        try:
            for chunk in stream:
                for line in chunk.splitlines(keepends=True):
                    number += 1
                    yield number, line.decode().removeprefix("\ufeff")
        except UnicodeDecodeError:
            raise InputError(name, NOT_UTF8, number) from None


def _stream(name: str, file: Any, packed: Callable[[], int], is_member: bool = False, is_held: bool = False) -> Stream:
    path = PurePath(name)
    if decompress := _DECOMPRESSORS.get(path.suffix.lower()):
        file = decompress(file)
    if decompress or is_member:
        file = io.BufferedReader(_Unpacked(name, file, packed, is_held), _BLOCK)
    return Stream(name, content_suffix(path), decoded_lines(name, file))


def file_stream(path: Path) -> Stream:
    """A corpus file, which may be compressed. It is read at once, so its lines need not be read to the end."""
    with damage_reported(path):
        content = path.read_bytes()
    stream = _stream(str(path), io.BytesIO(content), content.__len__, is_held=True)
    if len(content) < _BLOCK:
        return stream
    from ner_mtl._internal.progress import progress  # tqdm is slow to import, and tagging starts here too

    return stream._replace(lines=iter(progress(stream.lines, f"reading {path.name}", unit="line")))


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
        yield Stream("<stdin>", "", decoded_lines("<stdin>", sys.stdin.buffer))
        return
    with damage_reported(path), _CountedFile(path, on_bytes) as counted:
        file = io.BufferedReader(counted, _BLOCK)
        if path.suffix.lower() != ".zip":
            yield _stream(str(path), file, lambda: counted.taken)
            return
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and not is_hidden(PurePath(name))]
            if len(set(names)) < len(names):
                raise InputError(path, "holds two files of one name")
            for name in _readable(path, sorted(names), suffixes):
                if (info := archive.getinfo(name)).compress_type != zipfile.ZIP_DEFLATED:  # not read block by block
                    check_growth(path, info.file_size, info.compress_size)
                with archive.open(name) as member:
                    yield _stream(f"{path}/{name}", member, lambda: counted.taken, is_member=True)
