"""The user's own names, which win over the model's spans."""

import json
import logging
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from ner_mtl._internal.gc_threshold import seldom_collecting
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.entries import NEVER, Entry, Names
from ner_mtl.gazetteer.glossary import given_entries, read_names
from ner_mtl.gazetteer.matcher import Match, Matcher
from ner_mtl.normal.labels import Kind, kind_of
from ner_mtl.runtime.results import Known, Row
from ner_mtl.text.tokens import Tokens

log = logging.getLogger(__name__)

_UNLABELLED = "MISC"


class KnownNames:
    """Names to find in any inflection, and phrases that are never entities, for `load`.

    Args:
        names: Glossary files, or a mapping from names to labels or to (label, id). The label O means never.
        encoding: That of the files.
    """

    files: Sequence[Path] = ()

    @seldom_collecting()
    def __init__(self, names: Names, encoding: str = "utf-8") -> None:
        paths = [names] if isinstance(names, str | PathLike) else () if isinstance(names, Mapping) else names
        self.files = [Path(path).resolve() for path in paths]
        entries = given_entries(names) if isinstance(names, Mapping) else read_names(paths, encoding)
        if not entries:
            raise NerMtlError("the glossary of known names is empty")
        self._prepare(entries)
        if refused := sorted(self._matcher.refused):
            log.warning(
                "%d known names have no letter or digit to look for, such as %r", len(refused), entries[refused[0]].name
            )

    def _prepare(self, entries: Sequence[Entry]) -> None:
        self._matcher, self._packed = Matcher(entries, takes_plain=True), b""
        self.labels = sorted({entry.label or _UNLABELLED for entry in entries} - {NEVER})

    def to_bytes(self) -> bytes:
        if not self._packed:
            rows = [(entry.name, entry.label, entry.aliases, entry.id) for entry in self._matcher.entries]
            self._packed = zlib.compress(json.dumps(rows).encode(), 1)
        return self._packed

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.to_bytes(),)

    def _is_doubtful(self, match: Match, words: Sequence[str]) -> bool:
        """A capital may be all that tells the shop Магнит from a магнит."""
        if match.is_doubtful or kind_of(match.label or "") is Kind.OTHER:
            return match.is_doubtful
        is_common = all(word.islower() and self._matcher.lexicon[word].is_common for word in words)
        return is_common and self._matcher.entries[match.entries[0]].name[0].isupper()

    def applied(self, rows: Iterable[Row], tokens: Tokens, may_nest: bool) -> list[Row]:
        """The model's spans and the names, in order. A doubtful match needs the model to have that span."""
        rows, entries = list(rows), self._matcher.entries
        found = {row[:2]: row for row in sorted(rows, key=lambda row: row[3])}
        named: list[Row] = []
        owners: dict[int, Match] = {}
        for match in self._matcher.find(tokens):
            first, end, numbers, label, _ = match
            own = found.get((first, end))
            if own or not self._is_doubtful(match, tokens.words[first:end]):
                owners.update(dict.fromkeys(range(first, end), match))
                if label != NEVER:
                    fitting = (entries[number] for number in numbers)
                    known = tuple(Known(one.name, one.id) for one in fitting if one.label in (label, None))
                    named.append((first, end, label or (own[2] if own else _UNLABELLED), 1.0, known))

        def yields(first: int, end: int, match: Match) -> bool:
            is_inside = match.first <= first and end <= match.end
            if match.label == NEVER:
                return is_inside
            holds = first <= match.first and match.end <= end
            return not may_nest or is_inside == holds

        kept = [row for row in rows if not any(at in owners and yields(*row[:2], owners[at]) for at in range(*row[:2]))]
        return sorted(kept + named, key=lambda row: row[:2])


@lru_cache(maxsize=1)
@seldom_collecting()
def from_bytes(packed: bytes) -> KnownNames:
    """A worker is sent the names with each group of texts, and prepares them once."""
    names, rows = KnownNames.__new__(KnownNames), json.loads(zlib.decompress(packed))
    names._prepare([Entry(name, label, tuple(aliases), id=id) for name, label, aliases, id in rows])
    return names
