"""Cross-validation: the runs that `--folds` stands for, and their mean."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from ner_mtl.data.splitting.splits import Fold
from ner_mtl.data.task_spec import task_entries
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.report import mean_scores
from ner_mtl.training.options import RunOptions

_TOTALS = "training_tokens", "training_seconds", "training_cpu_seconds", "total_seconds"


class OnStart(Callback):
    """Acts in the first process once a run has passed its checks, so that a mistake leaves nothing behind."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        if trainer.is_global_zero:
            self._action()


def fold_tasks(options: RunOptions) -> list[str]:
    """The `--tasks` of each fold."""
    entries, count = task_entries(options.tasks), options.folds or 0
    if any(entry.fold for entry in entries):
        raise NerMtlError("--folds runs every fold, so --tasks cannot name one")
    return [
        ",".join(
            str(entry._replace(fold=Fold(number, count)) if options.target in (None, entry.name) else entry)
            for entry in entries
        )
        for number in range(1, count + 1)
    ]


def mean_metrics(folds: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {
        "folds": len(folds),
        "tasks": mean_scores([fold["tasks"] for fold in folds]),
        "dev_score": fmean(fold["dev_score"] for fold in folds),
        **{key: sum(fold[key] for fold in folds) for key in _TOTALS},
    }
