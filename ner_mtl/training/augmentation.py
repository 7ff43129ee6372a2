"""Changing a training passage so that its labels still hold."""

import random
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ner_mtl.heads.registry import is_nested
from ner_mtl.heads.relations.pairs import Link
from ner_mtl.tags import TagSet, TokenSpan
from ner_mtl.training.options import DataOptions

_is_patronymic = re.compile("[А-ЯЁ][а-яё]+(?:(?:[ое]в|[ьм])ич(?:|а|у|ем|е)|(?:[ое]вн|ичн)(?:а|ы|е|у|ой))").fullmatch
_lacks_last_stop = re.compile(r" [А-ЯЁ] \. [А-ЯЁ]$").search
_INITIALS_SHARE = 1 / 3  # of the names that are put surname first


class Passage(NamedTuple):
    words: list[str]
    spans: list[TokenSpan]
    unknown: bytes  # as in `Alignment`
    sentence_ends: list[int]
    links: list[Link]


def recased(passage: Passage, options: DataOptions, rng: random.Random) -> Passage:
    if (draw := rng.random()) < options.lowercase + options.uppercase:
        recase = str.lower if draw < options.lowercase else str.upper
        return passage._replace(words=list(map(recase, passage.words)))
    return passage


def unpunctuated(passage: Passage) -> Passage:
    """With only its words and hyphens, as in chat or a transcript of speech. It must have no relations."""
    kept = [place for place, word in enumerate(passage.words) if word == "-" or any(map(str.isalnum, word))]
    if not kept:
        return passage
    spans = [(bisect_left(kept, first), bisect_left(kept, end), label) for first, end, label in passage.spans]
    unknown = passage.unknown and bytes(passage.unknown[place] for place in kept)
    sentence_ends = [bisect_left(kept, end) for end in passage.sentence_ends]
    words = [passage.words[place] for place in kept]
    return Passage(words, [span for span in spans if span[0] < span[1]], unknown, sentence_ends, [])


def _swap_group(mention: list[str], label: str) -> tuple[str, str]:
    """A Russian word's last letter stands in for its case, which is what parts "сын Баффета Говард" into two names."""
    ending = mention[0][-1]
    return label, ending if ending in "аеиоуыюяйм" else ""


def _swappable(passage: Passage, tags: TagSet) -> list[TokenSpan]:
    """Innermost entities. With relations, only names: another verb or noun would change how the entities relate."""
    spans = [span for span in passage.spans if tags.kind == "entities" and not any(passage.unknown[span[0] : span[1]])]
    if is_nested(tags.head):
        edges = {edge for span in passage.spans for edge in span[:2]}.union(passage.sentence_ends)
        spans = list({span[:2]: span for span in spans if edges.isdisjoint(range(span[0] + 1, span[1]))}.values())
    return [span for span in spans if passage.words[span[0]][0].isupper()] if tags.relations else spans


def _is_bare_stop(passage: Passage, place: int) -> bool:
    return passage.words[place : place + 1] == ["."] and all(first != place for first, _, _ in passage.spans)


class MentionSwapper:
    def __init__(self, passages: Sequence[Passage], tags: TagSet) -> None:
        self._passages, self._spans = passages, [_swappable(passage, tags) for passage in passages]
        self._mentions, self._patronymics = defaultdict(list), defaultdict(list)
        for passage, spans in zip(passages, self._spans, strict=True):
            for first, end, label in spans:
                self._mentions[_swap_group(passage.words[first:end], label)].append(passage.words[first:end])
                if end - first > 1 and _is_patronymic(passage.words[first + 1]):
                    self._patronymics[passage.words[first], label].append(passage.words[first + 1])

    def _as_in_forms(self, mention: list[str], label: str, rng: random.Random) -> list[str] | None:
        """Анны Беловой as Беловой Анны Ивановны or Беловой А. И., with a patronymic seen after this very first name."""
        if len(mention) not in (2, 3) or not mention[-1].istitle() or _is_patronymic(mention[-1]):
            return None
        name, *middle, surname = mention
        patronymics = [*filter(_is_patronymic, middle)] if middle else self._patronymics.get((name, label))
        if not patronymics:
            return None
        given = [name, rng.choice(patronymics)]
        if rng.random() < _INITIALS_SHARE:
            given = [part for word in given[: rng.choice((1, 2, 2))] for part in (word[0], ".")]
        return [surname, *given]

    def swapped(self, number: int, share: float, rng: random.Random, surname_first: float = 0) -> Passage:
        """A passage, with `share` of its entities replaced by others with the same label and ending."""
        passage, words, unknown = self._passages[number], [], b""
        ends, shifts = [0], [0]  # from each of these old places on, tokens move by this much
        for first, end, label in self._spans[number] if share or surname_first else ():
            own, mention = passage.words[first:end], None
            if rng.random() < share:
                mention = rng.choice(self._mentions[_swap_group(own, label)])
            if surname_first and rng.random() < surname_first:
                mention = self._as_in_forms(mention or own, label, rng) or mention
            if surname_first and _lacks_last_stop(" ".join(mention or own)):  # or it would contradict those
                mention = [*(mention or own), "."]
            if mention:
                unknown += passage.unknown and passage.unknown[ends[-1] : first] + bytes(len(mention))
                words += passage.words[ends[-1] : first] + mention
                ends.append(end)
                shifts.append(len(words) - end)
                if mention[-1] == "." and _is_bare_stop(passage, end):  # one stop ends both the name and the sentence
                    ends.append(end + 1)
                    shifts.append(shifts[-1] - 1)
        if not words:
            return passage

        def moved(place: int) -> int:
            return place + shifts[bisect_right(ends, place) - 1]

        spans = [(moved(first), moved(end), label) for first, end, label in passage.spans]
        words, unknown = words + passage.words[ends[-1] :], unknown + passage.unknown[ends[-1] :]
        return Passage(words, spans, unknown, list(map(moved, passage.sentence_ends)), passage.links)
