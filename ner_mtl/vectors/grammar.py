"""What pymorphy's dictionary says of each word that has a vector, added to that vector.

It is worked out once, when a model is made, so tagging needs neither pymorphy nor time for it.
"""

import hashlib
import io
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.files import atomic_path, cache_folder
from ner_mtl._internal.progress import progress
from ner_mtl.morphology import analyzer
from ner_mtl.vectors.table import WordVectors

log = logging.getLogger(__name__)

_PARTS_OF_SPEECH = "NOUN ADJF ADJS COMP VERB INFN PRTF PRTS GRND NUMR ADVB NPRO PRED PREP CONJ PRCL INTJ Apro Anum"
_NAMES = "Name Surn Patr Geox Orgn Trad Abbr Fixd"
_INFLECTION = "anim nomn gent datv accs ablt loct sing plur masc femn neut"
GRAMMEMES = f"{_PARTS_OF_SPEECH} {_NAMES} {_INFLECTION}".split()
# Three values of six levels fit one byte, like the three numbers of a part of a Navec vector.
_LEVELS, _PART_SIZE = 6, 3


def _grammeme_levels(words: Sequence[str]) -> NDArray[np.uint8]:
    """[words, grammemes]: each grammeme's probability, on a square-root scale so that a rare reading still shows."""
    columns = cache(lambda tag: [column for column, name in enumerate(GRAMMEMES) if name in tag.grammemes])
    shares = np.zeros((len(words), len(GRAMMEMES)), np.float32)
    for row, word in enumerate(progress(words, "looking up grammar, once", unit="word")):
        sums = [0.0] * len(GRAMMEMES)
        for _, tag, _, score, _ in analyzer().parse(word) if word else ():
            for column in columns(tag):
                sums[column] += score
        shares[row] = sums
    return (np.sqrt(shares.clip(0, 1)) * (_LEVELS - 1)).round().astype(np.uint8)


def _cached_levels(words: Sequence[str]) -> NDArray[np.uint8]:
    recipe = "\n".join([version("pymorphy3-dicts-ru"), *GRAMMEMES, *words])
    cached = cache_folder() / f"grammar-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.npy"
    with suppress(OSError, ValueError, EOFError):  # not there, or cut short
        return np.load(cached)
    # Writing to a file itself, numpy misses a disk that fills up in the last block.
    np.save(content := io.BytesIO(), levels := _grammeme_levels(words))
    try:
        with atomic_path(cached) as draft:
            draft.write_bytes(content.getbuffer())
    except OSError as error:
        log.warning("cannot keep %s for the next run: %s", cached, error.strerror)
    return levels


def with_grammar(vectors: WordVectors) -> WordVectors:
    if not vectors.size:
        return vectors
    levels = _cached_levels(vectors.words)
    if vectors.centroids is None:
        return WordVectors(vectors.words, np.hstack([vectors.table, levels / np.float16(_LEVELS - 1)]))
    parts = levels.reshape(len(levels), -1, _PART_SIZE)
    codes = np.ravel_multi_index(tuple(parts.transpose(2, 0, 1)), [_LEVELS] * _PART_SIZE).astype(np.uint8)
    centroids = np.zeros((parts.shape[1], *vectors.centroids.shape[1:]), np.float32)
    centroids[:, : _LEVELS**_PART_SIZE] = list(product(np.linspace(0, 1, _LEVELS), repeat=_PART_SIZE))
    return WordVectors(vectors.words, np.hstack([vectors.table, codes]), np.concatenate([vectors.centroids, centroids]))
