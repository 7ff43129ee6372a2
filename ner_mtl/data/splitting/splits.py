"""A stable split by document, for whatever a corpus lacks, and the folds of cross-validation."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Corpus, Split, kind_of
from ner_mtl.data.splitting.dedup import text_key
from ner_mtl.data.splitting.groups import drop_shared_groups, grouped
from ner_mtl.data.splitting.long_documents import cut_into_passages
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)

# The documents of each file, by the split that it is in, or None.
Parts = dict[Split | None, list[list[Document]]]
# Documents that stay together, each with a key. Documents with one key also stay together.
_Unit = list[tuple[str, Document]]
# With this many files, each is kept whole: its sentences are likely to be one text.
_ENOUGH_FILES = 10
FOLDS = range(3, 101)


class Fold(NamedTuple):
    number: int  # from 1
    folds: int


class TooSmallError(NerMtlError):
    """A corpus that cannot be split."""


def documents_in(parts: Parts) -> list[Document]:
    return [document for files in parts.values() for file in files for document in file]


def _ways_to_split(name: str, files: list[list[Document]], group: str | None) -> Iterator[list[_Unit]]:
    """The units to deal out, from the largest to the smallest. The first way that gives enough of them is used."""
    documents = list(chain.from_iterable(files))
    if group:
        yield [[(value, one) for one in members] for value, members in grouped(documents, group).items()]
        return
    if len(files) >= _ENOUGH_FILES:
        yield [[(text_key(one.text), one) for one in file] for file in progress(files, "splitting")]
    yield [[(text_key(one.text), one)] for one in progress(documents, "splitting")]
    yield [[(text_key(one.text), one)] for one in cut_into_passages(documents, name)]


def _keys(unit: _Unit) -> tuple[str, ...]:
    return tuple(key for key, _ in unit)


def _ranked(units: Iterable[_Unit], salt: str, by_group: bool) -> list[tuple[str, ...]]:
    """The keys of the distinct units that hold any text, shuffled. A group keeps its place as it gains records."""

    def rank(keys: tuple[str, ...]) -> bytes:
        return hashlib.sha256((salt + " ".join(keys[:1] if by_group else keys)).encode(errors="replace")).digest()

    return sorted(set(filter(any, map(_keys, units))), key=rank)


def _tenth_of_records(groups: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Groups differ in size, so one that would take the share past a fifth is passed over."""
    tenth, chosen, size = sum(map(len, groups)) / 10, [], 0
    for keys in groups:
        if size < tenth and size + len(keys) <= 2 * tenth:
            chosen.append(keys)
            size += len(keys)
    return chosen or sorted(groups, key=len)[:1]


def _set_aside(units: list[_Unit], salt: str, by_group: bool) -> tuple[list[_Unit], list[Document]]:
    """The rest, and a tenth of the units with all copies of their texts. Neither order, names nor labels count."""
    ranked = _ranked(units, salt, by_group)
    chosen = set(
        chain.from_iterable(_tenth_of_records(ranked) if by_group else ranked[: max(1, round(len(ranked) / 10))])
    )
    rest = [[(key, document) for key, document in unit if key not in chosen] for unit in units]
    return list(filter(None, rest)), [document for unit in units for key, document in unit if key in chosen]


def _too_small(name: str, group: str | None, need: str) -> TooSmallError:
    return TooSmallError(f"{name}: too few different {f'values of {group}' if group else 'documents'} {need}")


def complete_splits(name: str, parts: Parts, group: str | None = None) -> Corpus:
    """Files of no split train. A missing test or dev set is taken from the training documents."""
    files = parts.get("train", []) + parts.get(None, [])
    held_out = {split: list(chain.from_iterable(parts.get(split, []))) for split in ("test", "dev")}
    if not files and held_out["dev"]:
        log.info("%s: there are no training files, so the dev files train", name)
        files, held_out["dev"] = parts["dev"], []
    if group:
        files = [drop_shared_groups(list(chain.from_iterable(files)), chain(*held_out.values()), group, name)]
    missing = [split for split, documents in held_out.items() if not documents]
    for units in _ways_to_split(name, files, group) if missing else [[[("", one) for one in file] for file in files]]:
        for split in missing:
            units, held_out[split] = _set_aside(units, split, bool(group))
        train = [document for unit in units for _, document in unit]
        if any(document.text.strip() for document in train) and all(held_out.values()):
            return Corpus(name, kind_of(chain(train, *held_out.values())), train, held_out["dev"], held_out["test"])
    raise _too_small(name, group, "to give train, dev and test one each")


def fold_splits(name: str, parts: Parts, fold: Fold, group: str | None = None) -> Corpus:
    """All documents, dealt into equal shares. The fold's own share tests, the next is dev, and the others train."""
    for units in _ways_to_split(name, list(chain.from_iterable(parts.values())), group):
        shares = {keys: place % fold.folds for place, keys in enumerate(_ranked(units, "fold", bool(group)))}
        if len(shares) >= fold.folds:
            break
    else:
        raise _too_small(name, group, f"for {fold.folds} folds")
    splits: list[list[Document]] = [[], [], []]
    for unit in units:
        share = shares.get(_keys(unit))
        splits[2 if share is None else min((share - fold.number + 1) % fold.folds, 2)].extend(one for _, one in unit)
    test, dev, train = splits
    return Corpus(name, kind_of(chain(*splits)), train, dev, test)
