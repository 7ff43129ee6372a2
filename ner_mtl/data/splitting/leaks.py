"""Keeping every task's dev and test text out of every task's training set."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Corpus, Split
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)

_HELD_OUT: tuple[Split, ...] = ("test", "dev")


class Leak(NamedTuple):
    """Training document `document` of `task` repeats `held_out_document` of `held_out`, such as "factru test"."""

    task: str
    document: str
    held_out: str
    held_out_document: str


def held_out_documents(corpora: Iterable[Corpus]) -> list[tuple[str, Document]]:
    """All dev and test documents, each with the name of its task and split."""
    return [
        (f"{corpus.name} {split}", document)
        for corpus in corpora
        for split in _HELD_OUT
        for document in corpus.split(split)
    ]


def held_out_texts(corpora: Iterable[Corpus]) -> list[str]:
    return [document.text for _, document in held_out_documents(corpora)]


def separate_leaks(
    corpora: Sequence[Corpus], also_held_out: Iterable[Document] = ()
) -> tuple[list[Corpus], list[Leak]]:
    """`drop_leaks`, in silence."""
    held_out = held_out_documents(corpora) + [("other held-out text", document) for document in also_held_out]
    index = RepeatIndex(document.text for _, document in held_out)
    texts = {document.text for corpus in corpora for document in corpus.train}
    suspects = {text for text in progress(texts, "looking for leaks") if index.find(text) is not None}
    # What many of them share with one held-out text is a footer or the like.
    index.learn_boilerplate(suspects)
    cleaned, leaks = [], []
    for corpus in corpora:
        kept = []
        for document in corpus.train:
            if document.text not in suspects or (number := index.find(document.text)) is None:
                kept.append(document)
            else:
                place, original = held_out[number]
                leaks.append(Leak(corpus.name, document.id, place, original.id))
        cleaned.append(replace(corpus, train=kept))
    return cleaned, leaks


def drop_leaks(corpora: Sequence[Corpus], also_held_out: Iterable[Document] = ()) -> tuple[list[Corpus], list[Leak]]:
    """The corpora without the training documents that repeat any dev or test text, and those documents."""
    cleaned, leaks = separate_leaks(corpora, also_held_out)
    examples = {(leak.task, leak.held_out): leak for leak in reversed(leaks)}
    for pair, count in Counter((leak.task, leak.held_out) for leak in leaks).items():
        task, document, place, original = examples[pair]
        log.info(
            "%s: dropped from training for repeating %s: %d, such as %s (= %s)", task, place, count, document, original
        )
    for before, after in zip(corpora, cleaned, strict=True):
        if before.train and not after.train:
            raise NerMtlError(f"{before.name}: every training document repeats dev or test text, so none is left")
    return cleaned, leaks


def drop_seen(corpus: Corpus, seen: Iterable[Document]) -> Corpus:
    """Without the dev and test documents that a model has trained on. Only the scoring can give way."""
    index = RepeatIndex(document.text for document in seen)
    dev, test = ([one for one in part if index.find(one.text) is None] for part in (corpus.dev, corpus.test))
    if dropped := len(corpus.dev) + len(corpus.test) - len(dev) - len(test):
        log.info("%s: dropped dev and test documents that the model has trained on: %d", corpus.name, dropped)
    return replace(corpus, dev=dev, test=test)
