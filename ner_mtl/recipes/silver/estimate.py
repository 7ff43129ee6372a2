"""What a silver run can tell of its own labels, with no gold ones."""

from dataclasses import dataclass, field


@dataclass
class Estimate:
    """What the vocabulary's own entries say of the labels. As a string, it is a few sentences.

    Attributes:
        seen: Entries that occur in the text.
        found: The share of those that guessing finds when they are hidden. None if there are too few to tell.
        coverage: The share of the text's names that the vocabulary is thought to match.
        spans: The number of labelled spans from each source.
        everyday: Entries that were taken for everyday words.
    """

    seen: int = 0
    found: float | None = None
    coverage: float | None = None
    spans: dict[str, int] = field(default_factory=dict)
    everyday: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = ["Spans by source: " + ", ".join(f"{name} {count:,}" for name, count in self.spans.items()) + "."]
        if self.found is not None:
            lines.append(
                f"{self.seen:,} entries occur in the text. Hidden in turn, {self.found:.0%} are guessed again."
            )
            lines.append(f"The vocabulary is thought to match at most {self.coverage:.0%} of the text's names.")
        elif self.seen:
            lines.append(f"Too few entries occur in the text ({self.seen}) to judge guesses by, so none were made.")
        if self.everyday:
            lines.append(f"Taken for everyday words, unless listed in unify.trusted: {', '.join(self.everyday)}.")
        return "\n".join(lines)
