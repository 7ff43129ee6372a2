"""Precision, recall, F1 and accuracy, in percent, from summed counts."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.logs import printable
from ner_mtl.document import Document, TaskKind
from ner_mtl.evaluation.matching import GOLD, GOLD_FOUND, PREDICTED, PREDICTED_RIGHT, SCHEMES

Scores = dict[str, Any]
Average = Literal["micro", "macro"]
FIGURES = "precision", "recall", "f1"
RELATION_SETTINGS = "gold_entities", "predicted_entities"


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


def label_figures(counts: NDArray[np.integer], labels: Sequence[str]) -> Scores:
    """From [labels, 4] counts: micro figures, each label's, and their mean over the labels that either side uses."""
    by_label = {label: _figures(row) for label, row in zip(labels, counts, strict=True) if row.any()}
    macro = {name: sum(row[name] for row in by_label.values()) / max(len(by_label), 1) for name in FIGURES}
    return {**_figures(counts.sum(0)), "macro": macro, "by_label": by_label}


def summarize(counts: NDArray[np.integer], labels: Sequence[str], kind: TaskKind) -> Scores:
    """From [labels, schemes, 4] counts. `score` is the headline: exact micro F1, or accuracy for word labels."""
    scores = {scheme: label_figures(counts[:, number], labels) for number, scheme in enumerate(SCHEMES)}
    if kind == "words":
        accuracy = scores["exact"]["recall"]
        return {"score": accuracy, "accuracy": accuracy, "exact": scores["exact"]}
    return {"score": scores["exact"]["f1"], **scores}


def headline(scores: Scores) -> str:
    relations = f" (relations {scores['relations']['gold_entities']['f1']:.2f})" if "relations" in scores else ""
    return f"{scores['score']:.2f}{relations}"


def selecting_score(scores: Scores, average: Average = "micro") -> float:
    """What picks the best epoch: the spans' F1, or its mean with that of the relations on gold entities."""
    parts = [scores["exact"], *([scores["relations"]["gold_entities"]] if "relations" in scores else [])]
    if average == "macro":
        return fmean(part["macro"]["f1"] for part in parts)
    return fmean([scores["score"], *(part["f1"] for part in parts[1:])])


def mean_scores(runs: Sequence[Scores]) -> Scores:
    """Each figure's mean over the runs that have it. Counts, which are the whole numbers, are summed."""
    means = {}
    for key in dict.fromkeys(key for run in runs for key in run):
        values = [run[key] for run in runs if key in run]
        combine: Any = mean_scores if isinstance(values[0], dict) else sum if isinstance(values[0], int) else fmean
        means[key] = combine(values)
    return means


def format_table(rows: Sequence[tuple[str, Scores]], title: str = "") -> str:
    rows = [(printable(name), row) for name, row in rows]
    width = max(len(title), *(len(name) for name, _ in rows))
    lines = [f"{title:{width}}  precision  recall      F1  support"]
    lines += [
        f"{name:{width}}  {row['precision']:9.2f}  {row['recall']:6.2f}  {row['f1']:6.2f}  {row.get('support', ''):7}"
        for name, row in rows
    ]
    return "\n".join(line.rstrip() for line in lines)


def format_scores(scores: Scores) -> str:
    """Exact match by label, then the totals; and the same for relations."""
    rows = [*scores["exact"]["by_label"].items()]
    rows += [(f"all, {scheme}", scores[scheme]) for scheme in SCHEMES if scheme in scores]
    lines = [format_table([*rows, ("macro, exact", scores["exact"]["macro"])])]
    if "accuracy" in scores:
        lines.append(f"accuracy {scores['accuracy']:.2f}")
    if relations := scores.get("relations"):
        settings = [setting for setting in RELATION_SETTINGS if setting in relations]
        rows = [*relations[settings[0]]["by_label"].items()]
        for setting in settings:
            name = setting.replace("_", " ")
            rows += [(f"all, on {name}", relations[setting]), (f"macro, on {name}", relations[setting]["macro"])]
        lines += ["", format_table(rows, f"relations, on {settings[0].replace('_', ' ')}")]
        lines.append(f"relations not scored, such as those between two sentences: {relations['left_out']}")
    return "\n".join(lines)
