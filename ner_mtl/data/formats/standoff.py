"""What the formats with character offsets share: spans from offsets, which are checked against the text."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.document import Offsets, Span
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.text.spelling import normalized

# Two digits, or two letters of one script that puts spaces between words.
_SAME_WORD = re.compile(r"[0-9]{2}|[A-Za-zÀ-ÖØ-öø-ɏ]{2}|[Ѐ-ӿ]{2}|[Ά-ώ]{2}")
_UNTOKENISED = re.compile(r"\w[.,!?;:](?!\S)")


class Mention(NamedTuple):
    """A span as a file states it."""

    pieces: Sequence[Offsets]
    label: str
    # The file's own copy of the covered text, if it has one.
    quote: str | None
    line: int | None


class LabelledText(NamedTuple):
    text: str
    mentions: Sequence[Mention]
    # How its offsets are counted, if the user or the file says so.
    counting: str | None = None
    tokens: Sequence[Offsets] | None = None


def checked_pieces(text: str, pieces: list[Offsets]) -> list[Offsets]:
    """Raises ValueError if a span's pieces cover the text over and over, as their quote could fill the memory."""
    places = range(len(text))
    if len(pieces) > 2 and sum(len(places[start:end]) for start, end in pieces) > 2 * len(text):
        raise ValueError("the fragments of this span overlap")
    return pieces


def _trimmed(text: str, start: int, end: int) -> Offsets:
    if not 0 <= start <= end <= len(text):
        raise ValueError(f"the span {start}-{end} does not fit its text of {len(text)} characters")
    if start < end and not text[start].isspace() and not text[end - 1].isspace():
        return start, end
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def make_span(text: str, pieces: Iterable[Offsets], label: str) -> Span:
    """A span without whitespace at its edges. Pieces that only whitespace parts are one. Raises ValueError."""
    merged: list[Offsets] = []
    for start, end in sorted(_trimmed(text, *piece) for piece in pieces):
        if start >= end:
            continue
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    if not merged:
        raise ValueError(f"a span labelled {label} covers no text")
    return Span(merged[0][0], merged[-1][1], label, tuple(merged) if len(merged) > 1 else ())


def covered_text(text: str, pieces: Iterable[Offsets]) -> str:
    return " ".join(text[start:end] for start, end in pieces)


def _bare(quote: str) -> str:
    # Label Studio writes a line break in a quote as a backslash and an n. Subword tokenizers add marks.
    return normalized("NFC", "".join(re.sub(r"\\n|##|▁", "", quote).split())).casefold()


def is_quote(quote: str, covered: str) -> bool:
    return quote == covered or _bare(quote) == _bare(covered)


def cuts_word(text: str, place: int) -> bool:
    """A capital that starts a word within another, as in ОАОЗаря, is a word's edge."""
    if place < 1 or not _SAME_WORD.match(text, place - 1):
        return False
    return not (text[place].isupper() and (text[place - 1].islower() or text[place + 1 : place + 2].islower()))


# For each offset in a file, the character that it means as a start, and as an end. None if they are the same.
_Tables = tuple[Sequence[int], Sequence[int]] | None


def _by_width(widths: dict[str, int], record: LabelledText) -> _Tables:
    odd = {match.start(): width for pattern, width in widths.items() for match in re.finditer(pattern, record.text)}
    table = [place for place in range(len(record.text) + 1) for _ in range(odd.get(place, 1))] if odd else None
    return (table, table) if table else None


def _shifted(start: int, end: int, record: LabelledText) -> _Tables:
    return range(start, len(record.text) + 1), range(end, len(record.text) + 1)


def _by_bytes(record: LabelledText) -> _Tables:
    sizes = (len(character.encode(errors="surrogatepass")) for character in record.text + " ")
    table = [-1 if byte else place for place, size in enumerate(sizes) for byte in range(size)]
    return table, table


def _by_tokens(is_inclusive: bool, record: LabelledText) -> _Tables:
    tokens = record.tokens or [match.span() for match in re.finditer(r"\S+", record.text)]
    return [start for start, _ in tokens], [0] * (not is_inclusive) + [end for _, end in tokens]


_ASTRAL, _CRLF = {"[\U00010000-\U0010ffff]": 2}, {"(?<=\r)\n": 0}
# A way of counting, with what a warning calls it.
_Counting = tuple[str, Callable[[LabelledText], _Tables]]
# Those that differ only after certain characters.
_LOCAL: dict[str, _Counting] = {
    "characters": ("characters", lambda record: None),
    "utf-16": ("UTF-16 units", partial(_by_width, _ASTRAL)),
    "crlf": ("CRLF as one character", partial(_by_width, _CRLF)),
    "browser": ("UTF-16 units, with CRLF as one", partial(_by_width, _ASTRAL | _CRLF)),
    "lf": ("a line break as two characters", partial(_by_width, {"(?<!\r)\n": 2})),
    "nfc": ("й and ё as one character", partial(_by_width, {"[\u0306\u0308]": 0})),
}
COUNTINGS: dict[str, _Counting] = _LOCAL | {
    "inclusive": ("the end as a span's last character", partial(_shifted, 0, 1)),
    "from-1": ("from 1, or after a byte-order mark", partial(_shifted, -1, -1)),
    "from-1-inclusive": ("from 1, with the end as a span's last character", partial(_shifted, -1, 0)),
    "bytes": ("UTF-8 bytes", _by_bytes),
    "tokens": ("tokens", partial(_by_tokens, False)),
    "tokens-inclusive": ("tokens, with the end as a span's last token", partial(_by_tokens, True)),
}


def browser_offsets(text: str) -> Sequence[int]:
    """For each place in a text, the offset that a tool in a browser gives it."""
    tables = _by_width(_ASTRAL | _CRLF, LabelledText(text, ()))
    return [bisect_left(tables[0], place) for place in range(len(text) + 1)] if tables else range(len(text) + 1)


def _recounted(record: LabelledText, counting: str) -> Sequence[Mention]:
    if not record.mentions or not (tables := COUNTINGS[counting][1](record)):
        return record.mentions

    def moved(table: Sequence[int], offset: int) -> int:
        return table[offset] if 0 <= offset < len(table) else -1

    return [
        mention._replace(pieces=[(moved(tables[0], start), moved(tables[1], end)) for start, end in mention.pieces])
        for mention in record.mentions
    ]


class _Fault(Enum):
    MISPLACED = "outside the text, or not on its quote"
    EMPTY = "on no text"
    CUT = "within a word"
    PADDED = "with whitespace at an edge"


def _fault(text: str, mention: Mention) -> _Fault | None:
    """A span that is on its quote may cut words."""
    pieces = mention.pieces
    start, end = pieces[0][0], pieces[-1][1]
    covered = text[start:end] if len(pieces) == 1 else covered_text(text, pieces)
    if mention.quote and not mention.quote.isspace():
        return None if is_quote(mention.quote, covered) else _Fault.MISPLACED
    if not all(0 <= first <= last <= len(text) for first, last in pieces):
        return _Fault.MISPLACED
    if not covered.strip():
        return _Fault.EMPTY
    if cuts_word(text, start) or cuts_word(text, end):
        return _Fault.CUT
    return _Fault.PADDED if covered[0].isspace() or covered[-1].isspace() else None


def _misfit(records: Iterable[LabelledText], counting: str) -> tuple[int, int]:
    """How many spans this counting gets wrong, and how many more it leaves with whitespace at an edge."""
    faults = Counter(_fault(each.text, mention) for each in records for mention in _recounted(each, counting))
    return faults[_Fault.MISPLACED] + faults[_Fault.EMPTY] + faults[_Fault.CUT], faults[_Fault.PADDED]


def _are_many(count: int, total: int) -> bool:
    """Annotators' slips are under a tenth of a corpus, or one among a few spans."""
    return 10 * count > total and (count > 1 or total < 3)


def _file_counting(records: Sequence[LabelledText]) -> str | None:
    """The counting that fits a file best. None if it has no fault as it stands."""
    if not any(_fault(record.text, mention) for record in records for mention in record.mentions):
        return None
    misfits = {"characters": _misfit(records, "characters")}
    unusual = [record for record in records if any(tables(record) for _, tables in _LOCAL.values())]
    on_unusual = {counting: _misfit(unusual, counting) for counting in _LOCAL}
    best = min(on_unusual, key=on_unusual.__getitem__)
    misfits[best] = misfits.get(best) or _misfit(records, best)
    total = sum(len(record.mentions) for record in records)
    if _are_many(misfits[best][0], total):
        # Spaces give the tokens only of text that was tokenised.
        unsplit = sum(not record.tokens and bool(_UNTOKENISED.search(record.text)) for record in records)
        for counting in COUNTINGS:
            if counting not in _LOCAL and not (counting.startswith("tokens") and 10 * unsplit > len(records)):
                misfit = _misfit(records, counting)
                misfits |= {} if 10 * sum(misfit) > total else {counting: misfit}
    return min(misfits, key=misfits.__getitem__)


def _record_counting(record: LabelledText, usual: str) -> str:
    """A file may join the work of several tools."""
    is_quoted = all(mention.quote for mention in record.mentions)
    others = COUNTINGS if is_quoted else _LOCAL if usual in _LOCAL else ()
    return next((counting for counting in (usual, *others) if not _misfit([record], counting)[0]), usual)


def _refusal(path: Path, text: str, mention: Mention) -> InputError:
    start, end = mention.pieces[0][0], mention.pieces[-1][1]
    if mention.quote:
        problem = f"the offsets of {mention.quote!r:.200} point at {covered_text(text, mention.pieces)!r:.200}"
    else:
        problem = f"the span {start!s:.20}-{end!s:.20} does not fit its text of {len(text)} characters"
    return InputError(path, f"{problem}; was the text changed after labelling?", mention.line)


def place_mentions(path: Path, records: Sequence[LabelledText]) -> list[list[Span | None]]:
    """For each text of a file, the span of each mention, or None for one that covers no text.

    Quotes and the edges of words check the offsets, and tell how they were counted.
    """
    if unknown := {record.counting for record in records} - {None, *COUNTINGS}:
        raise NerMtlError(f"offsets cannot be {unknown.pop()!r:.60}; choose from {', '.join(COUNTINGS)}")
    usual = _file_counting([record for record in records if record.mentions and not record.counting])
    if usual is None:
        shifted = [one for one in records if not one.counting and _recounted(one, "utf-16") != one.mentions]
        is_open = bool(shifted) and _misfit(shifted, "utf-16") == (0, 0)
        note("files whose offsets fit UTF-16 units too, but are read as characters; see --offsets", is_open, path)
    placed, doubtful = [], []
    for record in records:
        text, mentions = record.text, record.mentions
        faults: list[_Fault | None] = [None] * len(mentions)
        if mentions and (counting := record.counting or (usual and _record_counting(record, usual))):
            mentions = _recounted(record, counting)
            faults = [_fault(text, mention) for mention in mentions]
            if mentions != record.mentions and not record.counting:
                note(f"texts whose offsets count {COUNTINGS[counting][0]}, and are read so", 1, path, mentions[0].line)
        spans: list[Span | None] = []
        for stated, mention, fault in zip(record.mentions, mentions, faults, strict=True):
            if fault is _Fault.MISPLACED:
                raise _refusal(path, text, stated)
            if fault is _Fault.EMPTY:
                note("spans that cover no text, left out", 1, path, mention.line)
            if fault in (_Fault.EMPTY, _Fault.CUT) and not record.counting:
                doubtful.append((covered_text(text, mention.pieces), mention.line))
                note("spans that cut a word, read as they are", fault is _Fault.CUT, path, mention.line)
            try:
                spans.append(None if fault is _Fault.EMPTY else make_span(text, mention.pieces, mention.label))
            except ValueError as error:
                raise InputError(path, f"{error!s:.200}", mention.line) from None
        placed.append(spans)
    if _are_many(len(doubtful), total := sum(map(len, placed))):
        covered, line = doubtful[0]
        problem = f"{len(doubtful)} of {total} spans cut a word or cover none, such as {covered!r:.60}"
        advice = "Was the text changed after labelling? If the spans are meant so, give --offsets characters"
        raise InputError(path, f"{problem}, however the offsets are counted. {advice}", line)
    return placed
