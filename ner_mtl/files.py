"""Where the cache is, and writing files so that a half-written one is never taken as whole."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ner_mtl.errors import NerMtlError


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NER_MTL_CACHE") or user_cache_path("ner_mtl", appauthor=False))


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


def hold_to(record: Path, inputs: str, complaint: str) -> None:
    """Note what a folder's work is made from, and refuse to go on with it from anything else."""
    if not record.exists():
        write_whole(record, inputs)
    elif record.read_text(encoding="utf-8") != inputs:
        raise NerMtlError(f"{complaint} since {record.parent} was begun; give another --output")
