"""A corpus from a file, folder or archive in any known format, with the splits that its names give."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from ner_mtl._internal.files import visible_files
from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Split, kind_of
from ner_mtl.data.formats.conversion_warnings import counted, note
from ner_mtl.data.formats.registry import Detector
from ner_mtl.data.io.archives import is_archive, unpack
from ner_mtl.data.io.streams import content_suffix
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.data.splitting.splits import Parts
from ner_mtl.document import Document
from ner_mtl.errors import InputError

_SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "devset", "val", "valid", "validation", "testa"), "dev"),
    **dict.fromkeys(("test", "testing", "testset", "testb"), "test"),
}
_DATA_SUFFIX = re.compile(r"|\.(txt|[ct]sv|conll\w*|iob\w*|bio\w*|bilou|bmes|ner|pos|train|dev|val\w*|test\w?)")
# Files that usually describe a corpus. One is read only if it turns out to hold entities.
_SIDE_FILE = re.compile(
    r"(?i)(readme|licen[cs]e|copying|changelog|labels?|tags|classes|label2id|id2label|label_config|notes|config"
    r"|meta|metadata|vocab|dataset_(dict|infos?))(\.txt|\.json|\.[ct]sv)?"
)

# The documents of each file, by the part of its path that may name a split.
_Files = list[tuple[PurePath, list[Document]]]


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


def _read_file(path: Path, detector: Detector) -> tuple[PurePath, list[Document]]:
    format = detector.format_of(path)
    assert format.read
    # A file that is one document is named for its subject, which may be a test.
    return path.parent if format.is_standoff else path, format.read(path, detector.options)


def _holds_entities(path: Path, detector: Detector) -> bool:
    with suppress(InputError), counted(None):
        documents = _read_file(path, detector)[1] if path.is_file() else []
        return any(document.spans for document in documents) and kind_of(documents) == "entities"
    return False


def _data_files(folder: Path, shown: Path, detector: Detector) -> list[Path]:
    everything = visible_files(folder)
    formats = {file: detector.by_name(file) for file in everything if not detector.main_file(file)}
    stated = detector.stated
    has_standoff = any(format.is_standoff for found in formats.values() for format in found)
    has_stated = any(format.read is stated.read for found in formats.values() for format in found) if stated else False
    texts, binary = list[Path](), list[Path]()
    for file, found in formats.items():
        if stated and (has_stated or stated.is_standoff or stated.is_binary):
            is_data = any(format.read is stated.read for format in found)
        else:
            is_unlabelled_text = has_standoff and file.suffix.lower() == ".txt"
            is_data = bool(found or _DATA_SUFFIX.fullmatch(content_suffix(file))) and not is_unlabelled_text
            is_data |= bool(stated) and file.suffix.lower() not in (".md", ".conf")
        if (is_data or is_archive(file)) and (not _SIDE_FILE.fullmatch(file.name) or _holds_entities(file, detector)):
            (binary if found and found[0].is_binary else texts).append(file)
        else:
            note("skipped files with no labels or of unknown kinds", 1, file)
    if not texts and not binary:
        raise InputError(shown, "holds no corpus files in a known format; to read them all as one, give --format")
    if texts:  # beside text files, binary ones are nearly always made from them
        note("skipped DocBin and dataset files beside text ones", len(binary))
    else:
        _check_splits_named([file.relative_to(folder) for file in binary], shown)
    for check in {format.check_folder for file in texts or binary for format in formats[file] if format.check_folder}:
        check(everything)
    return texts or binary


def _read_files(path: Path, detector: Detector) -> _Files:
    if not path.exists():
        raise InputError(path, "no such file or folder")
    if path.is_dir():
        return _read_folder(path, path, detector)
    if not path.is_file():  # telling the format takes a reading of its own
        raise InputError(path, "is a pipe or a device; save the corpus as a file")
    if not is_archive(path):
        return [_read_file(detector.main_file(path) or path, detector)]
    with TemporaryDirectory() as scratch:
        unpack(path, Path(scratch))
        try:
            return _read_folder(Path(scratch), path, detector)
        except InputError as error:
            raise InputError(str(error.path).replace(scratch, str(path)), error.problem, error.line) from None


def _read_folder(folder: Path, shown: Path, detector: Detector) -> _Files:
    found = []
    for file in progress(_data_files(folder, shown, detector), f"reading {shown.name}", unit="file"):
        if is_archive(file) and folder != shown:
            raise InputError(file, "an archive inside an archive; unpack the outer one first")
        files = _read_files(file, detector)
        found += [(file / place if is_archive(file) else place, documents) for place, documents in files]
    return [(place.relative_to(folder), documents) for place, documents in found]


def _check_one_kind(path: Path, files: _Files) -> None:
    # A file of lone one-word entities looks like either kind.
    places = {kind_of(each): place for place, each in files if any(len(one.text.split()) > 1 for one in each)}
    if len(places) > 1:
        problem = f"{places['words']} labels every word, and {places['entities']} labels entities"
        raise InputError(path, f"{problem}; make them two tasks")


def _checked_files(path: Path, options: ReadOptions) -> _Files:
    with counted(f"{path}:"):
        files = _read_files(path, Detector(options))
        empty = [place for place, documents in files if not documents]
        note("files with no documents", len(empty) * (len(files) > 1), Path(*empty[:1]))
    if len(empty) == len(files):
        raise InputError(path, "holds no documents")
    _check_one_kind(path, files)
    return [(place, documents) for place, documents in files if documents]


def read_parts(path: Path, options: ReadOptions = DEFAULTS) -> Parts:
    """Each file's documents, under its split. Names count only if they tell two splits apart."""
    files = _checked_files(path, options)
    common = len(PurePath(os.path.commonpath([place for place, _ in files])).parts)
    parts: Parts = {}
    for place, documents in files:
        parts.setdefault(named_split(place.parts[common:]), []).append(documents)
    return parts if len(parts) > 1 else {None: [documents for _, documents in files]}


def read_documents(path: Path, options: ReadOptions = DEFAULTS) -> list[Document]:
    """All documents, whatever their split."""
    return [document for _, documents in _checked_files(path, options) for document in documents]
