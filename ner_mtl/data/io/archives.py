"""Unpacking zip and tar archives that nobody has vouched for."""

import bz2
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from ner_mtl._internal.progress import progress
from ner_mtl.data.io.damage import MOST_BYTES, check_growth, damage_reported
from ner_mtl.errors import InputError

_DEEPEST, _LONGEST_HEADER = 100, 1 << 20
# Called with a member's name and size before it is written.
_Admit = Callable[[str, int], None]


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read a long name or an extended header whatever its size."""
        if self.type in b"xgXLK" and not 0 <= self.size <= _LONGEST_HEADER:
            raise ValueError("a member's header is damaged")
        return super()._proc_member(archive)  # type: ignore[misc]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))


def member_blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A member's content in blocks of bounded size, whatever size it claims to have."""
    if member.compress_type != zipfile.ZIP_BZIP2:
        # zipfile unpacks all the LZMA that it is asked to read, and 4 kB of that holds at most 30 MB.
        size = 1 << (12 if member.compress_type == zipfile.ZIP_LZMA else 16)
        with archive.open(member) as file:
            yield from iter(partial(file.read1, size), b"")  # type: ignore[attr-defined]
        return
    # As little bzip2 can hold gigabytes, so it is taken as stored and unpacked here. It has a checksum of its own.
    stored, left = copy(member), member.file_size
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC
    with archive.open(stored) as packed, bz2.open(packed) as unpacked:
        while block := unpacked.read1(1 << 16):
            if (left := left - len(block)) < 0:
                raise zipfile.BadZipFile(f"{member.filename} is larger than the archive says")
            yield block


def _unzip(archive: Path, folder: Path, admit: _Admit) -> None:
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            name = member.filename.replace("\\", "/")  # as older Windows tools write it
            admit(name, member.file_size)
            # A colon could name a drive on Windows.
            parts = [part.replace(":", "_") for part in name.split("/") if part.strip(". ")]
            if parts and not name.endswith("/"):
                (target := folder.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    file.writelines(member_blocks(zipped, member))


def _untar(archive: Path, folder: Path, admit: _Admit) -> None:
    with tarfile.open(archive, tarinfo=_Header) as tarred:
        for member in tarred:
            admit(member.name, member.size)
            if member.isfile():
                tarred.extract(member, folder, set_attrs=False, filter="data")
        # tarfile takes a cut or damaged header for the end, and stops short of the compression's checksum.
        rest = tarred.fileobj
        assert rest
        if rest.tell() != tarred.offset + tarfile.BLOCKSIZE:
            raise EOFError("the archive is cut short")
        while block := rest.read(1 << 20):
            admit("", len(block))
            if block.strip(b"\0"):
                raise tarfile.ReadError("a member's header is damaged")


def unpack(archive: Path, folder: Path) -> None:
    """Nothing is written outside `folder`, and no link is made."""
    packed, unpacked = archive.stat().st_size, 0

    def admit(name: str, size: int) -> None:
        nonlocal unpacked
        unpacked += size + tarfile.BLOCKSIZE  # empty members cost something too
        if unpacked > MOST_BYTES:
            raise InputError(archive, f"holds more than {MOST_BYTES >> 30} GB; unpack it and name the folder")
        if size < 0 or name.count("/") > _DEEPEST:
            raise InputError(archive, f"cannot be read: the member {name!r:.60} has an impossible size or depth")
        check_growth(archive, unpacked, packed)
        bar.update(size)

    folder.mkdir(parents=True, exist_ok=True)
    bar = progress(desc=f"unpacking {archive.name}", unit="B")
    try:
        with bar, damage_reported(archive):
            (_unzip if archive.suffix.lower() == ".zip" else _untar)(archive, folder, admit)
    except OSError as error:
        raise InputError(archive, f"cannot be unpacked in {folder.parent}: {error.strerror}") from None
