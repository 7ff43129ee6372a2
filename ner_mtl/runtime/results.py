"""What tagging gives."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple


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

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples cross between processes several times faster than named ones."""
        return _doc, (self.text, {task: list(map(tuple, found)) for task, found in self.layers.items()})


# From one tuple of its fields, without the cost of a Python call.
new_entity = partial(tuple.__new__, Entity)


def _doc(text: str, layers: dict[str, list[tuple]]) -> Doc:
    return Doc(text, {task: list(map(new_entity, found)) for task, found in layers.items()})
