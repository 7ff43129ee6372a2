"""Which line breaks only wrap a paragraph, and which hyphens only break a word.

A break is a wrap if its words show that the sentence goes on. Where they do not, as in `Иван⏎Петров`, the line must be
full, and the lines near it must look like wrapped prose and not like a list.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from ner_mtl.text.sentences import ABBREVIATIONS

_WIDEST = 250  # a longer line is a whole paragraph
_USUAL_WIDTH = 130
_FULL = 0.78  # of the width: in a proportional font, full lines differ in length
_NEAR = 6  # breaks on each side that are asked
_PROSE_WORDS = 5  # in a line; the lines of lists and signatures have fewer

_FUNCTION_WORDS = (
    "в во на с со к ко о об от по за из у для при до над под без через про между и а но или что как не "
    "of the and or in on at to by for with from"
)
_is_function_word = frozenset(_FUNCTION_WORDS.split()).__contains__
_ends_in_stop = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"'“]*$|…$").search
_last_word_and_stop = re.compile(r"([^\W\d_]*+)([.!?…])[»\")]*$").search
_ends_in_initials = re.compile(r"(?:([^\W\d_]{2,}) )?(?:(?<!\w)[A-ZА-ЯЁ]\.[ -]?){1,3}$").search
_has_inner_stop = re.compile(r"[^\W\d_]{6}[»\")]?[.!?…][»\")]? [«\"]?[A-ZА-ЯЁ]").search
# Addresses and contacts start in lower case wherever they stand.
_starts_contact = re.compile(r"(?:г|гор|пос|ул|т|тел|моб)\.|\S*[@/]").match
_starts_item = re.compile(
    r"(?P<dash>[-–—] )|(?P<number>\(?(?:\d{1,3}(?:\.\d{1,3})*[.)]|[a-zа-я]\)) )"
    r"|(?P<field>\w[\w.-]*(?: [\w.-]+){0,2}:(?: |$))"
).match
is_unspaced = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff60]").match
# Compounds whose second part has no capital, or whose letters are all capitals.
_is_compound = re.compile(
    r"""(?:вице|пресс|премьер|генерал|штаб|интернет|онлайн|бизнес|веб|топ|шоу|кое|санкт|нью|лос|усть|юго|северо)-
            (?!(?:[аеиоуыя]|о[вм]|ам|ами|ах|ой|ом|[нс]\w{1,4}|лив\w*|морск\w*)$)
    | экс-(?!пе|по[рзн]|пл|пресс|пан|тр|ку|кл|ка|гу|це)
    | (?:кто|что|как\w*|где|куда|когда|кому|кого|чего|чем|почему)-то$ | \w+-(?:либо|нибудь|таки)$ | из-(?:за|под)$
    | \w{3,}(?:ск|цк|[^н]н|ик)о-\w{4,}(?:ск|н)(?:[иыо][йемх]|ая|ую|ого|ому|[иы]ми)$
    | \w+-(?:на|де|ле|аль|эль)-""",
    re.VERBOSE,
).match


def may_wrap(line: str, below: str) -> bool:
    """A quick test: no line that ends a sentence goes on, so most breaks in text that is not wrapped fail it."""
    if not (line and below):
        return False
    if line[-1] not in '.!?…»")' or not (end := _last_word_and_stop(line[-8:])):
        return True
    word, stop = end.groups()
    goes_on = len(word) == 1 or word.lower() in ABBREVIATIONS or (len(word) < 5 and below.lstrip("> ")[:1].islower())
    return stop == "." and goes_on


def is_compound(before: str, after: str) -> bool:
    """Whether a hyphen at a line's end belongs to the word, as in Санкт-Петербург and not in Мос-ква."""
    last, first = before[-1], after[0]
    if not (last.isalpha() and first.isalpha()) or last.isascii() != first.isascii():
        return True
    return last.isupper() != first.isupper() or bool(_is_compound(f"{before}-{after}".lower()))


@dataclass(slots=True)
class Line:
    words: list[str]
    width: int  # with its margin, and one space between words
    padding: int  # what markup and further spaces added to that
    has_cells: bool

    def small_words(self) -> int:
        return sum(word[0].isalpha() and not word[0].isupper() for word in self.words)

    def is_wide(self) -> bool:
        if is_unspaced(self.words[-1][-1]):
            return self.width > 25
        return len(self.words) >= _PROSE_WORDS or (self.padding > 20 and self.small_words() > 0)  # long links

    def opens_sentence(self) -> bool:
        return self.words[0][0].isupper() and self.words[-1][-1].isalnum() and self.small_words() > 0

    def has_sentence_end(self) -> bool:
        text = " ".join(self.words)
        ends_in_stop = not text[-1].isalnum() and _ends_in_stop(text[-6:]) and not _ends_in_initials(text[-3:])
        return bool(ends_in_stop or "。" in text or _has_inner_stop(text))

    def item(self) -> str | None:
        """How the line opens, if as a list's item or a form's field."""
        found = _starts_item(" ".join(self.words[:4]))
        return found.lastgroup if found else None

    def name_follows(self) -> bool:
        """After `ул.`, and after initials that have no surname before them."""
        if self.words[-1][:-1] in ABBREVIATIONS:
            return self.words[-1] not in ("обл.", "стр.", "см.")
        initials = _ends_in_initials(" ".join(self.words[-4:])[-60:])
        return bool(initials and (initials[1].islower() if initials[1] else len(self.words) < 3))


class _Break:
    """What the two lines around a break say of it."""

    __slots__ = ("after", "before", "goes_on", "is_full", "is_lower", "is_sure", "item", "reach", "stops")

    def __init__(self, before: Line, after: Line, width: int) -> None:
        self.before, self.after, self.item = before, after, after.item()
        last, first = before.words[-1], after.words[0]
        # The width that the line would have with the next word.
        self.reach = before.width + before.padding + 1 + (1 if is_unspaced(first) else len(first)) + after.padding
        self.is_full = self.reach > _FULL * width
        self.stops = not last[-1].isalnum() and bool(_ends_in_stop(last[-6:]))
        self.is_lower = first.lstrip('«"(')[:1].islower() and self.item != "number" and not _starts_contact(first)
        if last.isupper() and first.isupper() and self.is_full and len(before.words) > 3:
            last, first = last.lower(), first.lower()
        opens_phrase = self.is_full and _is_function_word(first)
        if self.stops:
            self.is_lower &= last[-1] == "." and len(last) < 6  # тыс. рублей
            self.is_sure = before.name_follows() or (self.is_lower and opens_phrase)
        else:
            self.is_sure = last[-1] in ",«(-–—" or first[0] in ",;:»)" or _is_function_word(last) or opens_phrase
        self.goes_on = self.is_sure or self.is_lower


def _exact_width(breaks: Sequence[_Break]) -> int:
    """The width to which all these lines are filled, with no room for the next word; or else 0."""
    width = max(one.before.width for one in breaks)
    return width if len(breaks) > 3 and all(one.reach > width for one in breaks) else 0


def _is_heading(own: _Break, wraps: Sequence[_Break]) -> bool:
    """Where all lines are filled to the letter, a first line with room for the next word is one."""
    return own.reach <= _exact_width(wraps) and own.after.words[0][0].isupper() and not own.before.has_sentence_end()


def _is_wrap(own: _Break, near: Sequence[_Break], is_closed: bool, is_first: bool, is_alone: bool) -> bool:
    """For a full line whose words prove nothing. `is_closed`: the lines run on to the end of a sentence."""
    line, is_wide = own.before, own.before.is_wide()
    if not (is_wide or is_closed or own.is_lower) or line.width > _WIDEST or line.has_cells or own.after.has_cells:
        return False
    alike = [one for one in near if one.reach > _FULL * line.width and own.reach > _FULL * one.before.width]
    wraps = [one for one in alike if one.goes_on and one.is_full]
    if own.is_lower:
        return len(wraps) > 2 and any(one.is_sure for one in wraps)
    doubts = sum(not (one.goes_on or one.stops) and one.after.words[0][0].isupper() for one in alike)
    if own.stops and not _ends_in_initials(line.words[-1][-3:]):
        return False
    if wraps and 2 * len(wraps) >= doubts:
        if is_first and _is_heading(own, wraps):
            return False
        return is_wide or len(wraps) > 2 or line.small_words() + own.after.small_words() > 0
    # With no other wraps to go by, only running prose of a usual width joins.
    if own.item or line.width > _USUAL_WIDTH or own.reach < 0.85 * own.after.width:
        return False
    lists_names = sum(word[-1] == "," and word[:-1].isalpha() for word in line.words) > 2
    is_prose = line.small_words() > (3 if _exact_width([own, *alike]) else 6) or line.has_sentence_end()
    if is_wide and is_closed and (lists_names or is_prose):
        return True
    return doubts <= 1 + is_wide and line.small_words() > 0 and (is_closed or (is_alone and line.width >= 50))


def _breaks(lines: Sequence[Line]) -> Iterator[_Break]:
    width = 0
    for before, after in pairwise(lines):
        yield (own := _Break(before, after, max(width, after.width)))
        width = before.width if own.is_full and not own.stops and before.width <= _WIDEST else 0


def _closed(breaks: Sequence[_Break]) -> list[bool]:
    closed, runs_on = [], False
    for one in reversed(breaks):
        closed.append(runs_on or one.after.has_sentence_end())
        runs_on = closed[-1] and (one.goes_on or one.is_full)
    return closed[::-1]


def _opens_item(own: _Break, opening: str | None, following: _Break | None) -> bool:
    """A dash, a number or a colon can also start a wrapped line. In a list, the lines around start alike."""
    if own.item == "field" and own.is_lower and own.before.is_wide() and own.is_full:
        return False
    follows_end = own.item != "field" and (own.stops or own.before.words[-1][-1] in ":;")
    return follows_end or own.item in (opening, following and following.item)


def soft_wraps(blocks: Iterable[Sequence[Line]]) -> Iterator[bool]:
    """For each break within each block of neighbouring lines, whether it only wraps a paragraph."""
    own_breaks = [list(_breaks(lines)) for lines in blocks]
    everything, number = [one for breaks in own_breaks for one in breaks], 0
    for breaks in own_breaks:
        is_wrap = False
        for one, following, is_closed in zip(breaks, [*breaks[1:], None], _closed(breaks), strict=True):
            if is_first := not is_wrap:
                opening = one.before.item()
            if (one.item and _opens_item(one, opening, following)) or (one.before.has_cells and one.after.has_cells):
                is_wrap = False
            elif one.is_sure or (one.is_lower and (is_closed or one.before.is_wide() or one.before.opens_sentence())):
                is_wrap = True
            else:
                near = everything[max(number - _NEAR, 0) : number] + everything[number + 1 : number + 1 + _NEAR]
                is_wrap = one.is_full and _is_wrap(one, near, is_closed, is_first, len(breaks) == 1)
            number += 1
            yield is_wrap
