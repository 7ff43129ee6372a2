"""Writing files so that a half-written one is never taken as whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to create a file or folder at. It is renamed to `target` if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.partial-") as scratch:
        draft = Path(scratch, target.name)
        yield draft
        draft.replace(target)
