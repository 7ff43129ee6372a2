"""Teachers, their labels, the student and its calibration. Each stage is skipped once it is done."""

import gc
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from ner_mtl._internal.options import Source
from ner_mtl._internal.stage_cache import StageCache, contents
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.data.splitting.leaks import held_out_texts
from ner_mtl.data.task_spec import TaskEntry, Tasks
from ner_mtl.data.tasks import load_tasks
from ner_mtl.recipes.distill.api import FILES, INPUTS, DistillPlan
from ner_mtl.recipes.distill.calibration import save_calibrated
from ner_mtl.recipes.distill.corpora import check_teachers, write_student_corpora
from ner_mtl.recipes.distill.sources import TextSource, read_passages
from ner_mtl.recipes.fitting import train, with_entries
from ner_mtl.recipes.inputs import given
from ner_mtl.recipes.workers import call_apart
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.training.api import Run, isolated
from ner_mtl.training.config import TrainingConfig, resolve_options


def _own_tasks(teachers: Sequence[ModelFolder]) -> str:
    """The corpora that the teachers' runs were given, or else the named ones that their tasks are called after."""
    sources: dict[str, str] = {}
    for teacher in reversed(teachers):
        known = RunFolder.sources_of(teacher.path)
        sources |= {task: known.get(task, task) for task in teacher.tasks}
    return ",".join(sources.values())


def _digest(inputs: list[object]) -> str:
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


@dataclass
class Distillation:
    plan: DistillPlan
    sources: Sequence[TextSource]
    folder: Path
    threads: int | None

    def _train(self, config: TrainingConfig, name: str) -> RunFolder:
        run, devices = RunFolder(self.folder / name), config.values["trainer.devices"]
        work = partial(train, given(threads=self.threads), config.given, {"output": run.path, "resume": True})
        is_single = torch.cuda.device_count() < 2 if devices == "auto" else devices in (1, "1")
        if is_single or run.metrics.exists():
            work()
            gc.collect()  # its network and optimiser
        else:  # or else the process of each further device would begin the whole distillation
            call_apart(work)
        return run

    def _teacher(self, path: Path, number: int) -> ModelFolder:
        is_config = path.suffix.lower() in (".yaml", ".yml")
        return ModelFolder(self._train(resolve_options(path), f"teacher-{number}").model if is_config else path)

    def _corpora(self, teachers: list[ModelFolder], gold: list[Corpus], others: list[Corpus]) -> Path:
        """No dev or test text of `gold` or `others` is labelled. Reading texts is slow, so unchanged files are not."""
        plan, cache, folder = self.plan, StageCache(self.folder), self.folder.resolve() / "corpora"
        language, held_out = teachers[0].language, held_out_texts([*gold, *others])
        checksums = [one.fingerprint for one in teachers], [(corpus.name, corpus.checksum()) for corpus in gold]
        # Spelt as in the digests of 0.3.0.
        finish = [f"--{key}={own if isinstance(own, str) else json.dumps(own)}" for key, own in plan.finish.items()]
        settings = [checksums, plan.gold_repeats, plan.calibrate_on, finish]

        def make() -> None:
            passages = read_passages(self.sources, RepeatIndex(held_out), language)
            cache.hold(INPUTS, _digest([*settings, passages]), "the teachers, texts or corpora have changed")
            if not folder.exists():
                write_student_corpora(gold, teachers, passages, language, plan.gold_repeats, folder)
                gc.collect()  # the teachers

        files = _digest([*settings, held_out, *map(TextSource.fingerprint, self.sources)])
        cache.run(FILES, files, [folder], make)
        return folder

    def _finish(self, student: TrainingConfig, run: RunFolder) -> RunFolder:
        shared = student.updated({"init": run.model}).applicable()
        return self._train(resolve_options(shared, self.plan.finish, {"init": run.model}), "finish")

    def _calibrate(self, student: RunFolder, gold: list[Corpus], further: list[Corpus]) -> Run:
        result = RunFolder(self.folder)

        def make() -> None:
            temperatures = save_calibrated(student.model, gold, further, result.model)
            result.write_metrics(student.read_metrics() | {"temperatures": temperatures})

        outputs = result.model, result.metrics
        StageCache(self.folder).run("calibration", contents([student.metrics]), outputs, make, adopt=True)
        return Run(self.folder, result.read_metrics())

    def run(self, paths: Sequence[Path], tasks: Tasks | None, options: Source) -> Run:
        plan, student = self.plan, resolve_options(self.plan.student, options)
        for config in student, resolve_options(student.given, plan.finish):
            if config.options.folds:
                raise config.given.error("--folds cannot be used here: the teacher has seen most of each fold", "folds")
        excluded, further = (load_tasks(spec) if spec else [] for spec in (plan.exclude_tasks, plan.calibrate_on))
        with isolated():
            if self.threads:
                torch.set_num_threads(self.threads)
            teachers = [self._teacher(path, number) for number, path in enumerate(paths, 1)]
            entries = student.entries(tasks or student.options.tasks or _own_tasks(teachers))
            with_entries(student, entries).settled(entries)
            check_teachers(teachers, gold := load_tasks(entries))
            corpora = self._corpora(teachers, gold, [*excluded, *further])
            taught = [TaskEntry(one.name, corpora / one.name, one.heads, weight=one.weight) for one in entries]
            run = self._train(student := with_entries(student, taught), "student")
            return self._calibrate(self._finish(student, run) if plan.finish else run, gold, further)
