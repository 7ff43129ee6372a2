"""Finding texts that repeat one another, whatever their markup, spacing, punctuation and letter case."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from ner_mtl.text.layout import Layout
from ner_mtl.text.spelling import normalized

# Texts are compared by their runs of this many words.
_RUN = 5
# One text repeats another if they share this part of the shorter one's runs...
_SHARED_PART = 0.6
# ...and more words than a stock phrase has. A text that is itself mostly the shared words needs fewer.
_STOCK_WORDS, _STOCK_WORDS_ALONE = 12, 7
# A run found in more texts than this is boilerplate. It counts only between texts that are almost the same.
_MOST_TEXTS = 6
_ALMOST_ALL = 0.85

_UNSPACED = "\u3040-\u30ff\u4e00-\u9fff"
_find_words = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]").findall
_drop_silent = re.compile("[\u0300-\u036f\xad\u200b-\u200f\u2060\ufeff]").sub


@lru_cache(1)  # callers often ask for a text's key and then look it up
def _words(text: str) -> list[str]:
    return _find_words(_drop_silent("", normalized("NFKD", text).lower())) or text.split()


def _visible_words(text: str) -> list[str]:
    return _words(Layout(text).text)


def _runs(words: list[str]) -> set[int]:
    return set(map(hash, zip(*(words[shift:] for shift in range(_RUN)), strict=False)))


def text_key(text: str) -> str:
    """Equal for texts with the same letters and digits, markup included. Splits are drawn by it."""
    return "".join(_words(text))


class RepeatIndex:
    """Texts to keep out of training. A look-up takes time in proportion to its own text."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_key: dict[str, int] = {}
        self._runs: dict[int, set[int]] = {}
        self._by_run: dict[int, list[int]] = defaultdict(list)
        for number, text in enumerate(texts):
            words = _visible_words(text)
            if words and self._by_key.setdefault("".join(words), number) == number:
                self._runs[number] = _runs(words)
                for run in self._runs[number]:
                    self._by_run[run].append(number)
        self.learn_boilerplate(())

    def learn_boilerplate(self, other_texts: Iterable[str]) -> None:
        """Take as boilerplate what is common in the indexed texts and these together."""
        distinct = {
            key: words for words in map(_visible_words, other_texts) if (key := "".join(words)) not in self._by_key
        }
        elsewhere = Counter(chain.from_iterable(map(_runs, distinct.values())))
        self._common = {run for run, at in self._by_run.items() if len(at) + elsewhere.get(run, 0) > _MOST_TEXTS}
        self._rare_counts = {number: len(runs - self._common) for number, runs in self._runs.items()}

    def _sharing(self, runs: set[int]) -> list[tuple[int, int]]:
        """Indexed texts with their counts of these runs, highest first."""
        counts = Counter(chain.from_iterable(at[:_MOST_TEXTS] for at in filter(None, map(self._by_run.get, runs))))
        return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))

    def find(self, text: str) -> int | None:
        """The number of an indexed text that `text` copies, contains or is part of."""
        words = _visible_words(text)
        if (same := self._by_key.get("".join(words))) is not None:
            return same
        runs = _runs(words)
        if self._by_run.keys().isdisjoint(runs):
            return None
        rare = runs - self._common
        for number, count in self._sharing(rare):
            shared_words = count + _RUN - 1
            if count >= _SHARED_PART * len(rare) and shared_words > _STOCK_WORDS_ALONE:
                return number
            if count >= _SHARED_PART * self._rare_counts[number] and shared_words > _STOCK_WORDS:
                return number
        for number, _ in self._sharing(runs)[:1] if len(rare) < len(runs) else ():
            if len(runs & self._runs[number]) >= _ALMOST_ALL * max(len(runs), len(self._runs[number])):
                return number
        return None
