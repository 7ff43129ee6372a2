"""Fetching a corpus into a folder: whole and checked, or not at all."""

import hashlib
import io
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ner_mtl._internal.files import atomic_path, file_sha256, is_hidden
from ner_mtl._internal.progress import progress
from ner_mtl.data.io.archives import is_archive, unpack
from ner_mtl.data.io.damage import MOST_BYTES
from ner_mtl.errors import InputError, NerMtlError

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30


class Source(NamedTuple):
    url: str
    # For an archive, a pattern for the folder in it that is the corpus.
    folder: str = ""


def matching_files(folder: Path, patterns: Iterable[str]) -> list[Path]:
    """Not those in hidden folders, such as the draft that a killed command left."""
    found = {path for pattern in patterns for path in folder.glob(pattern) if path.is_file()}
    return sorted((path for path in found if not is_hidden(path.relative_to(folder))), key=Path.as_posix)


def digest_of(folder: Path, patterns: Iterable[str]) -> str:
    """SHA-256 over the files' names and contents. Archives are not hashed, as hosts pack them anew."""
    digest = hashlib.sha256()
    for path in matching_files(folder, patterns):
        digest.update(path.relative_to(folder).as_posix().encode(errors="replace") + b"\0")
        digest.update(bytes.fromhex(file_sha256(path)))
    return digest.hexdigest()


class _Download(io.BufferedWriter):
    """A new file that shows its progress, and stops a server that sends without end."""

    def __init__(self, path: Path, bar: Any) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._bar = bar

    def write(self, block: Any, /) -> int:
        if self.tell() > MOST_BYTES:
            raise OSError("the file is far larger than any corpus")
        self._bar.update(len(block))
        return super().write(block)


def _first_cause(error: BaseException) -> object:
    """Such as "Connection refused", without the layers that the libraries wrap it in."""
    if isinstance(error, InputError):
        return error.problem
    return _first_cause(cause) if (cause := error.__cause__ or error.__context__) else error


def _fetch(url: str, target: Path) -> None:
    from pooch import HTTPDownloader

    log.info("downloading %s", url)
    # A file must come as the bytes that its digest is of.
    fetch = HTTPDownloader(chunk_size=1 << 16, timeout=_TIMEOUT_SECONDS, headers={"Accept-Encoding": "identity"})
    with progress(desc=target.name[-30:], unit="B") as bar, _Download(target, bar) as file:
        fetch(url, file, None)


def download_file(url: str, sha256: str, target: Path) -> None:
    by_hand = f"Try again, or save the file as {target}"
    with atomic_path(target) as draft:
        try:
            _fetch(url, draft)
        except OSError as error:
            raise NerMtlError(f"cannot download {url}: {_first_cause(error)}. {by_hand}") from None
        if file_sha256(draft) != sha256:
            raise NerMtlError(f"what came from {url} does not match its sha256, and was not kept. {by_hand}")


def _add(source: Source, patterns: Sequence[str], draft: Path) -> None:
    with TemporaryDirectory(dir=draft.parent) as scratch:
        file = Path(scratch, PurePosixPath(source.url).name)
        _fetch(source.url, file)
        roots = [file.parent]
        if is_archive(file):
            unpack(file, file.parent / "unpacked")
            roots = list((file.parent / "unpacked").glob(source.folder))
        for root in roots:
            for path in matching_files(root, patterns):
                target = draft / path.relative_to(root)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)


def download(sources: Sequence[Source], patterns: Sequence[str], digest: str, folder: Path) -> None:
    """Create `folder` with the sources' files that match `patterns`."""
    by_hand = f"Try again, or put the corpus's files ({', '.join(patterns)}) in {folder}"
    with atomic_path(folder) as draft:
        draft.mkdir()
        for source in sources:
            try:
                _add(source, patterns, draft)
            except (OSError, InputError) as error:
                raise NerMtlError(f"cannot download {source.url}: {_first_cause(error)}. {by_hand}") from None
        if digest_of(draft, patterns) != digest:
            urls = ", ".join(source.url for source in sources)
            raise NerMtlError(f"what came from {urls} does not match the corpus's digest, and was not kept. {by_hand}")
