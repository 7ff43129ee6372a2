"""A benchmark's results: Markdown, CSV, and a plot of score against speed."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ner_mtl._internal.files import atomic_path, write_whole
from ner_mtl.data.tasks import parse_tasks
from ner_mtl.evaluation.bootstrap import RESAMPLES, paired_bootstrap
from ner_mtl.evaluation.report import precision_recall_f1
from ner_mtl.recipes.benchmark.cells import Cell
from ner_mtl.recipes.tables import Report, as_csv, as_markdown

_COSTS = {
    "training_minutes": ("Training, min", ".1f"),
    "training_cpu_minutes": ("CPU min", ".1f"),
    "tokens_per_second": ("Tagging, tokens/s", ",.0f"),
    "memory_mb": ("Memory, MB", ".0f"),
    "size_mb": ("Size, MB", ".0f"),
}


def _costs(cell: Cell) -> dict[str, float]:
    costs = json.loads(cell.speed.read_text(encoding="utf-8"))
    if not cell.is_peer:
        metrics = cell.run.read_metrics()
        costs["training_minutes"] = metrics["training_seconds"] / 60
        costs["training_cpu_minutes"] = metrics["training_cpu_seconds"] / 60
    return costs


@dataclass
class _Row:
    """A row's finished seeds on one task set."""

    name: str
    seeds: list[int]
    counts: dict[str, NDArray[np.int64]]  # by task: [seeds, documents, 4]
    costs: list[dict[str, float]]

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "_Row":
        by_seed = [json.loads(cell.counts.read_text(encoding="utf-8")) for cell in cells]
        counts = {task: np.array([own[task] for own in by_seed]) for task in by_seed[0]}
        return cls(cells[0].row, [cell.seed for cell in cells], counts, list(map(_costs, cells)))

    def scores(self, task: str) -> NDArray:
        return precision_recall_f1(self.counts[task].sum(1))[2]

    def cost(self, key: str) -> float:
        return float(np.mean([costs[key] for costs in self.costs]))

    def score_text(self, task: str) -> str:
        if task not in self.counts:
            return ""
        scores = self.scores(task)
        return f"{scores.mean():.2f}" + (f" ± {scores.std(ddof=1):.2f}" if len(scores) > 1 else "")

    def difference_text(self, task: str, baseline: "_Row") -> str:
        if task not in self.counts or task not in baseline.counts:
            return ""
        points, low, high, p_value = paired_bootstrap(self.counts[task], baseline.counts[task])
        return f"{points:+.2f} ({low:+.2f} to {high:+.2f}), p = {p_value:.3f}"


def _section(tasks: list[str], rows: list[_Row]) -> str:
    results = [
        [row.name, str(len(row.seeds)), *map(row.score_text, tasks)]
        + [format(row.cost(key), form) if key in row.costs[0] else "" for key, (_, form) in _COSTS.items()]
        for row in rows
    ]
    text = f"## {', '.join(tasks)}\n\n"
    text += "Test sets: exact-match F1, or accuracy for word labels; mean ± standard deviation.\n\n"
    text += as_markdown(["", "Seeds", *tasks, *(title for title, _ in _COSTS.values())], results)
    if len(rows) > 1:
        differences = [[row.name, *(row.difference_text(task, rows[0]) for task in tasks)] for row in rows[1:]]
        text += (
            f"\nDifference from the first row, with its 95% interval: {RESAMPLES} paired resamples of documents.\n\n"
        )
        text += as_markdown(["", *tasks], differences)
    return text


def _plot(sections: Sequence[tuple[list[str], list[_Row]]]) -> Figure:
    columns = max(len(tasks) for tasks, _ in sections)
    figure = Figure((4 * columns + 2.5, 3.6 * len(sections)), layout="constrained")
    names = list({row.name: None for _, rows in sections for row in rows})
    speeds = [row.cost("tokens_per_second") for _, rows in sections for row in rows]
    marks: dict[str, Any] = {}
    for line, (tasks, rows) in enumerate(sections):
        for column, task in enumerate(tasks):
            panel = figure.add_subplot(len(sections), columns, line * columns + column + 1, title=task, xscale="log")
            panel.set(xlabel="tagging speed, tokens/s on one thread", ylabel="test score")
            panel.set_xlim(min(speeds) / 2, max(speeds) * 2)
            for row in (row for row in rows if task in row.counts):
                scores, number = row.scores(task), names.index(row.name)
                spread = scores.std(ddof=1) if len(scores) > 1 else None
                style = f"C{number % 10}{'osD^vP*X'[number % 8]}"
                marks[row.name] = panel.errorbar(row.cost("tokens_per_second"), scores.mean(), spread, fmt=style)
    for label in figure.legend(list(marks.values()), list(marks), loc="outside right center").get_texts():
        label.set_parse_math(False)
    return figure


def write_report(cells: Sequence[Cell], folder: Path) -> Report:
    """Of the cells that are finished."""
    grouped: dict[Path, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        if not cell.error:
            grouped[cell.task_set][cell.row].append(cell)
    if not grouped:
        return Report(folder, [], "")
    names = {cell.task_set: list(parse_tasks(cell.tasks)) for cell in cells}
    sections = [(names[task_set], list(map(_Row.of, rows.values()))) for task_set, rows in grouped.items()]
    records: list[dict[str, Any]] = [
        {"tasks": ",".join(tasks), "row": row.name, "seed": seed, "task": task, "score": score, **costs}
        for tasks, rows in sections
        for row in rows
        for task in row.counts
        for seed, score, costs in zip(row.seeds, row.scores(task), row.costs, strict=True)
    ]
    markdown = "\n".join(_section(*section) for section in sections)
    write_whole(folder / "results.md", markdown)
    write_whole(folder / "results.csv", as_csv(records))
    with atomic_path(folder / "results.png") as draft:
        _plot(sections).savefig(draft)
    return Report(folder, records, markdown)
