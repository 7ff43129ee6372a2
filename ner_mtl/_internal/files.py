"""Finding files, and writing them so that a half-written one is never taken as whole."""

import errno
import io
import os
import shutil
import stat
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import escape
from importlib import import_module
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, Any, BinaryIO, Literal, TextIO

from ner_mtl.errors import NOT_UTF8, InputError

STANDARD_INPUT = Path("-")
# The module for each suffix.
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_DESCRIPTOR_FOLDERS = Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")
_MOST_FILES_SYNCED_APART = 200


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
    import hashlib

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


def compressed(file: IO[bytes], name: PurePath, mode: Literal["rb", "wb"] = "rb") -> Any:
    """`file` through the compression that `name` ends in, if any. Closing that leaves `file` open."""
    if not (module := COMPRESSIONS.get(name.suffix.lower())):
        return file
    if module == "gzip":  # with no name or time in its header, equal content gives equal bytes
        return import_module(module).GzipFile("", mode, 6, file, mtime=0)
    return import_module(module).open(file, mode)


@contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """A file's bytes, unpacked if its name ends in .gz, .bz2 or .xz."""
    with path.open("rb") as file, compressed(file, path) as unpacked:
        yield unpacked


def _identity(file: Path | IO[Any]) -> tuple[int, int] | None:
    """What all the names and links of one regular file share."""
    try:
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
    except OSError, ValueError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) and status.st_ino else None


def same_as_output(output: Path | None, inputs: Iterable[Path]) -> list[Path]:
    """The inputs that are the output file by any name. None is standard output, and `-` standard input."""
    if not (written := _identity(output or sys.stdout)):
        return []
    files = (file for path in inputs for file in (visible_files(path) if path.is_dir() else [path]))
    return [file for file in files if _identity(sys.stdin if file == STANDARD_INPUT else file) == written]


def check_not_among(output: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, or a file in one of them."""
    if same := same_as_output(output, inputs):
        raise InputError(output or same[0], "is one of the inputs and also the output; write to another file")


def is_stream(target: Path) -> bool:
    """Whether it is a device, a pipe or an open descriptor, which is written into and never replaced."""
    is_special = target.absolute().parent in _DESCRIPTOR_FOLDERS or not target.is_file()
    return is_special and target.exists() and not target.is_dir()


def _open_stream(target: Path) -> BinaryIO:
    # Opened anew, standard output would lose its place in a file that the shell goes on writing.
    return os.fdopen(os.dup(1), "wb") if target == Path("/dev/stdout") else target.open("ab")


def _sync(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:  # Windows cannot sync a folder, and some file systems sync nothing
        if not path.is_dir() and error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    # The rights of the old group must not go to another.
    withheld = 0 if draft.stat().st_gid == old.st_gid else stat.S_IRWXG
    with suppress(OSError):  # FAT and some shares have no modes
        draft.chmod(stat.S_IMODE(old.st_mode) & ~withheld)


def _publish(draft: Path, target: Path) -> None:
    paths = [*draft.rglob("*"), draft] if draft.is_dir() else [draft]
    if len(paths) > _MOST_FILES_SYNCED_APART and sys.platform != "win32":
        os.sync()
    else:
        for path in paths:
            _sync(path)
    if target.exists():
        _copy_access(target.stat(), draft)
        if sys.platform == "win32" and draft.is_dir():  # only POSIX renames onto an empty folder
            target.rmdir()
    draft.replace(target)
    _sync(target.parent)


@contextmanager
def _draft_folder(target: Path) -> Iterator[Path]:
    """A hidden, private folder beside `target`. Those that killed processes left there are removed first."""
    from filelock import FileLock

    prefix, lock_name, mark_name = f".{target.name[:60]}.partial-", ".draft.lock", ".draft.locked"
    no_lock = suppress(OSError, NotImplementedError)  # it is taken, or the file system has none
    for mark in list(target.parent.glob(f"{escape(prefix)}*/{mark_name}")):
        with no_lock:
            with FileLock(mark.with_name(lock_name)).acquire(blocking=False):
                mark.unlink()
            shutil.rmtree(mark.parent)
    with TemporaryDirectory(dir=target.parent, prefix=prefix) as folder, ExitStack() as stack:
        with no_lock:
            stack.enter_context(FileLock(Path(folder, lock_name)).acquire(blocking=False))
            Path(folder, mark_name).touch()
        yield Path(folder)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to create a file or folder at, which becomes `target` if the block ends well.

    A link is written through, and what is replaced keeps its mode. A device or pipe is sent the finished file.
    """
    if is_stream(target):
        with TemporaryDirectory() as scratch:
            yield (draft := Path(scratch, target.name))
            with draft.open("rb") as file, _open_stream(target) as stream:
                shutil.copyfileobj(file, stream)
        return
    real = Path(os.path.realpath(target))
    real.parent.mkdir(parents=True, exist_ok=True)
    with _draft_folder(real) as folder:
        yield (draft := folder / (real.name if real.is_dir() else target.name))
        _publish(draft, real)


@contextmanager
def open_output(target: Path) -> Iterator[BinaryIO]:
    """A file that appears only when whole, compressed if its name ends in .gz, .bz2 or .xz.

    A device or pipe gets the bytes as they come.
    """
    with ExitStack() as stack:
        if is_stream(target):
            file = stack.enter_context(_open_stream(target))
        elif target.is_dir():
            raise InputError(target, "is a folder; name a file")
        else:
            draft = stack.enter_context(atomic_path(target))
            draft.touch(0o600 if target.exists() else 0o666)
            file = stack.enter_context(draft.open("wb"))
        yield stack.enter_context(compressed(file, target, "wb"))


@contextmanager
def open_text_output(target: Path) -> Iterator[TextIO]:
    """As `open_output`, in UTF-8. Half a surrogate pair, which JSON input may hold, becomes the same JSON escape."""
    with open_output(target) as file, io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        yield text


def write_whole(target: Path, text: str) -> None:
    with open_text_output(target) as file:
        file.write(text)
