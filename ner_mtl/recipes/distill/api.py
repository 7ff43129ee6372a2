"""Distillation as one call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ner_mtl._internal.bounds import Count
from ner_mtl._internal.locks import owning
from ner_mtl._internal.options import as_list
from ner_mtl._internal.stage_cache import StageCache
from ner_mtl.data.raw_text import RecordFormat
from ner_mtl.data.task_spec import Tasks
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.recipes.distill.sources import TextSource
from ner_mtl.recipes.inputs import StrPath, TaskSpec, Texts, as_config, given, load_plan, task_spec, text_files
from ner_mtl.recipes.workers import check_counts

if TYPE_CHECKING:
    from ner_mtl.training.api import Run

# In the stage cache: the digests of what the corpora are made from, with the passages and with their files.
INPUTS, FILES = "inputs.sha256", "files.sha256"


@dataclass
class DistillPlan:
    """What `distill` teaches. In a file, teachers and texts are relative to it.

    Args:
        teachers: Model folders, or training configs to make them from.
        texts: Unlabelled text: paths, or `TextSource`s.
        exclude_tasks: Further tasks whose dev and test text is kept out.
        calibrate_on: Further corpora. A head is also fitted to the dev set of each that has all its labels.
        gold_repeats: How many times the gold documents stand beside the teachers' labels.
        student: Options of `fit`.
        finish: Options that change in a second run, which goes on from the student. Without any, there is none.
    """

    teachers: list[str] = field(default_factory=list)
    texts: list[str | TextSource] = field(default_factory=list)
    exclude_tasks: TaskSpec = ""
    calibrate_on: TaskSpec = ""
    gold_repeats: Count = 3
    student: dict[str, Any] = field(default_factory=dict)
    finish: dict[str, Any] = field(default_factory=dict)


def distill(
    plan: StrPath | Mapping[str, Any] | DistillPlan | None = None,
    *,
    teachers: StrPath | Sequence[StrPath] | None = None,
    texts: Texts | None = None,
    tasks: Tasks | None = None,
    exclude_tasks: Tasks | None = None,
    options: Mapping[str, Any] | None = None,
    output: StrPath = "runs/distill",
    format: RecordFormat | None = None,
    field: str | Sequence[str] | None = None,
    encoding: str | None = None,
    tokens: int | None = None,
    threads: int | None = None,
    **settings: Any,
) -> "Run":
    """Have slow teachers label raw text, and train a fast student on those labels beside the gold corpora.

    Args:
        plan: A `DistillPlan`, or a mapping or a YAML file of its keys. The other arguments override it.
        teachers: A model folder or a training config, or several to average.
        texts: A file or folder, or a list of texts, documents and `Path`s.
        tasks: The gold corpora, as for `fit`. By default, those that the teachers learnt.
        exclude_tasks: Further tasks whose dev and test text is kept out.
        options: Options of `fit` for the student, over the plan's.
        output: The folder for the stages and the model. A second call with it does what is left.
        format: What one text is in every file, as in `TextOptions`.
        field: The key or column with the text, or several.
        encoding: The encoding of the files.
        tokens: Take a sample of this size from each file or folder.
        threads: CPU threads. By default, torch's choice.
        settings: Other keys of the plan, such as `gold_repeats=4`.
    """
    config, folder = as_config(plan), Path(output)
    check_counts(threads=threads, tokens=tokens)
    with owning(folder):
        is_ours = any(name in StageCache(folder) for name in (INPUTS, FILES))
        if not is_ours and any(not entry.name.startswith(("teacher-", ".")) for entry in folder.glob("*")):
            raise InputError(folder, "is not empty, and holds no earlier distillation; give another --output")
        excluded = exclude_tasks and task_spec(exclude_tasks, folder)
        planned = load_plan(DistillPlan, config, exclude_tasks=excluded, **settings)
        paths = list(map(Path, as_list(teachers))) or [config.folder / teacher for teacher in planned.teachers]
        if texts is None:
            sources = [TextSource(own) if isinstance(own, str) else own for own in planned.texts]
            sources = [source.within(config.folder) for source in sources]
        else:
            sources = list(map(TextSource, text_files(texts, folder)))
        sources = [source.updated(given(format=format, field=field, encoding=encoding), tokens) for source in sources]
        if not paths or not sources:
            raise NerMtlError("give --plan FILE with `teachers` and `texts`, or --teacher and --texts")
        # Before the slow imports, and before a teacher takes hours.
        for source in sources:
            source.reading()
        for path in *paths, *map(TextSource.local_path, sources):
            if not path.exists():
                raise InputError(path, "no such file or folder")

        from ner_mtl.recipes.distill.run import Distillation

        return Distillation(planned, sources, folder, threads).run(paths, tasks, options)
