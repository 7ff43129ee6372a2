"""A corpus from a file, folder or archive in any known format, with the splits that its names give."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from ner_mtl._internal.files import visible_files
from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Split, kind_of
from ner_mtl.data.formats import detect
from ner_mtl.data.formats.dataset_files import check_whole
from ner_mtl.data.io.archives import is_archive, unpack
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.data.splitting.splits import Parts
from ner_mtl.document import Document
from ner_mtl.errors import InputError

log = logging.getLogger(__name__)

_SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "devset", "val", "valid", "validation", "testa"), "dev"),
    **dict.fromkeys(("test", "testing", "testset", "testb"), "test"),
}
_BESIDE_DATASETS = re.compile(r"(label2id|id2label|classes|notes|config|meta|metadata|vocab)\.", re.IGNORECASE)


def named_split(names: Iterable[str]) -> Split | None:
    """From the outermost name that has the word for just one split."""
    for name in names:
        splits = {_SPLIT_WORDS[word] for word in re.findall("[a-z]+", name.lower()) if word in _SPLIT_WORDS}
        if len(splits) == 1:
            return splits.pop()
    return None


def _check_splits_named(files: Sequence[PurePath], shown: Path) -> None:
    """A dataset's files are its splits, so one such as `eval` must not be taken for more training text."""
    common = len(PurePath(os.path.commonpath(files)).parts)
    splits = {named_split(file.parts[common:]): file for file in files}
    if None in splits and len(splits) > 1:
        raise InputError(shown / splits[None], "is not named train, validation or test; rename it or move it away")


def _data_files(folder: Path, shown: Path) -> list[Path]:
    everything = visible_files(folder)
    files = [file for file in everything if not detect.file_read_instead(file) and not detect.is_note(file)]
    is_standoff = any(map(detect.standoff_reader, files))
    data: list[Path] = []
    skipped: list[Path] = []
    for file in files:
        is_unlabelled_text = is_standoff and file.suffix.lower() == ".txt"
        is_data = detect.standoff_reader(file) or is_archive(file) or detect.has_data_name(file)
        (data if is_data and not is_unlabelled_text else skipped).append(file)
    if not data:
        raise InputError(shown, "holds no corpus files in a known format")
    if skipped:
        example = skipped[0].relative_to(folder)
        log.warning(
            "%s: skipped files with no labels or of unknown kinds: %d, such as %s", shown, len(skipped), example
        )
    binary = list(filter(detect.is_binary, data))
    texts = [file for file in data if not detect.is_binary(file) and not (binary and _BESIDE_DATASETS.match(file.name))]
    if not texts:
        check_whole(everything)
        _check_splits_named([file.relative_to(folder) for file in binary], shown)
    elif binary:  # beside text files, these are nearly always made from them
        log.warning("%s: skipped DocBin and dataset files beside text ones: %d", shown, len(binary))
    return texts or binary


def _read_files(path: Path) -> list[tuple[PurePath, list[Document]]]:
    """The documents of each file, by the part of its path that may name a split."""
    if not path.exists():
        raise InputError(path, "no such file or folder")
    if path.is_dir():
        return _read_folder(path, path)
    if not path.is_file():  # telling the format takes a reading of its own
        raise InputError(path, "is a pipe or a device; save the corpus as a file")
    if is_archive(path):
        with TemporaryDirectory() as scratch:
            unpack(path, Path(scratch))
            try:
                return _read_folder(Path(scratch), path)
            except InputError as error:
                raise InputError(str(error.path).replace(scratch, str(path)), error.problem, error.line) from None
    path = detect.file_read_instead(path) or path
    # A file that is one document is named for its subject, which may be a test.
    return [(path.parent if detect.standoff_reader(path) else path, detect.find_reader(path)(path))]


def _read_folder(folder: Path, shown: Path) -> list[tuple[PurePath, list[Document]]]:
    found = []
    for file in progress(_data_files(folder, shown), f"reading {shown.name}", unit="file"):
        if is_archive(file) and folder != shown:
            raise InputError(file, "an archive inside an archive; unpack the outer one first")
        found += [(file / place if is_archive(file) else place, documents) for place, documents in _read_files(file)]
    return [(place.relative_to(folder), documents) for place, documents in found]


def _check_one_kind(path: Path, files: Sequence[tuple[PurePath, list[Document]]]) -> None:
    # A file of lone one-word entities looks like either kind.
    places = {kind_of(each): place for place, each in files if any(len(one.text.split()) > 1 for one in each)}
    if len(places) > 1:
        problem = f"{places['words']} labels every word, and {places['entities']} labels entities"
        raise InputError(path, f"{problem}; make them two tasks")


def _checked_files(path: Path) -> list[tuple[PurePath, list[Document]]]:
    files = _read_files(path)
    empty = [place for place, documents in files if not documents]
    if len(empty) == len(files):
        raise InputError(path, "holds no documents")
    if empty:
        log.warning("%s: files with no documents: %d, such as %s", path, len(empty), empty[0])
    _check_one_kind(path, files)
    return [(place, documents) for place, documents in files if documents]


def read_parts(path: Path, options: ReadOptions = DEFAULTS) -> Parts:
    """Each file's documents, under its split. Names count only if they tell two splits apart."""
    files = _checked_files(path)
    common = len(PurePath(os.path.commonpath([place for place, _ in files])).parts)
    parts: Parts = {}
    for place, documents in files:
        parts.setdefault(named_split(place.parts[common:]), []).append(documents)
    return parts if len(parts) > 1 else {None: [documents for _, documents in files]}


def read_documents(path: Path, options: ReadOptions = DEFAULTS) -> list[Document]:
    """All documents, whatever their split."""
    return [document for _, documents in _checked_files(path) for document in documents]
