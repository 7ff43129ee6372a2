"""One writer for each output folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from ner_mtl.errors import InputError, NerMtlError

LOCK_NAME = ".lock"


class FolderInUse(NerMtlError):
    pass


@contextmanager
def owning(folder: Path, *, new: bool = False) -> Iterator[None]:
    """Make the folder, and refuse every other owner until the block ends or the process dies.

    If the block fails, the folders that were made for it and are still empty are removed. With `new`, a folder
    that exists counts as in use.
    """
    made = list(takewhile(lambda path: not path.exists(), [folder, *folder.parents]))
    try:
        folder.mkdir(parents=True, exist_ok=not new)
        held = FileLock(folder / LOCK_NAME).acquire(blocking=False)
    except OSError as error:
        if isinstance(error, Timeout) or (new and os.path.lexists(folder)):
            raise FolderInUse(f"another run is using {folder}; wait for it, or give another --output") from None
        raise InputError(folder, f"cannot be used as a folder to write in: {error.strerror}") from error
    try:
        with held:
            try:
                yield
            finally:
                with suppress(OSError):  # filelock does not take a lock on a file that has been removed
                    (folder / LOCK_NAME).unlink()
    except BaseException:
        with suppress(OSError):
            for path in made:
                path.rmdir()
        raise
