"""Choosing the texts to label next: uncertain, and unlike each other."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from math import log, log1p
from os import PathLike
from pathlib import Path
from typing import Any

from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus_files import read_corpus
from ner_mtl.data.raw_text import RecordReader, TextOptions
from ner_mtl.data.splitting.dedup import RepeatIndex, text_key
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.results import Doc
from ner_mtl.runtime.tagger import Tagger, as_tagger

StrPath = str | PathLike[str]

_LEAST_CHANCE = 0.005
# So many of the most uncertain texts are kept for each one that is wanted.
_SHORTLIST = 20
# What a word is still worth each time that a chosen text has it.
_REPEAT = 0.25
# A longer text is charged for its length.
_SENTENCE_CHARACTERS = 400
_stems = re.compile(r"(\w{1,6})\w*").findall


def _doubts(doc: Doc) -> dict[str, float]:
    """The entropy of the candidate spans, shared among their words."""
    doubts: Counter[str] = Counter()
    for *_, text, chance in doc.entities:
        if chance < 1 and (stems := _stems(text.lower())):
            entropy = -chance * log(chance) - (1 - chance) * log1p(-chance)
            doubts.update(dict.fromkeys(stems, entropy / len(stems) / max(1, len(doc.text) / _SENTENCE_CHARACTERS)))
    return {stem: log1p(doubt) for stem, doubt in doubts.items()}


def _covering(doubts: Sequence[dict[str, float]]) -> Iterator[int]:
    """Greedily, each text that adds the most doubt about words that no earlier one has. Frequent words count more."""
    counts = Counter(stem for own in doubts for stem in own)
    worth = {stem: log1p(count) for stem, count in counts.items()}
    heap = [(-float("inf"), number) for number in range(len(doubts))]
    while heap:
        _, number = heapq.heappop(heap)
        gain = sum(doubt * worth[stem] for stem, doubt in doubts[number].items())
        if heap and -gain > heap[0][0]:
            heapq.heappush(heap, (-gain, number))
            continue
        worth.update({stem: worth[stem] * _REPEAT for stem in doubts[number]})
        yield number


def _documents(texts: Iterable[str | StrPath | Document], options: TextOptions) -> Iterator[Document]:
    for number, item in enumerate(texts):
        if isinstance(item, PathLike):
            for text, fields, source, line in RecordReader([item], options).read():
                yield Document(str(fields.get("id", f"{source}:{line}")), text, meta=dict(fields))
        else:
            yield item if isinstance(item, Document) else Document(str(number), item)


def select_texts(
    texts: StrPath | Iterable[str | StrPath | Document],
    tagger: Tagger | StrPath | None = None,
    count: int = 100,
    *,
    labelled: Iterable[str | Document] | StrPath = (),
    **options: Any,
) -> list[Document]:
    """The texts most worth labelling next, best first, with the model's spans for `write_corpus`.

    Args:
        texts: A file or folder, or a list of texts, documents and `Path`s.
        tagger: The model so far, or its folder. By default, the shipped one.
        count: How many to choose.
        labelled: A corpus of texts that are labelled already, or held out. They are passed over.
        options: Those of `TextOptions`, for files.
    """
    if count < 1:
        raise NerMtlError(f"count must be 1 or more, not {count}")
    tagger = as_tagger(tagger)
    done = read_corpus(labelled) if isinstance(labelled, str | PathLike) else labelled
    index, seen = RepeatIndex(one.text for one in _documents(done, TextOptions())), set[int]()
    given = _documents([Path(texts)] if isinstance(texts, str | PathLike) else texts, TextOptions(**options))

    def is_new(document: Document) -> bool:
        before = len(seen)
        seen.add(hash(key := text_key(document.text)))
        return bool(key) and len(seen) > before and index.find(document.text) is None

    documents, copies = tee(filter(is_new, progress(given, "tagging")))
    doubts = map(_doubts, tagger.pipe((one.text for one in copies), threshold=_LEAST_CHANCE))
    shortlist = heapq.nlargest(
        _SHORTLIST * count, zip(documents, doubts, strict=True), lambda pair: sum(pair[1].values())
    )
    if not shortlist:
        raise NerMtlError("there is no text to choose from that is not labelled already")
    chosen = [
        shortlist[number][0] for _, number in zip(range(count), _covering([own for _, own in shortlist]), strict=False)
    ]
    tagged = tagger.pipe((one.text for one in chosen), tagger.task)
    return [replace(doc.to_document(one.id), meta=one.meta) for one, doc in zip(chosen, tagged, strict=True)]
