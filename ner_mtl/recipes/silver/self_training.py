"""The self-training stage: a first model learns the partial labels, and then fills in the unknown stretches."""

import logging
import random
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import compress, tee
from operator import itemgetter
from pathlib import Path
from shutil import rmtree

from ner_mtl.data.corpus import SPLITS
from ner_mtl.document import Offsets
from ner_mtl.recipes.silver.annotation import Annotated, Mention, united
from ner_mtl.recipes.silver.corpus import write_splits
from ner_mtl.recipes.silver.options import SelfTrainingOptions
from ner_mtl.recipes.silver.rows import read_rows, write_rows
from ner_mtl.runtime.results import Entity
from ner_mtl.runtime.tagger import Tagger

log = logging.getLogger(__name__)

# A span this probable becomes a label, and one this probable stays unknown. The rest becomes O.
_SURE, _POSSIBLE = 0.6, 0.4
_FEWEST_EPOCHS, _MOST_EPOCHS = 2, 6
_TOKEN_CHARACTERS = 7
# With fewer training mentions, a model would only spoil the labels.
_FEWEST_MENTIONS = 300
_HELD_OUT_CHARACTERS = 20_000
_capitalised_words = re.compile(r"\b[A-ZА-ЯЁ]\w*").finditer


def _holder(stretches: Sequence[Sequence], place: int) -> Sequence | None:
    """The stretch that holds the character at this place."""
    number = bisect_right(stretches, place, key=itemgetter(0)) - 1
    return stretches[number] if number >= 0 and place < stretches[number][1] else None


def fill_in(document: Annotated, candidates: Iterable[Entity]) -> Annotated:
    """A candidate counts only inside an unknown stretch, where it may grow a mention, but not cut one or join two."""
    added: dict[int, Mention] = {}
    unsure: list[Offsets] = []
    for candidate in candidates:
        start, end = candidate.start, candidate.end
        stretch = _holder(document.unknown, start)
        if not stretch or end > stretch[1]:
            continue
        left, right = _holder(document.mentions, start), _holder(document.mentions, end - 1)
        if (left and left[0] < start) or (right and right[1] > end) or (left and left[:2] == (start, end)):
            continue
        held = bisect_left(document.mentions, (end,)) - bisect_left(document.mentions, (start,))
        if candidate.score >= _SURE and held < 2:
            added[start] = Mention(start, end, candidate.label, "self-training", candidate.score)
        else:
            unsure.append((start, end))
    new = sorted(added.values())
    mentions = sorted([*new, *(one for one in document.mentions if not _holder(new, one.start))])
    # A first model's word is not enough to teach a name as O.
    openers = {start for start, _ in document.sentences}
    names = (word.span() for stretch in document.unknown for word in _capitalised_words(document.text, *stretch))
    unsure += [name for name in names if name[0] not in openers and not _holder(mentions, name[0])]
    return Annotated(document.id, document.text, document.sentences, mentions, united(unsure), document.split)


def _sample(source: Path, characters: int, seed: int) -> list[Annotated]:
    """Sentences with entities from all over the text: about so many characters to train on, and a few held out."""
    sizes = dict.fromkeys(SPLITS, 1)
    for document in read_rows(source, Annotated, "measuring"):
        sizes[document.split] += sum(end - start for start, end in compress(document.sentences, document.labelled()))
    rng, sample = random.Random(seed), []
    for document in read_rows(source, Annotated, "sampling"):
        share = (characters if document.split == "train" else _HELD_OUT_CHARACTERS) / sizes[document.split]
        if any(kept := [rng.random() < share for _ in document.sentences]):
            sample.append(document.only(kept).with_entities())
    return [document for document in sample if document.mentions]


def _train(sample: Sequence[Annotated], folder: Path, options: SelfTrainingOptions, seed: int) -> Tagger:
    from ner_mtl.training.api import fit
    from ner_mtl.training.config import resolve_options

    write_splits(sample, folder / "corpus")
    tokens = sum(len(document.text) for document in sample if document.split == "train") / _TOKEN_CHARACTERS
    epochs = min(max(round(options.tokens / tokens), _FEWEST_EPOCHS), _MOST_EPOCHS)
    usual = {"max_epochs": epochs, "devices": 1, "enable_checkpointing": False}
    config = resolve_options({"seed_everything": seed, "trainer": usual}, options.training)
    # Partial labels cannot show which epoch finds most, so the last is kept.
    last = {"trainer.check_val_every_n_epoch": config.values["trainer.max_epochs"], "test": False}
    return fit({"silver": folder / "corpus"}, output=folder / "run", options=[config.given, last], logger=False).tagger


def self_train(source: Path, output: Path, options: SelfTrainingOptions, seed: int) -> bool:
    """False, with nothing written, if it is off or there is nothing to gain."""
    is_on = options != SelfTrainingOptions() if options.enabled is None else options.enabled
    if not is_on or not any(document.unknown for document in read_rows(source, Annotated)):
        return False
    sample = _sample(source, options.tokens * _TOKEN_CHARACTERS // _FEWEST_EPOCHS, seed)
    mentions = sum(len(document.mentions) for document in sample if document.split == "train")
    if mentions < _FEWEST_MENTIONS or {document.split for document in sample} != set(SPLITS):
        log.info("too few mentions or documents to train on, so the unknown stretches stay")
        return False
    scratch = output.with_name(".first-model")
    rmtree(scratch, ignore_errors=True)  # a killed run leaves it
    try:
        tagger = _train(sample, scratch, options, seed)
    finally:
        rmtree(scratch, ignore_errors=True)
    documents, copies = tee(read_rows(source, Annotated, "filling in"))
    tagged = tagger.pipe((document.text if document.unknown else "" for document in copies), threshold=_POSSIBLE)
    write_rows(output, (fill_in(document, doc.entities) for document, doc in zip(documents, tagged, strict=True)))
    return True
