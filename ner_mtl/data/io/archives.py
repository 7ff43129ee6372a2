"""Unpacking zip and tar archives that nobody has vouched for."""

import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from ner_mtl._internal.progress import progress
from ner_mtl.data.io.streams import check_growth, damage_reported
from ner_mtl.errors import InputError

MOST_BYTES = 2**31
_DEEPEST, _LONGEST_HEADER = 100, 1 << 20
# Called with a member's name and size before it is written.
_Admit = Callable[[str, int], None]


class _Header(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, *arguments: Any) -> Self:
        """tarfile reads a long name or an extended header into memory, whatever its size."""
        header = super().frombuf(*arguments)
        if header.type in b"xgXLK" and not 0 <= header.size <= _LONGEST_HEADER:
            raise ValueError("a member's header is damaged")
        return header


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))


def _unzip(archive: Path, folder: Path, admit: _Admit) -> None:
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            admit(member.filename, member.file_size)
            if member.filename:
                zipped.extract(member, folder)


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
