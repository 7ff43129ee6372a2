"""The corpus stage: the files that `--tasks silver=PATH` reads."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from ner_mtl._internal.files import atomic_path
from ner_mtl.data.corpus import SPLITS, Corpus
from ner_mtl.document import Offsets, flatten
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.recipes.silver.annotation import Annotated, Mention
from ner_mtl.recipes.silver.unification import unify
from ner_mtl.text.tokens import tokenize

log = logging.getLogger(__name__)


def joined_documents(corpus: Corpus, matcher: Matcher | None) -> Iterator[Annotated]:
    """A general corpus keeps its splits and labels. It never labelled the domain's terms, so matches are unknown."""
    for split in SPLITS:
        for document in corpus.split(split):
            mentions = [Mention(span.start, span.end, span.label, corpus.name) for span in flatten(document.spans)]
            doubts: list[Offsets] = []
            if matcher:
                tokens = tokenize(document.text)
                places = ((tokens.starts[one.first], tokens.ends[one.end - 1]) for one in matcher.find(tokens))
                _, doubts = unify(mentions, ((start, end, None, True) for start, end in places))
            unknown = sorted([*document.unknown, *doubts])
            yield Annotated(f"{corpus.name}/{document.id}", document.text, (), mentions, unknown, split)


def write_splits(documents: Iterable[Annotated], folder: Path) -> Counter[str]:
    """The number of documents with entities in each split."""
    sizes: Counter[str] = Counter()
    with ExitStack() as stack:
        # All three are written and closed before any is renamed, so a full disk leaves no mix of old and new.
        drafts = {split: stack.enter_context(atomic_path(folder / f"{split}.jsonl")) for split in SPLITS}
        files = {
            split: stack.enter_context(draft.open("w", encoding="utf-8", errors="replace", newline=""))
            for split, draft in drafts.items()
        }
        for document in documents:
            if document.text:
                files[document.split].write(json.dumps(document.as_record(), ensure_ascii=False) + "\n")
                sizes.update([document.split] * bool(document.mentions))
    return sizes


def write_corpus(documents: Iterable[Annotated], folder: Path) -> None:
    sizes = write_splits(documents, folder)
    if not sizes:
        raise NerMtlError("no entity was found in any text, so there is no corpus; see entries.csv")
    log.info("%d train, %d dev and %d test documents have entities", *(sizes[split] for split in SPLITS))
    if len(sizes) < len(SPLITS):
        log.warning("training needs three or more sentences with entities")
