"""Cutting text in any language into segments that a back end takes whole, and joining their translations."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import regex

from ner_mtl.text.layout import Layout
from ner_mtl.text.tokens import tokenize_visible
from ner_mtl.text.wrapping import is_unspaced

Fits = Callable[[str], bool]

_drop_unsendable = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\ufeff\ud800-\udfff]").sub

# The tokenizer's sentences are made for Russian news. These are the ends that it lacks,
_MORE_ENDS = regex.compile(
    r"""(?!(?<=\d)．\d)[\p{Sentence_Terminal}--[.!?]]++[\p{Pe}\p{Pf}]*+(?!(?<=[」』])[とっ])\ ?  # 。 । ؟ ። and others
    | \.(?<=[\d$][\ ~]?°?[A-Z]\.)\ (?=\p{Lu}[\p{Ll}\ ])  # a unit, not an initial: "at 300 K. The"
    | [.!?](?<=\p{Georgian}{3}.)\ (?=\p{Georgian})  # a script that starts sentences in lower case""",
    regex.V1 | regex.VERBOSE,
)
# and these are the places where it ends one wrongly.
_is_false_end = regex.compile(
    r"""(?<=\b(?i:al|approx|ca|cf|eqs?|figs?|refs?|sec|vol|no|nr|pp|abb|tab)\.\ )(?:[\d(\[$~\\]|S\d)
    | (?<=\b(?:Phys|Rev|Lett|Chem|Appl|Mater|Nat|Sci|Soc|Adv|Commun|Proc|Natl|Acad|bzw|vgl|Mme|Sra?)\.\ )
    | (?<=\.\ )%
    | (?<=\b(?i:am|im|vom|zum|zur|de[mnrs]|das|die)\ \d{1,2}\.\ )  # a German ordinal""",
    regex.V1 | regex.VERBOSE,
).match
# Where to cut a segment that is too long, best first. The last keeps a letter with its marks.
_CUTS = [regex.compile(cut) for cut in (r"[.!?] |[。！？।؟]", r"[;:] |[；：]", r", |[，、،]", " ", r"\X")]


def join(parts: Iterable[str]) -> str:
    """With spaces, except between characters of Chinese or Japanese."""
    pairs = pairwise(["", *filter(None, parts)])
    return "".join(
        part if not last or (is_unspaced(last[-1]) and is_unspaced(part[0])) else f" {part}" for last, part in pairs
    )


def paragraphs(text: str) -> Iterator[str]:
    """The lines of the visible text, with single spaces."""
    lines = _drop_unsendable("", Layout(text).text).splitlines()
    return filter(None, (" ".join(line.split()) for line in lines))


def _sentence_bounds(paragraph: str) -> list[int]:
    tokens = tokenize_visible(paragraph)
    starts = (tokens.starts[end] for end in tokens.sentence_ends[:-1])
    bounds = {start for start in starts if not _is_false_end(paragraph, start)}
    return sorted({0, *bounds, *(end.end() for end in _MORE_ENDS.finditer(paragraph)), len(paragraph)})


def halves(text: str) -> list[str]:
    """Two parts, cut at the best place near the middle. The text has two characters or more."""
    first, last = len(text) // 4, len(text) * 3 // 4
    places = next(filter(None, ([found.end() for found in cut.finditer(text, first, last)] for cut in _CUTS)))
    place = min(places, key=lambda place: abs(2 * place - len(text)))
    return [text[:place].strip(), text[place:].strip()]


def _within_limit(text: str, fits: Fits) -> list[str]:
    if len(text) < 2 or fits(text):
        return [text]
    return [part for half in halves(text) for part in _within_limit(half, fits)]


def split(paragraph: str, fits: Fits, as_passages: bool) -> list[str]:
    """Single sentences, or passages of as many as fit. Only a sentence that does not fit alone is cut."""
    if as_passages and fits(paragraph):
        return [paragraph]
    bounds = _sentence_bounds(paragraph)
    if as_passages:
        kept = [0]
        for bound, following in pairwise(bounds[1:]):
            if not fits(paragraph[kept[-1] : following].strip()):
                kept.append(bound)
        bounds = [*kept, len(paragraph)]
    return [part for start, end in pairwise(bounds) for part in _within_limit(paragraph[start:end].strip(), fits)]
