"""Unpacking zip and tar archives that nobody has vouched for."""

import tarfile
import zipfile
from pathlib import Path

from ner_mtl.corpora.streams import damage_reported
from ner_mtl.errors import InputError

MOST_BYTES = 2**31


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))


def _check_size(archive: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(archive, f"holds more than {MOST_BYTES >> 30} GB; unpack it and name the folder")


def unpack(archive: Path, folder: Path) -> None:
    """Nothing is written outside `folder`, and no link is made."""
    folder.mkdir(parents=True, exist_ok=True)
    with damage_reported(archive):
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                _check_size(archive, sum(member.file_size for member in zipped.infolist()))
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tarred:
                members = [member for member in tarred if member.isfile()]
                _check_size(archive, sum(member.size for member in members))
                tarred.extractall(folder, members, filter="data")
