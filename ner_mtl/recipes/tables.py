"""Tables as Markdown and CSV. Names in them come from users, and stay text in both."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ner_mtl._internal.logs import printable


@dataclass(frozen=True)
class Report:
    """The result of a benchmark, a sweep or a comparison of strategies. It prints as the command's output.

    Args:
        folder: Where its runs, tables and plots are.
        records: The rows of its CSV file, which `pandas.DataFrame` takes.
        text: What it prints as.
    """

    folder: Path
    records: list[dict[str, Any]] = field(repr=False)
    text: str = field(repr=False)

    def __str__(self) -> str:
        return printable(self.text, keep_lines=True).rstrip("\n")


def as_markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        plain = (printable(" ".join(cell.split())) for cell in cells)
        return "| " + " | ".join(re.sub(r"[\\|<*`\[]", r"\\\g<0>", cell) for cell in plain) + " |\n"

    return line(header) + "|---" * len(header) + "|\n" + "".join(map(line, rows))


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(records: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({column: None for record in records for column in record}))
    writer.writeheader()
    writer.writerows({column: _not_a_formula(cell) for column, cell in record.items()} for record in records)
    return text.getvalue()
