"""The paper's table of the ten models."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from ner_mtl._internal.files import write_whole
from ner_mtl.recipes.pretrain.ten_models import MODELS
from ner_mtl.recipes.tables import as_csv, as_markdown

_GROUPS = "Entity", "Relation (gold)", "Relation (pred)"
_MEASURES = {"P": "precision", "R": "recall", "F": "f1"}


def _figures(scores: Mapping[str, Any]) -> dict[str, float]:
    parts = scores["exact"], scores["relations"]["gold_entities"], scores["relations"]["predicted_entities"]
    return {
        f"{group} {letter}": part["macro"][measure]
        for group, part in zip(_GROUPS, parts, strict=True)
        for letter, measure in _MEASURES.items()
    }


def _cell(column: str, values: Sequence[float]) -> str:
    spread = f" ± {stdev(values):.1f}" if column.endswith("F") and len(values) > 1 else ""
    return f"{fmean(values):.1f}{spread}"


def write_report(results: Mapping[str, Mapping[int, Mapping[str, Any]]], output: Path) -> str:
    """Write `table.md`, and every run's figures to `results.csv`. Returns the table."""
    records: list[dict[str, Any]] = [
        {"model": name, **MODELS[name]._asdict(), "seed": seed, "split": split, **_figures(scores[split])}
        for name, by_seed in results.items()
        for seed, scores in by_seed.items()
        for split in ("dev", "test")
        if split in scores
    ]
    write_whole(output / "results.csv", as_csv(records))
    split, columns = records[-1]["split"], [f"{group} {letter}" for group in _GROUPS for letter in _MEASURES]
    rows = []
    for name in results:
        own = [record for record in records if (record["model"], record["split"]) == (name, split)]
        rows.append([name, *MODELS[name], *(_cell(column, [each[column] for each in own]) for column in columns)])
    seeds = ", ".join(map(str, results["I"]))
    table = as_markdown(["Model", "Strategy", "Vocabulary", *columns], rows)
    table += f"\nMacro scores on {split}: the mean ± standard deviation over the fine-tuning seeds {seeds}.\n"
    write_whole(output / "table.md", table)
    return table
