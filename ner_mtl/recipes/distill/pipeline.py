"""Teachers, their labels, the student and its calibration. Each stage is skipped once it is done."""

import gc
import hashlib
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import write_whole
from ner_mtl._internal.stage_cache import StageCache
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.data.splitting.leaks import held_out_texts
from ner_mtl.data.task_spec import TaskEntry
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.recipes.distill.calibration import save_calibrated
from ner_mtl.recipes.distill.corpora import check_teachers, write_student_corpora
from ner_mtl.recipes.distill.plan import Plan
from ner_mtl.recipes.distill.sources import TextSource, read_passages
from ner_mtl.recipes.plans import blaming_training
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.training.command import TrainingCLI

# Digests of what the corpora were made from: with the passages, and with the files that they were read from.
_INPUTS, _FILES = "inputs.sha256", "files.sha256"


def _teacher(path: Path, run: Path) -> ModelFolder:
    if path.suffix.lower() not in (".yaml", ".yml"):
        return ModelFolder(path)
    TrainingCLI([f"--config={path}", f"--output={run}", "--resume"]).train()
    gc.collect()  # its network and optimiser
    return ModelFolder(RunFolder(run).model)


def _own_tasks(teachers: list[ModelFolder]) -> str:
    """The corpora that the teachers' runs were given, or else the named ones that their tasks are called after."""
    sources: dict[str, str] = {}
    for teacher in reversed(teachers):
        known = RunFolder.sources_of(teacher.path)
        sources |= {task: known.get(task, task) for task in teacher.tasks}
    return ",".join(sources.values())


def _digest(inputs: list[object]) -> str:
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def _make_corpora(
    plan: Plan, teachers: list[ModelFolder], gold: list[Corpus], others: list[Corpus], output: Path
) -> Path:
    """No dev or test text of `gold` or `others` is labelled. Reading the texts is slow, so unchanged files are not."""
    folder, language, held_out = output.resolve() / "corpora", teachers[0].language, held_out_texts([*gold, *others])
    checksums = [one.fingerprint for one in teachers], [(corpus.name, corpus.checksum()) for corpus in gold]
    settings = [checksums, plan.gold_repeats, plan.calibrate_on, plan.finish_flags]
    files, record = _digest([*settings, held_out, *map(TextSource.fingerprint, plan.texts)]), output / _FILES
    if not (folder.exists() and record.exists() and record.read_text() == files):
        passages = read_passages(plan.texts, RepeatIndex(held_out), language)
        StageCache(output).hold(_INPUTS, _digest([*settings, passages]), "the teachers, texts or corpora have changed")
        if not folder.exists():
            write_student_corpora(gold, teachers, passages, language, plan.gold_repeats, folder)
            gc.collect()  # the teachers
        write_whole(record, files)
    return folder


def distill(plan: Plan, output: Path) -> dict[str, Any] | None:
    """For a checked plan: the student's metrics, in the first process; None in the others."""
    is_ours = (output / _INPUTS).exists() or _INPUTS in StageCache(output)
    if not is_ours and any(not entry.name.startswith(("teacher-", ".")) for entry in output.glob("*")):
        raise InputError(output, "is not empty, and holds no earlier distillation; give another --output")
    teachers = [_teacher(path, output / f"teacher-{number}") for number, path in enumerate(plan.teachers, 1)]
    flags = [f"--tasks={_own_tasks(teachers)}", *plan.student_flags]
    with blaming_training(plan.file, "student"):
        if (options := TrainingCLI(flags).options).folds:
            raise NerMtlError("--folds cannot be used here: the teacher has seen most of each fold")
    if plan.finish_flags:
        with blaming_training(plan.file, "finish"):
            TrainingCLI([*flags, *plan.finish_flags])
    gold = load_tasks(options.tasks)
    check_teachers(teachers, gold)
    excluded, further = (load_tasks(spec) if spec else [] for spec in (plan.exclude_tasks, plan.calibrate_on))
    corpora, student = _make_corpora(plan, teachers, gold, [*excluded, *further], output), RunFolder(output / "student")
    tasks = ",".join(str(TaskEntry(corpus.name, corpora / corpus.name, corpus.heads)) for corpus in gold)
    flags += [f"--tasks={tasks}", "--resume"]
    metrics = TrainingCLI([*flags, f"--output={student.path}"]).train()
    if plan.finish_flags:
        flags += [*plan.finish_flags, f"--init={student.model}"]
        student = RunFolder(output / "finish")
        metrics = TrainingCLI([*flags, f"--output={student.path}"]).train()
    if metrics is None:
        return None
    result = RunFolder(output)
    if not result.metrics.exists():
        result.write_metrics(metrics | {"temperatures": save_calibrated(student.model, gold, further, result.model)})
    return result.read_metrics()
