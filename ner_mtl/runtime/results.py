"""What tagging gives."""

from dataclasses import dataclass
from typing import NamedTuple


class Entity(NamedTuple):
    """`text` is `doc.text[start:end]`. `score` is the probability of exactly this span with this label."""

    start: int
    end: int
    label: str
    text: str
    score: float


@dataclass(slots=True)
class Doc:
    text: str
    # For each task asked for, its results in text order. A task that labels words has one for every token.
    layers: dict[str, list[Entity]]

    @property
    def entities(self) -> list[Entity]:
        """The results of the first task."""
        return next(iter(self.layers.values()))
