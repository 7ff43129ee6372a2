"""Streaming records through the cache and a back end."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ner_mtl.data.raw_text import Record
from ner_mtl.recipes.translate.backend import Backend, Flaw, Translation
from ner_mtl.recipes.translate.cache import Cache
from ner_mtl.recipes.translate.flaws import has_letter
from ner_mtl.recipes.translate.segments import halves, join, paragraphs, split

# Records are held until they have this much text, from which the back end makes its batches.
WINDOW_CHARACTERS = 500_000
# A segment this short was not "too long" for its length, so halving it again would not help.
_SHORTEST_TO_HALVE = 60

# A record with the segments of each of its paragraphs.
_Cut = tuple[Record, list[list[str]]]


class Result(NamedTuple):
    record: Record
    # Empty if nothing is left.
    text: str
    dropped: list[tuple[str, Translation]]


@dataclass
class Counts:
    texts: int = 0
    written: int = 0
    segments: int = 0
    sent: int = 0
    sent_characters: int = 0
    dropped: Counter[Flaw] = field(default_factory=Counter)

    @property
    def reasons(self) -> str:
        return ", ".join(f"{flaw} {count:,}" for flaw, count in self.dropped.most_common()) or "none"


def _should_halve(segment: str, translation: Translation) -> bool:
    return translation.flaw == "too long" and len(segment) >= _SHORTEST_TO_HALVE


class Translator:
    def __init__(self, backend: Backend, cache: Cache, on_sent: Callable[[int], object] = lambda count: None) -> None:
        self.backend, self.cache, self.on_sent = backend, cache, on_sent
        self.counts = Counts()

    def _windows(self, records: Iterable[Record]) -> Iterator[tuple[list[_Cut], list[str]]]:
        """Records that are not blank, and all their segments."""
        window: list[_Cut] = []
        segments: list[str] = []
        size = 0
        for record in records:
            cut = [split(each, self.backend.fits, self.backend.takes_passages) for each in paragraphs(record.text)]
            if cut:
                self.counts.texts += 1
                window.append((record, cut))
                segments += (segment for paragraph in cut for segment in paragraph)
                size += max(len(record.text), 100)
            if size >= WINDOW_CHARACTERS:
                yield window, segments
                window, segments, size = [], [], 0
        yield window, segments

    def _known(self, segment: str) -> Translation | None:
        return self.cache.get(segment) if has_letter(segment) else Translation(segment)

    def _count_sent(self, segments: list[str]) -> None:
        self.counts.sent += len(segments)
        self.counts.sent_characters += sum(map(len, segments))

    def _translate(self, segments: list[str]) -> dict[str, Translation]:
        """Each segment's translation, and those of the halves of any that was too long."""
        known = {segment: self._known(segment) for segment in dict.fromkeys(segments)}
        found = {segment: translation for segment, translation in known.items() if translation}

        def keep(translations: dict[str, Translation]) -> None:
            self.cache.add(translations)
            found.update(translations)
            self.on_sent(len(translations))

        if missing := [segment for segment in known if segment not in found]:
            self.backend.translate(missing, keep)
            self._count_sent(missing)
        again = [half for segment in known if _should_halve(segment, found[segment]) for half in halves(segment)]
        return found | self._translate(again) if again else found

    def _result(self, record: Record, cut: list[list[str]], found: dict[str, Translation]) -> Result:
        dropped = []

        def text_of(segment: str) -> str:
            translation = found[segment]
            if _should_halve(segment, translation):
                return join(map(text_of, halves(segment)))
            self.counts.segments += 1
            if translation.flaw:
                self.counts.dropped[translation.flaw] += 1
                dropped.append((segment, translation))
            return "" if translation.flaw else translation.text

        text = "\n".join(filter(None, (join(map(text_of, paragraph)) for paragraph in cut)))
        if dropped and not has_letter(text):
            text = ""
        self.counts.written += bool(text)
        return Result(record, text, dropped)

    def translate(self, records: Iterable[Record]) -> Iterator[Result]:
        """Lazy and in order, with a result for each record that is not blank."""
        for window, segments in self._windows(records):
            found = self._translate(segments)
            yield from (self._result(record, cut, found) for record, cut in window)

    def estimate(self, records: Iterable[Record]) -> None:
        """Count what `translate` would send, and send nothing."""
        for _, segments in self._windows(records):
            self._count_sent([each for each in segments if not self._known(each) and self.cache.note(each)])
