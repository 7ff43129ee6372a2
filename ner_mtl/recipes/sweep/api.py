"""A search of training options as one call."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from ner_mtl._internal.bounds import Positive
from ner_mtl._internal.locks import owning
from ner_mtl.data.task_spec import Tasks
from ner_mtl.recipes.inputs import StrPath, as_config, load_plan, task_spec
from ner_mtl.recipes.tables import Report
from ner_mtl.recipes.workers import threads_each


@dataclass
class SweepPlan:
    """What `sweep` searches.

    Args:
        train: The training options that stay fixed.
        space: For each option to vary, a list of values or a range such as {low: 0.001, high: 0.01, log: true}.
        sampler: "tpe", or "grid", which takes only lists.
        trials: The study's total. By default 20, or the size of the grid.
        prune: Stop a trial that is below the median in the second half of its training.
    """

    train: dict[str, Any] = field(default_factory=dict)
    space: dict[str, Any] = field(default_factory=dict)
    sampler: Literal["tpe", "grid"] = "tpe"
    trials: Positive | None = None
    prune: bool = True


@dataclass(frozen=True)
class SweepReport(Report):
    """A `Report` with a record for each trial.

    Args:
        best: The values of the best trial.
        config: A file of all its options, which `fit` takes as `config`.
    """

    best: dict[str, Any]
    config: Path


def sweep(
    plan: StrPath | Mapping[str, Any] | SweepPlan | None = None,
    *,
    tasks: Tasks | None = None,
    space: Mapping[str, Any] | None = None,
    sampler: Literal["tpe", "grid"] | None = None,
    trials: int | None = None,
    prune: bool | None = None,
    options: Mapping[str, Any] | None = None,
    output: StrPath | None = None,
    workers: int = 1,
    threads: int | None = None,
    storage: str | None = None,
    study: str | None = None,
) -> SweepReport:
    """Search for the training options with the best dev score. Test sets are never scored.

    Args:
        plan: A `SweepPlan`, or a mapping or a YAML file of its keys. The other arguments override it.
        tasks: What to train on, as for `fit`.
        space: The options to vary, each with a list of values or a range.
        sampler: "tpe" or "grid".
        trials: The study's total. A larger one extends a finished study.
        prune: Whether to stop hopeless trials early.
        options: Options of `fit`, over the plan's `train`.
        output: The folder for the study and its report; by default, `runs/` and the plan's name. A second call with it
            does what is left.
        workers: Trials at a time.
        threads: For each trial. By default, its share of the cores.
        storage: The address of a database that several machines share. By default, SQLite in `output`.
        study: The study's name in that database. By default, the plan's name.
    """
    config, threads = as_config(plan), threads_each(workers, threads)
    planned = load_plan(SweepPlan, config, space=space, sampler=sampler, trials=trials, prune=prune)
    if not planned.space:
        raise config.error("`space` must name at least one training option to vary", "space")
    for key, values in planned.space.items():
        if planned.sampler == "grid" and not isinstance(values, list):
            raise config.error(f"{key}: a grid needs a list of values", "space", key)
    name = Path(plan).stem if isinstance(plan, str | PathLike) else "sweep"
    folder = Path(output or Path("runs", name))
    # Machines that share a database may share the folder too: each writes the same report.
    with nullcontext() if storage else owning(folder):
        from ner_mtl.recipes.sweep.search import Search  # after the checks, as it takes seconds

        fixed = [planned.train, options, {"tasks": task_spec(tasks, folder)} if tasks else None]
        return Search(planned, fixed, folder, storage, study or name).run(workers, threads)
