"""One writer for each output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ner_mtl.errors import NerMtlError

LOCK_NAME = ".lock"


class FolderInUse(NerMtlError):
    pass


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Make the folder, and refuse every other owner until the block ends or the process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK_NAME).acquire(blocking=False)
    except Timeout:
        raise FolderInUse(f"another run is using {folder}; wait for it, or give another --output") from None
    with held:
        yield
