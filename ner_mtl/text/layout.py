"""The text that a reader sees in a string. Tagging, training and translation all read that."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from ner_mtl.text.cells import cell_borders, has_cells
from ner_mtl.text.edits import Bounds, Edit, EditedText
from ner_mtl.text.markup import BLANK_LINE, has_markup, markup_edits
from ner_mtl.text.spelling import silent_runs
from ner_mtl.text.wrapping import Line, is_compound, is_unspaced, soft_wraps

IsCompound = Callable[[str, str], bool]

_USUAL_WIDTHS = range(30, 161)
_BULLETS, _RULES = "*+•▪■●◦‣\uf0b7", "-=_*~|:+─═┌├└"
_find_margins = re.compile(
    rf"""(?P<quote>(?:\s*+>)*+)\s*+
    (?: (?P<rule>[{_RULES}][{_RULES}\u2500-\u257f ]{{2,}}+$|```\w*+$)
      | (?P<heading>\#{{1,6}}\s++)
      | (?P<bullet>(?!\+\ \d)[{_BULLETS}]\s++) )?""",
    re.VERBOSE,
).finditer
_may_have_margin = re.compile(rf"\s*+(?!-\s?\w)[{_RULES}{_BULLETS}>#]").match
_ends_paragraph = re.compile(r"\w{5}[»\")]?[.!?…]\s*$").search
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
        if has_markup(source):
            self._apply(markup_edits(source))
        lines = self.text.splitlines(keepends=True)
        if has_cells(self.text) or any(map(_may_have_margin, lines)) or (len(lines) > 1 and _may_wrap(lines)):
            self._apply(sorted(self._line_edits(lines, is_compound)))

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

    def _line_edits(self, whole_lines: list[str], is_compound: IsCompound) -> Iterator[Edit]:
        lines = [line.rstrip() for line in whole_lines]
        starts = list(accumulate(map(len, whole_lines[:-1]), initial=0))
        ends = [start + len(line) for start, line in zip(starts, lines, strict=True)]
        margins = [next(_find_margins(line)) for line in lines]
        borders = cell_borders(lines, [margin.end() for margin in margins])
        for number, own in borders.items():
            yield from ((starts[number] + first, starts[number] + end, BLANK_LINE) for first, end in own)

        # The numbers of the lines that may go on from the one above, in unbroken runs.
        later = [n for n in range(1, len(lines)) if _may_join(*margins[n - 1 : n + 1], whole_lines[n - 1])]
        runs = [[n for _, n in run] for _, run in groupby(enumerate(later), lambda pair: pair[1] - pair[0])]
        # Markup counts towards the width at which a line was wrapped.
        _, written_starts = self.to_source(starts, starts)
        written_ends, _ = self.to_source(ends, ends)

        def measured(number: int) -> Line:
            words = _words(lines[number][margins[number].end() :])
            width = margins[number].end() + sum(map(len, words)) + len(words) - 1
            return Line(words, width, written_ends[number] - written_starts[number] - width, number in borders)

        wraps = soft_wraps([measured(number) for number in (run[0] - 1, *run)] for run in runs)
        joined = set()
        for number, is_wrap in zip(later, wraps, strict=True):
            first = margins[number].end()
            joint = _word_joint(lines[number - 1], lines[number][first:], is_compound)
            if number in borders and (number - 1 in borders or not is_wrap):
                continue
            if not joint and is_wrap:
                joint = 0, "" if is_unspaced(lines[number - 1][-1]) and is_unspaced(lines[number][first]) else " "
            if joint:
                joined.add(number)
                yield ends[number - 1] - joint[0], starts[number] + first, joint[1]
        for number, margin in enumerate(margins):
            if number not in joined and margin[0].strip():
                yield starts[number], starts[number] + margin.end(), ""


def _may_wrap(lines: Sequence[str]) -> bool:
    return not all(line.isspace() or below.isspace() or _ends_paragraph(line[-12:]) for line, below in pairwise(lines))


def _may_join(above: re.Match[str], below: re.Match[str], whole_line: str) -> bool:
    """Given the margins of two lines, and the first line with its end."""
    if above["heading"] or below["heading"] or below["bullet"] or whole_line.endswith("\u2029"):
        return False
    have_words = all(_words(margin.string[margin.end() :][:40]) for margin in (above, below))
    return have_words and above["quote"].count(">") == below["quote"].count(">")


def _words(line: str) -> list[str]:
    """Without stress marks and invisible characters, which take no room."""
    return (EditedText(line, silent).text if (silent := silent_runs(line)) else line).split()


def _word_joint(line: str, following: str, is_compound: IsCompound) -> tuple[int, str] | None:
    """For a line that ends inside a word: how many of its last characters go, and what joins it to the next."""
    if line[-1].isalnum() or not (head := _broken_word(line[-40:])) or not (tail := _word_start(following[:40])):
        return None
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
