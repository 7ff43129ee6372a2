"""Finding a named corpus on this machine, or else downloading it, and reading it."""

import logging
import os
from pathlib import Path

from ner_mtl._internal.files import cache_folder
from ner_mtl._internal.progress import progress
from ner_mtl.data.catalog.download import digest_of, download, matching_files
from ner_mtl.data.catalog.named import CORPORA, SAMPLES
from ner_mtl.data.catalog.sample import SAMPLE_FOLDER
from ner_mtl.data.splitting.splits import Parts
from ner_mtl.errors import InputError

log = logging.getLogger(__name__)


def _places(name: str) -> list[Path]:
    """Where a named corpus is looked for. The last is the cache, which takes downloads."""
    roots = os.environ.get("NER_MTL_DATA"), cache_folder()
    return [Path(root, name).expanduser() for root in roots if root]


def local_folder(name: str) -> Path | None:
    if name in SAMPLES:
        return SAMPLE_FOLDER
    return next((folder for folder in _places(name) if folder.is_dir() and any(folder.iterdir())), None)


def how_to_request(name: str) -> str | None:
    """Only for a corpus that its authors send on request, and that is not here."""
    named, folder = (CORPORA | SAMPLES)[name], local_folder(name)
    if not named.on_request or (folder and matching_files(folder, named.patterns)):
        return None
    return f"{named.on_request} in {' or '.join(map(str, _places(name)))}"


def read_named(name: str) -> Parts:
    named = (CORPORA | SAMPLES)[name]
    if not (folder := local_folder(name)):
        folder = _places(name)[-1]
        try:
            download(named.sources, named.patterns, named.digest, folder)
        except OSError:
            # Another run may have finished the same download first.
            if not local_folder(name):
                raise
    parts: Parts = {}
    for split, patterns in named.files.items():
        for pattern in patterns:
            if not (files := matching_files(folder, [pattern])):
                raise InputError(folder, f"has no {pattern}; complete this folder, or remove it to have it downloaded")
            for file in progress(files, f"reading {name}", unit="file"):
                parts.setdefault(named.split_of(file) if named.split_of else split, []).append(named.reader(file))
    if named.digest and digest_of(folder, named.patterns) != named.digest:
        log.warning("%s: %s differs from the published corpus, so its scores are not comparable", name, folder)
    return parts
