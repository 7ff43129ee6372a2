"""The Navec news vectors, which their authors ship in the `natasha` wheel."""

import tarfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def navec_path() -> Path:
    """natasha is never imported: that is slow, and its morphology does not start on today's Python."""
    natasha = find_spec("natasha")
    if natasha is None or natasha.origin is None:
        raise ModuleNotFoundError(name="natasha")
    return Path(natasha.origin).parent / "data/emb/navec_news_v1_1B_250K_300d_100q.tar"


def navec_codes() -> NDArray[np.uint8]:
    """[words, parts], mapped from the file. The navec package would also parse the vocabulary, slowing start-up."""
    with tarfile.open(navec_path()) as archive:
        start = archive.getmember("pq.bin").offset_data
    words, _, parts, _ = header = np.fromfile(navec_path(), "<u4", 4, offset=start)
    return np.memmap(navec_path(), np.uint8, "r", start + header.nbytes, (words, parts))


def open_navec() -> tuple[Any, NDArray[np.intp]]:
    """The navec package's object, and its rows from the most frequent word down."""
    from navec import Navec

    navec = Navec.load(navec_path())
    return navec, np.argsort(-np.array(navec.vocab.counts[:-2]), kind="stable")  # <unk> and <pad> come last


def frequent_words(count: int) -> list[str]:
    navec, by_frequency = open_navec()
    return [navec.vocab.words[row] for row in by_frequency[:count]]
