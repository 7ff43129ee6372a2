"""Texts with silver labels."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from ner_mtl.data.corpus import Split
from ner_mtl.document import Offsets

SOURCES = {
    "vocabulary": "a match of an entry",
    "both": "a match that the general model found too",
    "general": "found by the general model",
    "frequency": "relabelled, as most mentions of this name are",
    "extended": "a phrase like the entries, with a match in it",
    "guess": "a phrase like the entries",
    "self-training": "found in an unknown stretch by the first model",
}
# What stands for dropped sentences. A blank line always ends a sentence.
_GAP = "\n\n"


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    source: str  # one of SOURCES, or the name of a joined corpus
    score: float = 1.0


@dataclass(slots=True)
class Annotated:
    id: str
    text: str
    sentences: Sequence[Offsets] = ()
    # Both are in text order, and have no overlaps among themselves.
    mentions: Sequence[Mention] = ()
    unknown: Sequence[Offsets] = ()
    split: Split = "train"

    def by_sentence(self) -> Iterator[tuple[Offsets, list[Mention], list[Offsets]]]:
        mentions, unknown = list(self.mentions)[::-1], list(self.unknown)[::-1]
        for start, end in self.sentences:
            yield (start, end), _take(mentions, end), _take(unknown, end)

    def labelled(self) -> list[bool]:
        """For each sentence, whether it has a mention."""
        starts = [mention.start for mention in self.mentions]
        return [
            before < after for before, after in pairwise([0, *(bisect_left(starts, end) for _, end in self.sentences)])
        ]

    def with_entities(self) -> "Annotated":
        return self.only(self.labelled())

    def only(self, kept: Sequence[bool]) -> "Annotated":
        """The document with some of its sentences."""
        if all(kept):
            return self
        text, sentences, mentions, unknown, done = "", [], [], [], -1
        for number, ((start, end), own, doubts) in enumerate(self.by_sentence()):
            if kept[number]:
                text += self.text[done:start] if number and kept[number - 1] else _GAP * bool(text)
                shift, done = len(text) - start, end
                text += self.text[start:end]
                sentences.append((start + shift, end + shift))
                mentions += [Mention(one.start + shift, min(one.end, end) + shift, *one[2:]) for one in own]
                unknown += [(left + shift, min(right, end) + shift) for left, right in doubts]
        return Annotated(self.id, text, sentences, mentions, unknown, self.split)

    def as_record(self) -> dict[str, Any]:
        """As `--tasks` reads it, with each span's source."""
        entities = [
            {"start": start, "end": end, "label": label, "text": self.text[start:end], "source": source}
            for start, end, label, source, _ in self.mentions
        ]
        return {"id": self.id, "text": self.text, "entities": entities, "unknown": self.unknown}


def _take(backwards: list[Any], end: int) -> list[Any]:
    taken = []
    while backwards and backwards[-1][0] < end:
        taken.append(backwards.pop())
    return taken


def united(stretches: Iterable[Offsets]) -> list[Offsets]:
    """In order, with those that touch or overlap made one."""
    result: list[Offsets] = []
    for start, end in sorted(stretches):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result
