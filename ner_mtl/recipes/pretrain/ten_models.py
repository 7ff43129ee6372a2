"""Pretraining and fine-tuning the ten models of Ishigaki et al. Every run resumes, so a repeat does what is left."""

import gc
import logging
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ner_mtl._internal.files import write_whole
from ner_mtl._internal.stage_cache import StageCache
from ner_mtl.data.tasks import load_tasks, task_sources
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.plans import as_flags
from ner_mtl.recipes.pretrain.options import PretrainOptions, Strategy, Vocabulary
from ner_mtl.recipes.pretrain.run import general_stage, pretrain
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.command import TrainingCLI

log = logging.getLogger(__name__)


class Recipe(NamedTuple):
    strategy: Strategy
    vocabulary: Vocabulary


MODELS = {
    "I": Recipe("general", "general"),
    "II": Recipe("trans", "trans"),
    "III": Recipe("mix", "general"),
    "IV": Recipe("mix", "trans"),
    "V": Recipe("mix", "mix"),
    "VI": Recipe("mix", "concat"),
    "VII": Recipe("pipeline", "general"),
    "VIII": Recipe("pipeline", "trans"),
    "IX": Recipe("pipeline", "mix"),
    "X": Recipe("pipeline", "concat"),
}


class TenModels:
    def __init__(self, pretraining: PretrainOptions, training: Sequence[str], task: str, output: Path) -> None:
        """`training` has the flags of fine-tuning. Making one checks all options, and writes nothing."""
        self.training, self.task, self.output = training, task, output
        trial = TrainingCLI([*training, f"--tasks={task}"])
        if trial.config.trainer.devices not in ("auto", 1, "1"):
            raise NerMtlError("fine-tuning runs in this process, so it takes one device")
        self.pretraining = replace(
            pretraining,
            output=str(output),
            strategy="mix",
            vocabulary="mix",
            exclude_tasks=",".join((task_sources(pretraining.exclude_tasks or task) | task_sources(task)).values()),
            exclude_train=pretraining.exclude_train or bool(trial.options.folds),
            cache=pretraining.cache or str(output / "cache"),
        ).settled()

    def _check_inputs(self) -> None:
        """Rows that were made at different times must come from the same corpus. Pretraining checks its own text."""
        corpus, *others = load_tasks(self.task)
        if others or not corpus.heads.relations:
            raise NerMtlError("give one task with a relation head, such as --task mine:mlp+relations=path/to/corpus")
        StageCache(self.output).hold("corpus.crc", str(corpus.checksum()), "the corpus has changed")

    def _encoder(self, name: str) -> RunFolder:
        if name == "I":
            return general_stage(self._encoder("VII"))
        folder = RunFolder(self.output / name / "encoder")
        options = replace(self.pretraining, output=str(folder.path), **MODELS[name]._asdict())
        if options.devices > 1 and not folder.metrics.exists():
            # DDP starts its other processes by repeating the command line, so that must be this run's alone.
            write_whole(config := self.output / name / "pretraining.yaml", options.as_yaml())
            command = ["ner_mtl", "pretrain", f"--config={config}", f"--output={folder.path}", "--resume"]
            if subprocess.call([sys.executable, "-m", *command], stdout=subprocess.DEVNULL):
                raise NerMtlError(f"the pretraining of model {name} failed")
        pretrain(options, resume=True)
        return folder

    def _scores(self, name: str, encoder: RunFolder, seed: int) -> dict[str, Any]:
        log.info("fine-tuning model %s, seed %d", name, seed)
        folder = self.output / name / f"seed-{seed}"
        own = {"tasks": self.task, "encoder": str(encoder.model.resolve()), "seed_everything": seed}
        flags = [*self.training, *as_flags(own), "--trainer.devices=1", f"--output={folder}", "--resume"]
        is_new = not RunFolder(folder).metrics.exists()
        metrics = TrainingCLI(flags).train(export=False)
        assert metrics
        if is_new:
            gc.collect()  # its network and optimiser
        for checkpoint in list(folder.rglob("*.ckpt")):
            checkpoint.unlink()  # each takes gigabytes
        return next(iter(metrics["tasks"].values()))

    def run(self, seeds: Sequence[int]) -> dict[str, dict[int, dict[str, Any]]]:
        """Each model's scores by split, for each seed of fine-tuning."""
        self._check_inputs()
        results = {}
        for number, name in enumerate(MODELS, 1):
            log.info("model %s, %d of %d", name, number, len(MODELS))
            encoder = self._encoder(name)
            results[name] = {seed: self._scores(name, encoder, seed) for seed in seeds}
        return results
