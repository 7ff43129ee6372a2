"""A document's mentions with the guesses added, and the stretches that are unknown rather than O."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from ner_mtl.document import Offsets
from ner_mtl.recipes.silver.annotation import Annotated, Mention, united
from ner_mtl.recipes.silver.guessing import Guess

# A general mention less probable than this is unknown.
_SURE = 0.6


def _covering(length: int, stretches: Iterable[Offsets]) -> Callable[[int, int], int]:
    """A function that counts the characters of a stretch that lie in these."""
    marks = bytearray(length)
    for start, end in stretches:
        marks[start:end] = b"\x01" * (end - start)
    return lambda start, end: marks.count(1, start, end)


def add_partial_labels(
    document: Annotated,
    matches: Sequence[Mention],
    others: Sequence[Mention],
    guesses: Sequence[Guess],
    general_labels: Collection[str],
) -> None:
    """A sure guess takes the place of the matches in it, and the `others` yield to any guess that is not of their kind.

    Whatever the document loses of its mentions is unknown.
    """
    covering = partial(_covering, len(document.text))
    others = [one for one in others if one.source != "general" or one.score >= _SURE]
    in_match, in_other = covering(one[:2] for one in matches), covering(one[:2] for one in others)
    guesses = [one for one in guesses if not (one.label in general_labels and in_other(one.start, one.end))]
    added = [
        Mention(start, end, label, "extended" if in_match(start, end) else "guess")
        for _, start, end, label, is_sure in guesses
        if is_sure
    ]
    in_added, in_guess = covering(one[:2] for one in added), covering(one[1:3] for one in guesses)
    kept = [one for one in matches if not in_added(*one[:2])] + [one for one in others if not in_guess(*one[:2])]
    doubts = [*document.unknown, *(one[:2] for one in document.mentions), *(one[1:3] for one in guesses)]
    document.mentions = sorted([*kept, *added])
    # A doubt that lies wholly in a labelled span would only loosen its ends.
    in_mention = covering(one[:2] for one in document.mentions)
    document.unknown = united((start, end) for start, end in doubts if in_mention(start, end) < end - start)
