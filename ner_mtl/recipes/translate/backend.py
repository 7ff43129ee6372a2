"""What a translation back end does, and what it gives back."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

# A segment that was "too long" is tried again in halves. The others are dropped.
Flaw = Literal["empty", "looping", "too long", "unknown characters", "unknown language"]


class Translation(NamedTuple):
    text: str
    flaw: Flaw | None = None


# Takes finished translations by their source texts. Any thread may call it.
Keep = Callable[[dict[str, Translation]], None]


class Backend(Protocol):
    # All that decides a translation, besides the source text.
    identity: Sequence[object]
    # Whether a segment may hold several sentences.
    takes_passages: bool

    def fits(self, text: str) -> bool:
        """Whether the text is within the limit for one segment."""

    def translate(self, segments: Sequence[str], keep: Keep) -> None:
        """Hand each result to `keep` as soon as it exists, so that a failure or a kill does not lose it."""
