"""Tables as Markdown and CSV. Names in them come from users, and stay text in both."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any


def as_markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"[\\|<*`\[]", r"\\\g<0>", " ".join(cell.split())) for cell in cells) + " |\n"

    return line(header) + "|---" * len(header) + "|\n" + "".join(map(line, rows))


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(records: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({column: None for record in records for column in record}))
    writer.writeheader()
    writer.writerows({column: _not_a_formula(cell) for column, cell in record.items()} for record in records)
    return text.getvalue()
