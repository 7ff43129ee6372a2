"""A model folder as bytes, to carry it to where the folder is not."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ner_mtl.runtime.folder import MANIFEST, ModelFolder


def read_files(folder: ModelFolder) -> dict[str, bytes]:
    return {name: (folder.path / name).read_bytes() for name in (MANIFEST, *folder.files)}


def write_files(files: Mapping[str, Any], folder: Path) -> None:
    """Each content is bytes, or any buffer."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / Path(name).name).write_bytes(content)


@contextmanager
def temporary_copy(files: Mapping[str, Any]) -> Iterator[Path]:
    """A tagger that is made in the block outlives it."""
    with TemporaryDirectory(prefix="ner_mtl-") as folder:
        write_files(files, Path(folder))
        yield Path(folder)
