"""Files, folders, archives and standard input as streams of numbered lines."""

import io
import logging
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ner_mtl._internal.files import COMPRESSIONS, STANDARD_INPUT, compressed, is_hidden, visible_files
from ner_mtl._internal.progress import progress
from ner_mtl.data.io.damage import check_growth, damage_reported
from ner_mtl.data.io.decoding import BLOCK, BlockFile, Lines, check_is_text, decode_lines
from ner_mtl.errors import InputError

log = logging.getLogger(__name__)

OnBytes = Callable[[int], object]
_LONGEST_PACKED_LINE = 256 << 20


class Stream(NamedTuple):
    name: str
    # Lower-case, and of the content: ".csv" for news.CSV.gz.
    suffix: str
    lines: Lines
    # For compressed text, how many bytes have been taken from the disk.
    packed: Callable[[], int] | None = None

    def held(self, lines: Lines | None = None) -> Lines:
        """The lines, for a reader that keeps them all: they must stay in proportion to the file."""
        lines = lines or self.lines
        return _in_proportion(self.name, lines, self.packed) if self.packed else lines

    def rest(self) -> str:
        """All that has not been read yet."""
        (text := io.StringIO(newline="")).writelines(line for _, line in self.held())
        return text.getvalue()


def _in_proportion(name: str, lines: Lines, packed: Callable[[], int]) -> Lines:
    size = checked = 0
    for numbered in lines:
        size += len(numbered[1]) + 32  # short lines cost memory too
        if size > checked + BLOCK:
            check_growth(name, checked := size, packed())
        yield numbered


def _of_bounded_lines(name: str, blocks: Iterable[bytes], packed: Callable[[], int]) -> Iterator[bytes]:
    """Unpacked blocks, as long as each line is in proportion to the bytes that it comes from."""
    length = packed_before = 0
    for block in blocks:
        if b"\n" in block or b"\r" in block:
            length, packed_before = 0, max(0, packed() - 2 * BLOCK)  # a decompressor reads ahead
        length += len(block)
        check_growth(name, length, packed() - packed_before, _LONGEST_PACKED_LINE)
        yield block


class _CountedFile(io.FileIO):
    def __init__(self, path: Path, on_bytes: OnBytes, size: int | None) -> None:
        super().__init__(path)
        self.on_bytes, self.size, self.taken = on_bytes, size, 0

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer if self.size is None else memoryview(buffer)[: self.size - self.taken]) or 0
        self.taken += count
        self.on_bytes(count)
        return count


def content_suffix(path: PurePath) -> str:
    suffix = path.suffix.lower()
    return PurePath(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def _blocks(file: Any) -> Iterator[bytes]:
    return iter(partial(file.read1, BLOCK), b"")


def decoded_lines(name: str, blocks: Iterable[bytes], encoding: str = "utf-8") -> Lines:
    with damage_reported(name):
        yield from decode_lines(name, blocks, encoding)


def _stream(name: str, blocks: Iterable[bytes], encoding: str, packed: Callable[[], int], is_member: bool) -> Stream:
    path = PurePath(name)
    if path.suffix.lower() in COMPRESSIONS:
        blocks = _blocks(compressed(io.BufferedReader(BlockFile(blocks)), path))
    elif not is_member:
        return Stream(name, content_suffix(path), decoded_lines(name, blocks, encoding))
    lines = decoded_lines(name, _of_bounded_lines(name, blocks, packed), encoding)
    return Stream(name, content_suffix(path), lines, packed)


def file_stream(path: Path, encoding: str = "utf-8") -> Stream:
    """A corpus file, which may be compressed. It is read at once, so its lines need not be read to the end."""
    with damage_reported(path):
        file = io.BytesIO(content := path.read_bytes())
    stream = _stream(str(path), _blocks(file), encoding, file.tell, is_member=False)
    lines = stream.held()
    if len(content) >= BLOCK:
        lines = iter(progress(lines, f"reading {path.name}", unit="line"))
    return stream._replace(lines=lines)


def _readable(container: Path, names: Sequence[str], suffixes: Collection[str]) -> list[str]:
    skipped = {name for name in names if content_suffix(PurePath(name)) not in suffixes}
    if len(skipped) == len(names):
        if skipped and (example := Path(min(skipped))).is_relative_to(container):
            with suppress(OSError), example.open("rb") as file:
                check_is_text(example, file.read(8))
        found = f", but has such files as {min(skipped)}" if skipped else ""
        raise InputError(container, f"holds no file that ends in {', '.join(suffixes)}{found}")
    if skipped:
        log.warning("%s: skipped files of unknown kinds: %d, such as %s", container, len(skipped), min(skipped))
    return [name for name in names if name not in skipped]


def list_files(paths: Iterable[Path | str], suffixes: Collection[str], without: Collection[Path] = ()) -> list[Path]:
    """The files named, and those in the folders named that have one of `suffixes` or are zip archives."""
    files: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            names = [str(file) for file in visible_files(path) if file not in without]
            files += map(Path, _readable(path, names, [*suffixes, ".zip"]))
        elif path.exists() or path == STANDARD_INPUT:
            files.append(path)
        else:
            raise InputError(path, "no such file or folder")
    return files


def open_streams(
    path: Path, suffixes: Collection[str], on_bytes: OnBytes, encoding: str = "utf-8", size: int | None = None
) -> Iterator[Stream]:
    """The file's first `size` bytes, or each member of a zip archive that has one of `suffixes`."""
    if path == STANDARD_INPUT:
        yield Stream("<stdin>", "", decoded_lines("<stdin>", _blocks(sys.stdin.buffer), encoding))
        return
    if size == 0:  # whatever its name says: the shell makes it before `xz > tagged.jsonl.xz` has written
        yield Stream(str(path), content_suffix(path), iter(()))
        return
    is_zip = path.suffix.lower() == ".zip"
    with damage_reported(path), _CountedFile(path, on_bytes, None if is_zip else size) as counted:
        file = io.BufferedReader(counted, BLOCK)
        if not is_zip:
            yield _stream(str(path), _blocks(file), encoding, lambda: counted.taken, is_member=False)
            return
        from zipfile import ZipFile

        from ner_mtl.data.io.archives import member_blocks

        with ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and not is_hidden(PurePath(name))]
            if len(set(names)) < len(names):
                raise InputError(path, "holds two files of one name")
            for name in _readable(path, sorted(names), suffixes):
                blocks = member_blocks(archive, archive.getinfo(name))
                yield _stream(f"{path}/{name}", blocks, encoding, lambda: counted.taken, is_member=True)
