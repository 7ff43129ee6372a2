"""Japanese: MeCab splits what the general rules leave as one word."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from ner_mtl.document import Language

_KANA = "\u3041-\u30ff"
_find_kana = re.compile(f"[{_KANA}]").findall
_has_japanese = re.compile(f"[{_KANA}\u3400-\u9fff\uff66-\uff9f]").search
# Technical writing has the full-width Latin forms of these, which a model should not tell apart.
_STOPS = {"、": ",", "，": ",", "。": ".", "．": "."}
SENTENCE_END = re.compile(r"(?:[。！？]|．(?!(?<=\d．)\d))++[」』）]*+")
_LONGEST_RUN = 2_000  # MeCab fails on very long input
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS, _KANA_SHARE = 200, 1_000, 0.1


def language_of(texts: Iterable[str]) -> Language:
    """Japanese if a tenth of the first texts' characters are kana. In real Japanese, about half are."""
    sample = "".join(text[:_SAMPLE_CHARACTERS] for text in islice(texts, _SAMPLE_TEXTS))
    return "ja" if len(_find_kana(sample)) > _KANA_SHARE * len(sample) else "general"


@cache
def _mecab() -> Any:
    import unidic_lite
    from fugashi import GenericTagger

    return GenericTagger(f'-Owakati -d "{unidic_lite.DICDIR}" -r "{unidic_lite.DICDIR}/mecabrc"')


def normalize_stops(words: Iterable[str]) -> list[str]:
    """Ready-made tokens, spelt as tokenising would."""
    return [_STOPS.get(word, word) for word in words]


def split_word(word: str) -> Iterator[str]:
    """Parts that are together as long as the word."""
    if not _has_japanese(word):
        yield _STOPS.get(word, word)
        return
    for first in range(0, len(word), _LONGEST_RUN):
        run = word[first : first + _LONGEST_RUN]
        parts = _mecab().parse(run.encode(errors="replace").decode()).split()
        yield from parts if "".join(parts) == run else [run]
