"""The ten models of Ishigaki et al. Every run resumes, so a repeat does what is left."""

import gc
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from ner_mtl._internal.files import write_whole
from ner_mtl._internal.options import Source
from ner_mtl._internal.stage_cache import StageCache
from ner_mtl.data.tasks import load_tasks, task_sources
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.options import PretrainOptions, Strategy, Vocabulary
from ner_mtl.recipes.pretrain.run import general_stage, run_pretraining
from ner_mtl.recipes.tables import Report, as_csv, as_markdown
from ner_mtl.recipes.workers import call_apart
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.api import fit
from ner_mtl.training.config import resolve_options

log = logging.getLogger(__name__)


class Model(NamedTuple):
    strategy: Strategy
    vocabulary: Vocabulary


MODELS = {
    "I": Model("general", "general"),
    "II": Model("trans", "trans"),
    "III": Model("mix", "general"),
    "IV": Model("mix", "trans"),
    "V": Model("mix", "mix"),
    "VI": Model("mix", "concat"),
    "VII": Model("pipeline", "general"),
    "VIII": Model("pipeline", "trans"),
    "IX": Model("pipeline", "mix"),
    "X": Model("pipeline", "concat"),
}
_GROUPS = "Entity", "Relation (gold)", "Relation (pred)"
_MEASURES = {"P": "precision", "R": "recall", "F": "f1"}


def _figures(scores: Mapping[str, Any]) -> dict[str, float]:
    parts = scores["exact"], scores["relations"]["gold_entities"], scores["relations"]["predicted_entities"]
    return {
        f"{group} {letter}": part["macro"][measure]
        for group, part in zip(_GROUPS, parts, strict=True)
        for letter, measure in _MEASURES.items()
    }


def _cell(column: str, values: Sequence[float]) -> str:
    spread = f" ± {stdev(values):.1f}" if column.endswith("F") and len(values) > 1 else ""
    return f"{fmean(values):.1f}{spread}"


def _table(records: Sequence[Mapping[str, Any]], seeds: Sequence[int]) -> str:
    split, columns = records[-1]["split"], [f"{group} {letter}" for group in _GROUPS for letter in _MEASURES]
    rows = []
    for name, model in MODELS.items():
        own = [record for record in records if (record["model"], record["split"]) == (name, split)]
        rows.append([name, *model, *(_cell(column, [each[column] for each in own]) for column in columns)])
    note = f"Macro scores on {split}: the mean ± standard deviation over the fine-tuning seeds"
    return f"{as_markdown(['Model', 'Strategy', 'Vocabulary', *columns], rows)}\n{note} {', '.join(map(str, seeds))}.\n"


class Comparison:
    def __init__(self, pretraining: PretrainOptions, training: Sequence[Source], task: str) -> None:
        """Making one checks all options, and writes nothing."""
        self.output = Path(pretraining.output)
        self.training = resolve_options(*training, {"tasks": task, "encoder": pretraining.output})
        if self.training.values["trainer.devices"] not in ("auto", 1, "1"):
            raise NerMtlError("fine-tuning runs in this process, so it takes one device")
        self.entries = self.training.entries()
        self.training.settled(self.entries)
        if len(self.entries) > 1 or not self.entries[0].heads.relations:
            raise NerMtlError("give one task with a relation head, such as --task mine:mlp+relations=path/to/corpus")
        excluded = task_sources(pretraining.exclude_tasks or self.entries) | task_sources(self.entries)
        self.pretraining = replace(
            pretraining,
            strategy="mix",
            vocabulary="mix",
            exclude_tasks=",".join(excluded.values()),
            exclude_train=pretraining.exclude_train or bool(self.training.options.folds),
        ).settled()

    def _encoder(self, name: str) -> RunFolder:
        if name == "I":
            return general_stage(self._encoder("VII"))
        folder = RunFolder(self.output / name / "encoder")
        options = replace(self.pretraining, output=str(folder.path), **MODELS[name]._asdict())
        if options.devices > 1 and not folder.metrics.exists():
            call_apart(partial(run_pretraining, options, resume=True))
        else:
            run_pretraining(options, resume=True)
        return folder

    def _scores(self, name: str, encoder: RunFolder, seed: int) -> dict[str, Any]:
        log.info("fine-tuning model %s, seed %d", name, seed)
        folder = self.output / name / f"seed-{seed}"
        is_new = not RunFolder(folder).metrics.exists()
        options = [self.training.given, {"seed_everything": seed, "trainer.devices": 1}]
        run = fit(options=options, encoder=encoder.model.resolve(), output=folder, resume=True, export=False)
        if is_new:
            gc.collect()  # its network and optimiser
        for checkpoint in list(folder.rglob("*.ckpt")):
            checkpoint.unlink()  # each takes gigabytes
        return next(iter(run.metrics["tasks"].values()))

    def run(self, seeds: Sequence[int]) -> Report:
        # Rows that were made at different times must come from the same corpus. Pretraining checks its own text.
        (corpus,) = load_tasks(self.entries)
        StageCache(self.output).hold("corpus.crc", str(corpus.checksum()), "the corpus has changed")
        records: list[dict[str, Any]] = []
        seeds = list(dict.fromkeys(seeds))
        for number, (name, model) in enumerate(MODELS.items(), 1):
            log.info("model %s, %d of %d", name, number, len(MODELS))
            encoder = self._encoder(name)
            for seed in seeds:
                scores, row = self._scores(name, encoder, seed), {"model": name, **model._asdict(), "seed": seed}
                splits = filter(scores.__contains__, ("dev", "test"))
                records += [row | {"split": split, **_figures(scores[split])} for split in splits]
        write_whole(self.output / "results.csv", as_csv(records))
        write_whole(self.output / "table.md", table := _table(records, seeds))
        return Report(self.output, records, table)
