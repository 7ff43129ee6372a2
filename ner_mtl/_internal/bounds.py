"""Bounded types for dataclasses of options. They import no parser, so a model's runtime can use them too.

Any function in `Annotated` is a check: it gets the value, and refuses it with a `NerMtlError`.
"""

from dataclasses import dataclass
from math import inf, isfinite
from typing import Annotated

from ner_mtl.errors import NerMtlError


class OutOfRange(NerMtlError):
    """The message follows the option's name."""


@dataclass(frozen=True)
class Range:
    """Finite numbers from `low` to `high`, both included."""

    low: float
    high: float = inf

    def __repr__(self) -> str:
        return f"at least {self.low}" if self.high == inf else f"from {self.low} to {self.high}"

    def __call__(self, value: float) -> None:
        if not (self.low <= value <= self.high and (isinstance(value, int) or isfinite(value))):
            raise OutOfRange(f"must be {self}, not {value}")


Share = Annotated[float, Range(0, 1)]
Dropout = Annotated[float, Range(0, 0.99)]
NonNegative = Annotated[float, Range(0)]
Count = Annotated[int, Range(0)]
Positive = Annotated[int, Range(1)]
Seed = Annotated[int, Range(0, 2**32 - 1)]
