"""Which stages are finished, and from what."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import file_sha256, write_whole
from ner_mtl.data.io.streams import visible_files
from ner_mtl.errors import InputError


def _files(paths: Iterable[str | Path]) -> list[Path]:
    files = []
    for path in map(Path, paths):
        if not (path.is_dir() or path.is_file()):
            raise InputError(path, "no such file or folder. A pipe will not do, as a stage may read it again")
        files += visible_files(path) if path.is_dir() else [path]
    return files


def contents(paths: Iterable[str | Path]) -> list[str]:
    """The name and digest of each file, and of those in each folder."""
    return [f"{path.name} {file_sha256(path)}" for path in _files(paths)]


def sizes(paths: Iterable[str | Path]) -> list[str]:
    """For files too large to read each time."""
    return [f"{path.name} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in _files(paths)]


def fingerprint(recipe: Any) -> str:
    return hashlib.sha256(json.dumps(recipe, sort_keys=True, default=vars).encode()).hexdigest()


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.finished: dict[str, str | None] = dict(json.loads(path.read_bytes())) if path.exists() else {}
        except (ValueError, TypeError) as error:
            raise InputError(path, "damaged; put {} in it to run all stages again") from error

    def record(self, stage: str, fingerprint: str | None) -> None:
        """None marks a stage as begun, so that one that is killed runs again."""
        self.finished[stage] = fingerprint
        write_whole(self.path, json.dumps(self.finished, indent=1))
