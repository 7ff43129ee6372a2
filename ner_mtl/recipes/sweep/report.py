"""What a sweep leaves in its folder: the best config, every trial, and plots."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from ner_mtl._internal.files import atomic_path, write_whole
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.sweep.api import SweepReport
from ner_mtl.recipes.sweep.space import Space, decoded
from ner_mtl.recipes.tables import as_csv

_COLUMNS = 3


def _plot(trials: list[FrozenTrial], space: Space) -> Figure:
    rows = -(-(len(space) + 2) // _COLUMNS)
    figure = Figure((4 * _COLUMNS, 3 * rows), layout="constrained")
    panels = (figure.add_subplot(rows, _COLUMNS, place + 1, ylabel="dev score") for place in range(len(space) + 2))
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    numbers, scores = [trial.number for trial in complete], [trial.values[0] for trial in complete]

    history = next(panels)
    history.plot(numbers, scores, "o", numbers, np.maximum.accumulate(scores), "-")
    history.set_xlabel("trial, and the best so far")
    curves = next(panels)
    for trial in trials:
        by_epoch = trial.intermediate_values
        curves.plot(list(by_epoch), list(by_epoch.values()), color="C0" if trial in complete else "grey", linewidth=1)
    curves.set_xlabel("epoch; pruned trials in grey")
    for panel, (key, distribution) in zip(panels, space.items(), strict=True):
        values = [trial.params[key] for trial in complete]
        if isinstance(distribution, CategoricalDistribution):
            values = [distribution.choices.index(value) for value in values]
            panel.set_xticks(range(len(distribution.choices)), map(str, distribution.choices), parse_math=False)
        panel.plot(values, scores, "o")
        panel.set(xlabel=key, **{"xscale": "log"} if getattr(distribution, "log", False) else {})
    return figure


def write_report(
    trials: list[FrozenTrial], space: Space, as_yaml: Callable[[dict[str, Any]], str], folder: Path
) -> SweepReport:
    records = [
        {"trial": trial.number, "state": trial.state.name.lower(), "dev_score": trial.value}
        | {f"dev/{task}": score for task, score in trial.user_attrs.get("dev", {}).items()}
        | trial.params
        | {"error": trial.user_attrs.get("error")}
        for trial in trials
    ]
    write_whole(folder / "trials.csv", as_csv(records))
    if not (complete := [trial for trial in trials if trial.state == TrialState.COMPLETE]):
        raise NerMtlError(f"no trial ended well. {records[-1]['error'] if records else ''}")
    best, config = max(complete, key=lambda trial: trial.values[0]), folder / "best.yaml"
    write_whole(config, as_yaml(best.params))
    with atomic_path(folder / "sweep.png") as draft:
        _plot(trials, space).savefig(draft)
    summary = (
        f"Trial {best.number} is the best of {len(trials)}, with {best.value:.2f} on dev: {best.params}\n"
        f"To train it: python -m ner_mtl.train --config {config}"
    )
    return SweepReport(folder, records, summary, decoded(best.params), config)
