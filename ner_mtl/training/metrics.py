"""A task's scores as a torchmetrics metric, which sums counts across processes."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from ner_mtl.evaluation.report import Scores
from ner_mtl.evaluation.scorer import Judged, Scorer


class TaskMetric(Metric):
    full_state_update = False
    counts: Tensor

    def __init__(self, scorer: Scorer, **options: Any) -> None:
        super().__init__(**options)
        self.scorer = scorer
        self.add_state("counts", torch.zeros(scorer.shape, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, documents: Iterable[Judged]) -> None:
        for judged in documents:
            self.counts += torch.from_numpy(self.scorer.count(judged)).to(self.counts)

    def compute(self) -> Tensor:
        return self.counts

    def scores(self) -> Scores:
        return self.scorer.scores(self.compute().cpu().numpy())
