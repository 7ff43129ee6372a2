"""Dealing the labelled documents into train, dev and test."""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, cycle
from pathlib import Path

from ner_mtl.data.corpus import SPLITS, Split
from ner_mtl.recipes.silver.annotation import Annotated
from ner_mtl.recipes.silver.rows import read_rows, write_rows

log = logging.getLogger(__name__)

# Dev and test should each get one part in so many.
_PARTS = 20
_TURNS = SPLITS + SPLITS[:1] * (_PARTS - len(SPLITS))
# Their share of the mentions is fair between these. So few mentions are never too many.
_LEAST_SHARE, _MOST_SHARE, _FEW_MENTIONS = 0.01, 0.2, 50


def _is_fair(sizes: Sequence[int], splits: Iterable[Split]) -> bool:
    totals = dict.fromkeys(SPLITS, 0)
    for size, split in zip(sizes, splits, strict=False):
        totals[split] += size
    least, most = _LEAST_SHARE * sum(sizes), max(_MOST_SHARE * sum(sizes), _FEW_MENTIONS)
    return all(totals.values()) and least <= totals["dev"] <= most and least <= totals["test"] <= most


def _by_size(sizes: Sequence[int]) -> list[Split]:
    """Dev and test take the largest documents that fit in their part, or else the two smallest."""
    room = max(sum(sizes) / _PARTS, *sorted(sizes)[:2])
    splits: list[Split] = ["train"] * len(sizes)
    taken = dict.fromkeys(SPLITS[1:], 0)
    for number in sorted(range(len(sizes)), key=lambda number: -sizes[number]):
        emptier = min(taken, key=taken.__getitem__)
        if taken[emptier] + sizes[number] <= room:
            taken[emptier] += sizes[number]
            splits[number] = emptier
    return splits


def _dealt(documents: Iterable[Annotated], splits: Iterator[Split], sizes: list[int]) -> Iterator[Annotated]:
    """Each document with mentions takes the next split, and adds their number to `sizes`."""
    for document in documents:
        if document.mentions:
            document.split = next(splits)
            sizes.append(len(document.mentions))
        yield document


def _cut(documents: Iterable[Annotated], labelled_sentences: int) -> Iterator[Annotated]:
    """The end of the text is dev, and then test. At most two documents are cut."""
    part, done = max(1, labelled_sentences // _PARTS), 0
    bounds = labelled_sentences - 2 * part, labelled_sentences - part
    for document in documents:
        *earlier, done = accumulate(document.labelled(), initial=done)
        splits = [SPLITS[bisect_right(bounds, count)] for count in earlier]
        for split in dict.fromkeys(splits):
            name = document.id if splits[0] == splits[-1] else f"{document.id}/{split}"
            yield replace(document.only([each == split for each in splits]), id=name, split=split)


def write_with_splits(documents: Iterable[Annotated], path: Path) -> None:
    """Documents take turns. If that proves unfair they are dealt by size, and if that does too, they are cut."""
    sizes: list[int] = []
    write_rows(path, _dealt(documents, cycle(_TURNS), sizes))
    if not sizes or _is_fair(sizes, cycle(_TURNS)):
        return
    if _is_fair(sizes, splits := _by_size(sizes)):
        write_rows(path, _dealt(read_rows(path, Annotated, "splitting"), iter(splits), []))
    elif (count := sum(sum(document.labelled()) for document in read_rows(path, Annotated))) >= len(SPLITS):
        log.info("whole documents give no fair split, so the last sentences are dev and test")
        write_rows(path, _cut(read_rows(path, Annotated, "splitting"), count))
