"""Which stages of a long job are finished, and from what inputs."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import atomic_path, file_sha256, visible_files, write_whole
from ner_mtl.errors import InputError, NerMtlError

RECORD_NAME = "stages.json"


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


def fingerprint(inputs: Any) -> str:
    """Of JSON values and dataclasses."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=vars).encode()).hexdigest()


class StageCache:
    """The stages of one output folder. The caller holds the folder's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / RECORD_NAME
        try:
            self._stages: dict[str, str | None] = (
                dict(json.loads(self._path.read_bytes())) if self._path.exists() else {}
            )
        except (ValueError, TypeError) as error:
            raise InputError(self._path, "damaged; put {} in it to run all stages again") from error

    def __contains__(self, stage: str) -> bool:
        """Whether the stage was ever begun here."""
        return stage in self._stages or ("." in stage and (self.folder / stage).is_file())

    def _state(self, stage: str) -> str | None:
        if stage in self._stages or stage not in self:
            return self._stages.get(stage)
        return (self.folder / stage).read_text(encoding="utf-8")  # 0.3.0 kept digests in files such as corpora.crc

    def _record(self, stage: str, state: str | None) -> None:
        self._stages[stage] = state
        write_whole(self._path, json.dumps(self._stages, indent=1))

    def run(
        self,
        stage: str,
        inputs: Any,
        outputs: Iterable[Path],
        make: Callable[[], object],
        force: bool = False,
        adopt: bool = False,
    ) -> bool:
        """Call `make` unless it has ended well on the same inputs and its outputs are there. True if it was called.

        Inputs that are a string are a digest already. With `adopt`, outputs of a stage that has no record count as
        done: they must be of a kind that appears only when whole.
        """
        state, is_whole = inputs if isinstance(inputs, str) else fingerprint(inputs), all(map(Path.exists, outputs))
        if adopt and is_whole and stage not in self:
            self._record(stage, state)
        if not force and is_whole and self._state(stage) == state:
            return False
        self._record(stage, None)  # so that a stage that is killed runs again
        make()
        self._record(stage, state)
        return True

    def hold(self, name: str, digest: str, complaint: str) -> None:
        """Note what the folder's trained models come from, and refuse other inputs: redoing would destroy them."""
        if name not in self:
            self._record(name, digest)
        elif self._state(name) != digest:
            raise NerMtlError(f"{complaint} since {self.folder} was begun; give another --output")


def shared_stage(cache: Path, stage: str, inputs: object, make: Callable[[Path], object]) -> Path:
    """A file or folder for any number of runs to share. It is named for its inputs, and appears only when whole."""
    path = cache / f"{stage}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"
    if not path.exists():
        try:
            with atomic_path(path) as draft:
                make(draft)
        except OSError:
            if not path.exists():  # else another run made it meanwhile
                raise
    return path
