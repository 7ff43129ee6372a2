"""A task's scores as a torchmetrics metric, which sums counts across processes."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from ner_mtl.document import Span, TaskKind
from ner_mtl.scoring.matching import SCHEMES, count_matches
from ner_mtl.scoring.report import Scores, summarize
from ner_mtl.text.tokens import Tokens


class SpanMetric(Metric):
    full_state_update = False
    counts: Tensor

    def __init__(self, labels: Sequence[str], kind: TaskKind, **options: Any) -> None:
        super().__init__(**options)
        self.labels, self.kind = labels, kind
        self.add_state("counts", torch.zeros(len(labels), len(SCHEMES), 4, dtype=torch.int64), dist_reduce_fx="sum")

    def update(self, documents: Sequence[tuple[Sequence[Span], Sequence[Span], Tokens]]) -> None:
        """Each document's gold spans, predicted spans and tokens."""
        for document in documents:
            self.counts += torch.from_numpy(count_matches(*document, self.labels)).to(self.counts)

    def compute(self) -> Tensor:
        return self.counts

    def scores(self) -> Scores:
        return summarize(self.compute().cpu().numpy(), self.labels, self.kind)
