"""The general and match stages. Each writes a line of spans for each line of the texts."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import write_whole
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.recipes.silver.annotation import Annotated
from ner_mtl.recipes.silver.rows import read_rows, write_rows
from ner_mtl.recipes.tables import as_csv
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.text.tokens import tokenize

log = logging.getLogger(__name__)

OFTEN, NEVER, REFUSED = "suspiciously often", "never matched", "too plain to look for"
# An entry is suspect if it matches this many times, and once in this many tokens.
_MANY_MATCHES, _FEW_TOKENS = 20, 1000
_EXAMPLES = 5


def tag_texts(tagger: Tagger | None, texts: Path, output: Path) -> None:
    raw = (document.text for document in read_rows(texts, Annotated, "tagging"))
    found = (doc.entities for doc in tagger.pipe(raw)) if tagger else ([] for _ in raw)
    write_rows(output, ({"spans": [(one.start, one.end, one.label, one.score) for one in each]} for each in found))


def _report(matcher: Matcher, matches: Counter[int], doubtful: Counter[int], tokens: int) -> list[dict[str, Any]]:
    def note(number: int) -> str:
        if matches[number] >= max(_MANY_MATCHES, tokens / _FEW_TOKENS):
            return OFTEN
        return REFUSED if number in matcher.refused else "" if matches[number] or doubtful[number] else NEVER

    rows: list[dict[str, Any]] = [
        {"name": entry.name, "label": entry.label, "matches": matches[n], "doubtful": doubtful[n], "note": note(n)}
        for n, entry in enumerate(matcher.entries)
    ]
    return sorted(rows, key=lambda row: -row["matches"])


def match_texts(matcher: Matcher, texts: Path, output: Path, rare: Path, report: Path) -> None:
    """`rare` gets the numbers of the entries with few matches or none."""
    words = 0
    matches: Counter[int] = Counter()
    doubtful: Counter[int] = Counter()

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal words
        for document in read_rows(texts, Annotated, "matching"):
            tokens, spans = tokenize(document.text), []
            words += len(tokens.words)
            for first, end, entries, label, is_doubtful in matcher.find(tokens):
                spans.append((tokens.starts[first], tokens.ends[end - 1], label, is_doubtful))
                for entry in entries:
                    (doubtful if is_doubtful else matches)[entry] += 1
            yield {"spans": spans}

    write_rows(output, rows())
    numbers = (n for n in range(len(matcher.entries)) if n not in matcher.refused)
    write_rows(rare, [[n for n in numbers if matches[n] + doubtful[n] < _MANY_MATCHES]])
    table = _report(matcher, matches, doubtful, words)
    write_whole(report, "\ufeff" + as_csv(table))
    log.info("%d tokens; %d of %d entries matched. See %s", words, len(matches), len(table), report)
    for note in OFTEN, NEVER, REFUSED:
        if names := [row["name"] for row in table if row["note"] == note]:
            log.info("  %s: %d, such as %s", note, len(names), ", ".join(names[:_EXAMPLES]))
