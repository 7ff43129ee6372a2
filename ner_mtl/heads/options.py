"""Options. They import no torch, so that `--help` is quick."""

from dataclasses import dataclass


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

    hidden_size: int = 192
    max_width: int | None = None
    reach: int = 24
    pair_structure: bool = True
    relation_weight: float = 1.0
