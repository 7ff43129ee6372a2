"""A run's metrics in a few lines."""

from collections.abc import Iterator
from typing import Any

from ner_mtl.evaluation.report import RELATION_SETTINGS

# With fewer, one span moves a score by five points or more.
FEWEST_SPANS = 20


def _score(scores: dict[str, Any], split: str) -> str:
    if (spans := scores[split]["exact"]["support"]) < FEWEST_SPANS:
        return f"not shown, as it has only {spans:.0f} span{'s' * (spans != 1)}"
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
    lines = [
        f"{task}, corrections: {own['right']} of {own['texts']} are now right, and {own['right_before']} were before"
        for task, own in metrics.get("corrections", {}).items()
    ]
    lines += (
        f"{task}, {measure}: " + "; ".join(f"{split} {figure}" for split, figure in figures.items())
        for task, scores in metrics["tasks"].items()
        for measure, figures in _rows(scores)
    )
    return "\n".join(lines)
