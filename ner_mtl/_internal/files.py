"""The cache's place, a file's text and digest, and writing so that a half-written file is never taken as whole."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO

from ner_mtl.errors import NOT_UTF8, InputError


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NER_MTL_CACHE") or user_cache_path("ner_mtl", appauthor=False))


def decoded(path: Path, encoding: str = "utf-8-sig", complaint: str = NOT_UTF8) -> str:
    """Line ends stay as they are, since offsets count them."""
    try:
        return path.read_bytes().decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(path, complaint, error.object.count(b"\n", 0, error.start) + 1) from None


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def visible_files(folder: Path, within: Collection[Path] = ()) -> list[Path]:
    """In order of name, without hidden files and folders. Links are followed, but not back to a folder above."""
    real = folder.resolve()
    if any(above.is_relative_to(real) for above in within):
        return []
    entries = sorted(entry for entry in folder.iterdir() if not is_hidden(PurePath(entry.name)))
    return [
        file for entry in entries for file in (visible_files(entry, [*within, real]) if entry.is_dir() else [entry])
    ]


def check_not_among(output: Path, inputs: Iterable[Path]) -> None:
    if output.is_file() and any(file.exists() and output.samefile(file) for file in inputs):
        raise InputError(output, "is one of the inputs; write to another file")


def lock(file: IO[bytes]) -> bool | None:
    """Until the file is closed or its process dies. False if another has it; None on a system with no locks."""
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except (ImportError, OSError):
        return None
    return True


def _remove_abandoned(locks: Iterable[Path]) -> None:
    for path in locks:
        with suppress(OSError), path.open("r+b") as held:
            if path.stat().st_size and lock(held):  # an empty one is about to be taken
                shutil.rmtree(path.parent)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to create a file or folder at. It is renamed to `target` if the block ends well.

    The drafts of `target` that killed processes left are removed first.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{target.name}.partial-"
    _remove_abandoned(list(target.parent.glob(f"{escape(prefix)}*/{escape(target.name)}.lock")))
    with TemporaryDirectory(dir=target.parent, prefix=prefix) as scratch:
        draft = Path(scratch, target.name)
        with Path(f"{draft}.lock").open("wb") as held:
            lock(held)
            held.truncate(1)
            yield draft
            draft.replace(target)


def write_whole(target: Path, text: str) -> None:
    with atomic_path(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
