"""A stable split by document, for whatever a corpus lacks, and the folds of cross-validation."""

import hashlib
import logging
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Corpus, Split, kind_of
from ner_mtl.data.splitting.dedup import text_key
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)

# The documents of each file, by the split that it is in, or None.
Parts = dict[Split | None, list[list[Document]]]
# Documents that stay together, each with the key of its text.
_Keyed = list[tuple[str, Document]]
# With this many files, each is kept whole: its sentences are likely to be one text.
_ENOUGH_FILES = 10
FOLDS = range(3, 101)


class Fold(NamedTuple):
    number: int  # from 1
    folds: int


def _groups(files: list[list[Document]]) -> list[list[Document]]:
    return files if len(files) >= _ENOUGH_FILES else [[document] for document in chain.from_iterable(files)]


def _ranked(groups: Iterable[tuple[str, ...]], salt: str) -> list[tuple[str, ...]]:
    """The distinct groups of text keys that hold any text, shuffled by their content."""
    distinct = set(filter(any, groups))
    return sorted(distinct, key=lambda keys: hashlib.sha256((salt + " ".join(keys)).encode(errors="replace")).digest())


def _set_aside(groups: list[_Keyed], salt: str) -> tuple[list[_Keyed], list[Document]]:
    """The rest, and a tenth of the groups with all copies of their texts. Neither order, names nor labels count."""
    ranked = _ranked((tuple(key for key, _ in group) for group in groups), salt)
    chosen = set(chain.from_iterable(ranked[: max(1, round(len(ranked) / 10))]))
    rest = [[(key, document) for key, document in group if key not in chosen] for group in groups]
    return list(filter(None, rest)), [document for group in groups for key, document in group if key in chosen]


def complete_splits(name: str, parts: Parts) -> Corpus:
    """Files of no split train. A missing test or dev set is taken from the training documents."""
    files = parts.get("train", []) + parts.get(None, [])
    held_out = {split: list(chain.from_iterable(parts.get(split, []))) for split in ("test", "dev")}
    if not files:
        log.info("%s: there are no training files, so the dev files train", name)
        files, held_out["dev"] = parts.get("dev", []), []
    train = list(chain.from_iterable(files))
    if missing := [split for split, documents in held_out.items() if not documents]:
        groups = [[(text_key(each.text), each) for each in group] for group in progress(_groups(files), "splitting")]
        for split in missing:
            groups, held_out[split] = _set_aside(groups, split)
        train = [document for group in groups for _, document in group]
    if not any(document.text.strip() for document in train) or not all(held_out.values()):
        raise NerMtlError(f"{name}: too few different documents to give train, dev and test one each")
    return Corpus(name, kind_of(chain(train, *held_out.values())), train, held_out["dev"], held_out["test"])


def fold_splits(name: str, parts: Parts, fold: Fold) -> Corpus:
    """All documents, dealt into equal shares. The fold's own share tests, the next is dev, and the others train."""
    groups = _groups(list(chain.from_iterable(parts.values())))
    keys = [tuple(text_key(document.text) for document in group) for group in groups]
    shares = {own: place % fold.folds for place, own in enumerate(_ranked(keys, "fold"))}
    if len(shares) < fold.folds:
        raise NerMtlError(f"{name}: {len(shares)} different documents are too few for {fold.folds} folds")
    splits: list[list[Document]] = [[], [], []]
    for group, own in zip(groups, keys, strict=True):
        splits[min((shares[own] - fold.number + 1) % fold.folds, 2) if own in shares else 2].extend(group)
    test, dev, train = splits
    return Corpus(name, kind_of(chain(*splits)), train, dev, test)
