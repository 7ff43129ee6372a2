"""Mentions that no span covers. They matter most when the caller brings a single span."""

import re
from collections.abc import Iterator, Sequence

from ner_mtl.normal.labels import Kind, kind_of
from ner_mtl.normal.mentions import Mention
from ner_mtl.normal.words import key, split_words

# Each span's own block of the text is searched, and one on either side, so a call costs the same in any document.
BLOCK = 2000
_LONGEST_ENDING, _SHORTEST_STEM = 2, 3
_capitalised = re.compile(r"(?<![\w-])[А-ЯЁ][А-ЯЁа-яё]{2,30}(?![\w\u0300\u0301\xad-])").finditer


def _stems(word: str) -> list[str]:
    return [word[:size] for size in range(max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM), len(word) + 1)]


def unmarked_spans(
    text: str, spans: Sequence[tuple[int, int, str]], mentions: Sequence[Mention]
) -> Iterator[tuple[int, int, str]]:
    """Capitalised words that may be other forms of a name in doubt, under that name's label."""
    labels: dict[str, str] = {}
    blocks: set[int] = set()
    for (start, _, label), mention in zip(spans, mentions, strict=True):
        words = split_words(key(mention.written))[1::2]
        is_name = mention.kind is Kind.PERSON or (len(words) == 1 and kind_of(label) is not Kind.OTHER)
        if is_name and max(mention.forms.values()) < 0.99:
            labels |= {stem: label for word in words for stem in _stems(word)}
            blocks |= {max(start // BLOCK + step, 0) for step in (-1, 0, 1)}
    covered = {place for start, end, _ in spans for place in range(start, min(end, start + 100))} if blocks else set()
    for block in sorted(blocks):
        end = (block + 1) * BLOCK
        for match in _capitalised(text, block * BLOCK, end + 40):
            if match.start() < end and match.start() not in covered:
                found = [labels[stem] for stem in _stems(key(match[0])) if stem in labels]
                if found:
                    yield *match.span(), found[-1]
