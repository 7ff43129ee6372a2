"""Precision, recall, F1 and accuracy, in percent, from summed counts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ner_mtl.document import Document, TaskKind
from ner_mtl.scoring.matching import GOLD, GOLD_FOUND, PREDICTED, PREDICTED_RIGHT, SCHEMES

Scores = dict[str, Any]


def labels_to_score(predictable: Iterable[str], gold: Iterable[Document]) -> list[str]:
    """A gold label that the model lacks still counts, as missed."""
    return sorted({*predictable, *(span.label for document in gold for span in document.spans)})


def precision_recall_f1(counts: NDArray[np.integer]) -> tuple[NDArray, NDArray, NDArray]:
    """Over the last axis of [..., 4] counts."""
    precision = 100 * counts[..., PREDICTED_RIGHT] / np.maximum(counts[..., PREDICTED], 1)
    recall = 100 * counts[..., GOLD_FOUND] / np.maximum(counts[..., GOLD], 1)
    return precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def _figures(counts: NDArray[np.integer]) -> Scores:
    precision, recall, f1 = map(float, precision_recall_f1(counts))
    return {"precision": precision, "recall": recall, "f1": f1, "support": int(counts[GOLD])}


def summarize(counts: NDArray[np.integer], labels: Sequence[str], kind: TaskKind) -> Scores:
    """From [labels, schemes, 4] counts. `score` is the headline: exact micro F1, or accuracy for word labels."""
    scores = {
        scheme: {
            **_figures(counts[:, number].sum(0)),
            "by_label": {
                label: _figures(row) for label, row in zip(labels, counts[:, number], strict=True) if row.any()
            },
        }
        for number, scheme in enumerate(SCHEMES)
    }
    if kind == "words":
        accuracy = scores["exact"]["recall"]
        return {"score": accuracy, "accuracy": accuracy, "exact": scores["exact"]}
    return {"score": scores["exact"]["f1"], **scores}


def format_scores(scores: Scores) -> str:
    """Exact match by label, then the totals."""
    rows = [*scores["exact"]["by_label"].items()]
    rows += [(f"all, {scheme}", scores[scheme]) for scheme in SCHEMES if scheme in scores]
    width = max(len(name) for name, _ in rows)
    lines = [f"{'':{width}}  precision  recall      F1  support"]
    lines += [
        f"{name:{width}}  {row['precision']:9.2f}  {row['recall']:6.2f}  {row['f1']:6.2f}  {row['support']:7}"
        for name, row in rows
    ]
    if "accuracy" in scores:
        lines.append(f"accuracy {scores['accuracy']:.2f}")
    return "\n".join(lines)
