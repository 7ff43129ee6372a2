"""A run's metrics in a few lines."""

from collections.abc import Iterator
from typing import Any

from ner_mtl.evaluation.report import RELATION_SETTINGS


def _score(scores: dict[str, Any], split: str) -> str:
    score = f"{scores[split]['score']:.2f}"
    return f"{scores['before'][split]['score']:.2f} before, {score} after" if "before" in scores else score


def _rows(scores: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """What is measured, and its figure on each split."""
    splits: list[str] = [split for split in ("dev", "test") if split in scores]
    yield "accuracy" if "accuracy" in scores["dev"] else "exact F1", {split: _score(scores, split) for split in splits}
    if "relations" in scores["dev"]:
        relations = {split: scores[split]["relations"] for split in splits}
        for setting in RELATION_SETTINGS:
            figures = {split: f"{own[setting]['f1']:.2f}" for split, own in relations.items()}
            yield f"relations on {setting.replace('_', ' ')}, F1", figures
        left_out = {split: own["left_out"] for split, own in relations.items()}
        yield "relations not scored, such as those between two sentences", left_out


def format_metrics(metrics: dict[str, Any]) -> str:
    return "\n".join(
        f"{task}, {measure}: " + "; ".join(f"{split} {figure}" for split, figure in figures.items())
        for task, scores in metrics["tasks"].items()
        for measure, figures in _rows(scores)
    )
