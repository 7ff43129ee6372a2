"""The text that a reader sees in a string. Tagging, training and translation all read that."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import accumulate, compress, count, groupby, pairwise

from ner_mtl.text.cells import cell_borders, has_cells
from ner_mtl.text.edits import Bounds, Edit, EditedText
from ner_mtl.text.markup import BLANK_LINE, has_markup, markup_edits
from ner_mtl.text.spelling import silent_runs
from ner_mtl.text.wrapping import Line, is_compound, is_unspaced, may_wrap, soft_wraps

IsCompound = Callable[[str, str], bool]

_USUAL_WIDTHS = range(30, 161)
_BULLETS, _RULES = "*+•▪■●◦‣\uf0b7", "-=_*~|:+─═┌├└"
_match_margin = re.compile(
    rf"""(?P<quote>(?:\s*+>)*+)\s*+
    (?: (?P<rule>[{_RULES}][{_RULES}\u2500-\u257f ]{{2,}}+$|```\w*+$)
      | (?P<heading>\#{{1,6}}\s++)
      | (?P<bullet>(?!\+\ \d)[{_BULLETS}]\s++) )?""",
    re.VERBOSE,
).match
_may_have_margin = re.compile(rf"\s*+(?:[{_BULLETS}>#]|[{_RULES}`][{_RULES}` ]{{2}})").match
_is_one_plain_line = re.compile(r"(?=[\w«\"])[^\x00-\x1f<&*_`~\]|│║\x85\xa0\u2028\u2029]*+").fullmatch
_broken_word = re.compile(r"(?<!\w)(\w+)([-\u2010\xad¬])$").search
_word_start = re.compile(r"(?:и|или) |\w+-?").match


class Layout:
    """`text` is the visible text: markup is gone, wrapped lines and broken words are joined, and a line break parts.

    `is_compound` says whether the two parts of a word keep the hyphen that stood between them at a line's end.
    """

    __slots__ = ("_steps", "text")

    def __init__(self, source: str, is_compound: IsCompound = is_compound) -> None:
        self.text = source
        self._steps: list[EditedText] = []
        if _is_one_plain_line(source) and "   " not in source:
            return
        if has_markup(source):
            self._apply(markup_edits(source))
        self._apply(sorted(self._line_edits(is_compound)))

    def to_source(self, starts: list[int], ends: list[int]) -> Bounds:
        """Where stretches of the visible text lie in the source."""
        for step in reversed(self._steps):
            starts, ends = step.to_source(starts, ends)
        return starts, ends

    def from_source(self, starts: list[int], ends: list[int]) -> Bounds:
        """Where stretches of the source lie in the visible text."""
        for step in self._steps:
            starts, ends = step.from_source(starts, ends)
        return starts, ends

    def _apply(self, edits: list[Edit]) -> None:
        if edits:
            self._steps.append(EditedText(self.text, edits))
            self.text = self._steps[-1].text

    def _line_edits(self, is_compound: IsCompound) -> Iterator[Edit]:
        whole_lines = self.text.splitlines(keepends=True)
        lines = list(map(str.rstrip, whole_lines))
        later = list(compress(count(1), map(may_wrap, lines, lines[1:])))
        is_table = has_cells(self.text)
        if not (later or is_table or any(map(_may_have_margin, lines))):
            return
        starts = list(accumulate(map(len, whole_lines), initial=0))
        margins = list(filter(None, map(_match_margin, lines)))
        borders = cell_borders(lines, [margin.end() for margin in margins]) if is_table else {}
        for number, own in borders.items():
            yield from ((starts[number] + first, starts[number] + end, BLANK_LINE) for first, end in own)

        later = [n for n in later if _may_join(margins[n - 1], margins[n]) and whole_lines[n - 1][-1] != "\u2029"]
        joined = set()
        for number, is_wrap in zip(later, soft_wraps(self._blocks(later, margins, starts, borders)), strict=True):
            line, first = lines[number - 1], margins[number].end()
            is_row = number in borders and not is_wrap
            if not is_row and (joint := _joint(line, lines[number][first:], is_wrap, is_compound)):
                joined.add(number)
                yield starts[number - 1] + len(line) - joint[0], starts[number] + first, joint[1]
        for number, margin in enumerate(margins):
            if margin[0].strip() and number not in joined:
                yield starts[number], starts[number] + margin.end(), ""

    def _blocks(
        self, later: list[int], margins: list[re.Match[str]], starts: list[int], with_cells: Container[int]
    ) -> Iterator[list[Line]]:
        """The runs of neighbouring lines, given the numbers of those that may go on from the one above."""
        # Markup counts towards the width at which a line was wrapped.
        ends = [start + len(margin.string) for start, margin in zip(starts, margins, strict=False)]
        (written_ends, _), (_, written_starts) = self.to_source(ends, ends), self.to_source(starts, starts)
        for _, run in groupby(enumerate(later), lambda pair: pair[1] - pair[0]):
            numbers, block = [number for _, number in run], []
            for number in numbers[0] - 1, *numbers:
                first = margins[number].end()
                words = _words(margins[number].string[first:])
                width = first + sum(map(len, words)) + len(words) - 1
                padding = written_ends[number] - written_starts[number] - width
                block.append(Line(words, width, padding, number in with_cells))
            yield block


def _may_join(above: re.Match[str], below: re.Match[str]) -> bool:
    """Given the margins of two lines."""
    if above["heading"] or below["heading"] or below["bullet"]:
        return False
    have_words = all(_words(margin.string[margin.end() :][:40]) for margin in (above, below))
    return have_words and above["quote"].count(">") == below["quote"].count(">")


def _words(line: str) -> list[str]:
    """Without stress marks and invisible characters, which take no room."""
    return (EditedText(line, silent).text if (silent := silent_runs(line)) else line).split()


def _joint(line: str, below: str, is_wrap: bool, is_compound: IsCompound) -> tuple[int, str] | None:
    """If two lines are one: how many of the first's last characters go, and what stands between the two."""
    head = None if line[-1].isalnum() else _broken_word(line[-40:])
    if not (head and (tail := _word_start(below[:40]))):
        return (0, "" if is_unspaced(line[-1]) and is_unspaced(below[0]) else " ") if is_wrap else None
    if head[2] in "\xad¬":
        return 1, ""
    if tail[0].endswith(" "):  # теле- и радиовещание
        return 0, " "
    return int(not is_compound(head[1], tail[0])), ""


def is_hard_wrapped(lines: Iterable[str]) -> bool:
    """Whether these lines, such as a file's first hundred, are plainly paragraphs that were wrapped at some width."""
    lines = [line.rstrip() for line in lines]
    pairs = [(line, following.lstrip("> \t")) for line, following in pairwise(lines) if line and following]
    lengths = sorted(len(line) for line, _ in pairs)
    if not lengths or (width := lengths[len(lengths) * 9 // 10]) not in _USUAL_WIDTHS:
        return False
    wrapped = sum(
        0.8 * width <= len(line) <= 1.1 * width and following[:1].islower() and line[-1] not in ".!?…;"
        for line, following in pairs
    )
    has_sentences = any(not line.islower() or ". " in line for line, _ in pairs)
    return has_sentences and wrapped >= max(4, 0.4 * len(pairs))
