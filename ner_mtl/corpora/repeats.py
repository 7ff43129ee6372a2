"""Finding texts that repeat one another, whatever their spacing, punctuation and letter case."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain

# Texts are compared by their runs of this many words.
_RUN = 5
# One text repeats another if they share this part of the shorter one's runs...
_SHARED_PART = 0.6
# ...and more words than a stock phrase has. A text that is itself mostly the shared words needs fewer.
_STOCK_WORDS, _STOCK_WORDS_ALONE = 12, 7
# A run found in more indexed texts than this is boilerplate.
_MOST_TEXTS = 4

_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
_find_words = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]").findall
_drop_silent = re.compile("[\u0300-\u036f\xad\u200b-\u200f\u2060\ufeff]").sub


def _words(text: str) -> list[str]:
    return _find_words(_drop_silent("", unicodedata.normalize("NFKD", text).lower())) or text.split()


def _runs(words: list[str]) -> set[int]:
    return set(map(hash, zip(*(words[shift:] for shift in range(_RUN)), strict=False)))


def text_key(text: str) -> str:
    """Equal for texts with the same letters and digits."""
    return "".join(_words(text))


class RepeatIndex:
    """Texts to keep out of training. A look-up takes time in proportion to its own text."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_key: dict[str, int] = {}
        self._sizes: dict[int, int] = {}
        by_run = defaultdict(list)
        for number, text in enumerate(texts):
            words = _words(text)
            if words and self._by_key.setdefault("".join(words), number) == number:
                runs = _runs(words)
                self._sizes[number] = len(runs)
                for run in runs:
                    by_run[run].append(number)
        self._by_run = {run: numbers for run, numbers in by_run.items() if len(numbers) <= _MOST_TEXTS}

    def find(self, text: str) -> int | None:
        """The number of an indexed text that `text` copies, contains or is part of."""
        words = _words(text)
        if (same := self._by_key.get("".join(words))) is not None:
            return same
        runs = _runs(words)
        shared = Counter(chain.from_iterable(filter(None, map(self._by_run.get, runs))))
        for number, count in sorted(shared.items(), key=lambda pair: (-pair[1], pair[0])):
            shared_words = count + _RUN - 1
            if count >= _SHARED_PART * len(runs) and shared_words > _STOCK_WORDS_ALONE:
                return number
            if count >= _SHARED_PART * self._sizes[number] and shared_words > _STOCK_WORDS:
                return number
        return None
