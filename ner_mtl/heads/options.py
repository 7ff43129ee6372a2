"""Options. They import no torch, so that `--help` is quick."""

from dataclasses import dataclass
from typing import Annotated

from ner_mtl._internal.bounds import NonNegative, Positive, Range


@dataclass
class HeadConfig:
    """The mlp, nested and relation heads. A head from --init keeps its own settings.

    Args:
        hidden_size: Units in a head's hidden layer.
        max_width: Most words in a nested entity. By default, enough for 99.8% of those in training, from 8 to 64.
        reach: An entity is paired with this many entities on each side of it in its sentence.
        pair_structure: Tell the relation head of distance, direction, nesting and words between, unlike the paper.
        relation_weight: Factor on the relations' loss, where that of the entities is 1.
    """

    hidden_size: Positive = 192
    max_width: Annotated[int, Range(1, 128)] | None = None
    reach: Annotated[int, Range(1, 128)] = 24
    pair_structure: bool = True
    relation_weight: NonNegative = 1.0
