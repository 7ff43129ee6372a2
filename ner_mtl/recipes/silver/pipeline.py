"""The stages in order: what each reads and writes, and running those that are out of date."""

import gc
import logging
import shutil
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.gc_threshold import seldom_collecting
from ner_mtl._internal.stage_cache import RECORD_NAME, StageCache, contents, fingerprint, sizes
from ner_mtl.data.corpus import SPLITS
from ner_mtl.errors import InputError
from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.glossary import read_vocabulary
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Annotated
from ner_mtl.recipes.silver.annotators import match_texts, tag_texts
from ner_mtl.recipes.silver.corpus import joined_documents, write_corpus
from ner_mtl.recipes.silver.estimate import Estimate
from ner_mtl.recipes.silver.inputs import Inputs, expanded
from ner_mtl.recipes.silver.options import STAGES, SilverOptions
from ner_mtl.recipes.silver.review import write_review
from ner_mtl.recipes.silver.rows import read_rows
from ner_mtl.recipes.silver.self_training import self_train
from ner_mtl.recipes.silver.swapping import Frames
from ner_mtl.recipes.silver.texts import write_texts
from ner_mtl.recipes.silver.vocabulary.build import SUMMARIES_FILE, VOCABULARY_FILE, write_vocabulary_stage

log = logging.getLogger(__name__)

TEXTS, GENERAL, MATCHES, RARE, ENTRIES = "texts.jsonl", "general.jsonl", "matches.jsonl", "rare.json", "entries.csv"
UNIFIED, ESTIMATE, LABELLED = "unified.jsonl", "estimate.json", "labelled.jsonl"
CORPUS, REVIEW = "corpus", "review.html"
# Other stages run again after any upgrade. This one is built anew only when this changes, as users edit its result.
_VOCABULARY_RELEASE = "0.2.0"


class Stage(NamedTuple):
    reads: Sequence[str]
    writes: Sequence[str]
    # All else that its result depends on. Working this out also refuses inputs that are missing.
    recipe: Callable[["Pipeline"], Any]


def _vocabulary_recipe(run: "Pipeline") -> Any:
    options = run.options.vocabulary
    values = vars(options) | {"contact": None, "requests_per_minute": 0}
    if options.encoding == "utf-8":  # so that a vocabulary that 0.3.0 built is up to date
        del values["encoding"]
    return values, contents(options.glossaries), contents(options.exclude), sizes(options.dumps)


def _texts_recipe(run: "Pipeline") -> Any:
    options = run.options.texts
    return (
        options.format,
        options.column,
        options.encoding,
        contents(run.inputs.text_files),
        run.inputs.held_out_fingerprint,
    )


def _self_training_recipe(run: "Pipeline") -> Any:
    options = run.options.self_training
    files = (options.training.get(key) for key in ("config", "vectors", "init"))
    return options, run.options.seed, sizes(file for file in files if isinstance(file, str) and Path(file).exists())


def _corpus_recipe(run: "Pipeline") -> Any:
    joined = [(corpus.name, corpus.checksum()) for corpus in run.inputs.joined]
    return run.options.corpus, run.options.unify, run.options.seed, joined


_STAGES = {
    "vocabulary": Stage([], [VOCABULARY_FILE, SUMMARIES_FILE], _vocabulary_recipe),
    "texts": Stage([SUMMARIES_FILE], [TEXTS], _texts_recipe),
    "general": Stage([TEXTS], [GENERAL], lambda run: run.inputs.general_fingerprint),
    "match": Stage([TEXTS, VOCABULARY_FILE], [MATCHES, RARE, ENTRIES], lambda run: None),
    "unify": Stage([TEXTS, GENERAL, MATCHES, VOCABULARY_FILE], [UNIFIED, ESTIMATE], lambda run: run.options.unify),
    "self_training": Stage([UNIFIED], [LABELLED], _self_training_recipe),
    "corpus": Stage([LABELLED, VOCABULARY_FILE, RARE], [f"{CORPUS}/{split}.jsonl" for split in SPLITS], _corpus_recipe),
    "review": Stage([LABELLED, ESTIMATE], [REVIEW], lambda run: (run.options.review_sentences, run.options.seed)),
}
_WRITER = {name: stage for stage, (_, writes, _) in _STAGES.items() for name in writes}


def _with_needed(stages: Sequence[str]) -> list[str]:
    needed = set(stages)
    for stage in reversed(STAGES):
        if stage in needed:
            needed.update(_WRITER[name] for name in _STAGES[stage].reads)
    return [stage for stage in STAGES if stage in needed]


class Pipeline:
    def __init__(self, options: SilverOptions) -> None:
        options.vocabulary.check()
        self.options: SilverOptions = options
        self.folder = expanded(options.output)
        self.inputs: Inputs = Inputs(options, self.folder, [*_WRITER, RECORD_NAME, "words.json"])

    @seldom_collecting()
    def run(self, stages: Sequence[str] = STAGES, force: bool = False) -> list[str]:
        """Bring these stages up to date, after those that they need. Returns the stages that had to run."""
        self._forget()
        cache, ran = StageCache(self.folder), []
        # All inputs are opened first, so that a mistake does not show only after a long crawl.
        recipes = {stage: fingerprint(_STAGES[stage].recipe(self)) for stage in _with_needed(stages)}
        for name, stage in _WRITER.items():
            if stage in recipes.keys() - {"vocabulary"} and stage not in cache and (self.folder / name).exists():
                raise InputError(self.folder / name, "is in the way, and not from an earlier run; give another output")
        for stage, recipe in recipes.items():
            reads, writes, _ = _STAGES[stage]
            release = _VOCABULARY_RELEASE if stage == "vocabulary" else version("ner_mtl")
            inputs = [release, recipe, contents(self._paths(*reads))]
            if cache.run(stage, inputs, self._paths(*writes), partial(self._make, stage), force and stage in stages):
                ran.append(stage)
            else:
                log.info("%s: up to date", stage)
        return ran

    def _make(self, stage: str) -> None:
        log.info("%s: running", stage)
        getattr(self, f"_{stage}")()

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon()

    @cached_property
    def _entries(self) -> list[Entry]:
        return read_vocabulary(self.folder / VOCABULARY_FILE)

    def _paths(self, *names: str) -> list[Path]:
        return [self.folder / name for name in names]

    def _forget(self) -> None:
        for name in "_lexicon", "_entries":
            vars(self).pop(name, None)

    def _vocabulary(self) -> None:
        write_vocabulary_stage(self.options.vocabulary, self.folder)

    def _texts(self) -> None:
        write_texts(self.inputs.records(self.folder / SUMMARIES_FILE), self.inputs.held_out(), self.folder / TEXTS)

    def _general(self) -> None:
        tag_texts(self.inputs.tagger, self.folder / TEXTS, self.folder / GENERAL)

    def _match(self) -> None:
        match_texts(Matcher(self._entries, self._lexicon), *self._paths(TEXTS, MATCHES, RARE, ENTRIES))

    def _unify(self) -> None:
        from ner_mtl.recipes.silver.labelling import Labelling

        texts, general, matches, *outputs = self._paths(TEXTS, GENERAL, MATCHES, UNIFIED, ESTIMATE)
        Labelling(texts, general, matches, self._entries, self.options.unify, self._lexicon).write(*outputs)
        self._forget()
        gc.collect()  # training needs the memory

    def _self_training(self) -> None:
        unified, labelled = self._paths(UNIFIED, LABELLED)
        if not self_train(unified, labelled, self.options.self_training, self.options.seed):
            with atomic_path(labelled) as draft:
                shutil.copyfile(unified, draft)

    def _corpus(self) -> None:
        options, unify, frames = self.options.corpus, self.options.unify, Frames()
        documents = frames.noting(read_rows(self.folder / LABELLED, Annotated, "writing"))
        if not (unify.unknown if options.keep_empty is None else options.keep_empty):
            documents = map(Annotated.with_entities, documents)
        (rare,) = read_rows(self.folder / RARE, list[int])
        each = options.swaps if unify.unknown else 0
        copies = frames.copies([self._entries[number] for number in rare], each, unify.label, self.options.seed)
        matcher = Matcher(self._entries, self._lexicon) if self.inputs.joined and unify.unknown else None
        others = (joined_documents(corpus, matcher) for corpus in self.inputs.joined)
        write_corpus(chain(documents, copies, *others), self.folder / CORPUS)

    def _review(self) -> None:
        documents = read_rows(self.folder / LABELLED, Annotated, "sampling")
        (estimate,) = read_rows(self.folder / ESTIMATE, Estimate)
        write_review(documents, estimate, self.folder / REVIEW, self.options.review_sentences, self.options.seed)
