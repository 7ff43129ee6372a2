"""HTML and inline Markdown, as the edits that leave what a reader sees."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from ner_mtl.text.edits import Edit

# What stands for a block tag or a cell's border.
BLANK_LINE = "\n\n"


def _tags(names: str, replacement: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), replacement)


# A browser runs the lines of these together.
_PARAGRAPHS = _tags("p li td th h1 h2 h3 h4 h5 h6 dd dt title caption figcaption", BLANK_LINE)
_TAGS = {
    **_PARAGRAPHS,
    **_tags("html head body meta link div br hr pre blockquote address center ul ol dl table thead tbody", BLANK_LINE),
    **_tags("tfoot tr col section article aside header footer main nav figure form input button option", BLANK_LINE),
    **_tags("select textarea label details summary script style noscript iframe svg", BLANK_LINE),
    **_tags("a b i u s em strong span font mark small big sub code kbd tt abbr cite q del ins strike", ""),
    **_tags("time nobr noindex wbr bdi var samp dfn", ""),
    **_tags("sup img", " "),
}
_VALUE = r"""\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>"']*+)"""
# Each branch starts with a plain character, which makes the search quick, and ends before its next opener.
_find_markup = re.compile(
    rf"""<(?P<code>(?i:script|style))\b(?:(?!</?(?i:(?P=code))\b).)*+</\w+\s*+>
    | <sup\b[^<>]*+>(?:[\d\[\]*, ]|&\#9[13];|</?(?:a|span)\b[^<>]*+>){{1,20}}+</sup>
    | <(?P<slash>/?)(?P<tag>[A-Za-z][\w:-]*+)
      (?P<attributes>(?:(?:\s++|(?<=["']))[\w:@.-]++(?:{_VALUE})?+){{0,99}}+)\s*+/?>
    | <(?:!--(?:(?!<!--|-->).)*+--|!(?i:doctype)[^<>]*+|\?xml[^<>]*+|!\[(?:end)?if[^<>]*+)>
    | &(?:amp;)?(?P<reference>\#\d{{1,7}};|\#[xX][0-9a-fA-F]{{1,6}};|[A-Za-z]\w{{1,30}};)
    | \[(?<![^\W_]\[)(?P<link>)
    | \](?P<target>\((?=[!-~]|[^\s()]*/)(?:[^\s()]++|\([^\s()]*+\))++(?:\s++"[^"]*+")?\)|\[(?<!\d\]\[)[\w-]*+\])
    | \*\**+ | __*+(?!(?<=__)[a-z]++__) | ``*+ | ~~++""",
    re.VERBOSE | re.DOTALL,
).finditer
_find_closing_tags = re.compile(r"</([A-Za-z][\w:-]*+)\s*+>").findall
_tag_follows = re.compile(r"\s*+<").match
_find_spaces = re.compile(r"[ \t\r\n]++(?<![^ \t\r\n] )").finditer
_may_open = re.compile(r"(?<![^\W_])(?<![$^\\{}])[*_`~]{1,8}+[\w«\"„“(\[<&@#]").match
_may_close = re.compile(r"(?<![\s\\^])(?:\*\*|[*_`~]{1,8}+(?![^\W_]|\{))").match
_find_blank_line = re.compile(r"\n[^\S\n]*+\n").search
_LONGEST_EMPHASIS = 2_000


def has_markup(text: str) -> bool:
    """A quick test that passes most plain text by."""
    return "<" in text or "&" in text or "*" in text or "_" in text or "](" in text or "`" in text or "~~" in text


def _tag_replacement(found: re.Match[str], closed: set[str]) -> str | None:
    """None for what only looks like a tag: `a<b and c>d`, `<Enter>`."""
    name, attributes = found["tag"].lower(), found["attributes"]
    is_sure = name in closed or "=" in attributes or found[0].endswith("/>")
    if name in _TAGS:
        return _TAGS[name] if is_sure or not attributes else None
    if not is_sure:
        return None
    # The elements of an XML record follow each other, and those inside a sentence have words between them.
    return BLANK_LINE if found["slash"] and _tag_follows(found.string, found.end()) else ""


def _collapsed_spaces(text: str, start: int, end: int, follows_space: bool) -> Iterator[Edit]:
    """Blank lines and a break after a hyphen are left to the rules for lines."""
    for found in _find_spaces(text, start, end):
        first = found.start()
        if found[0].count("\n") < 2 and text[first - 1] not in "-\xad":
            yield first, found.end(), "" if follows_space and first == start else " "


def _paired_marks(found: re.Match[str], openers: dict[str, Edit]) -> Iterator[Edit]:
    """Markdown's marks count only in pairs within a paragraph. `openers` holds those that wait for their pair."""
    text, (start, end) = found.string, found.span()
    if found["link"] is not None:
        openers["["] = start - (text[start - 1 : start] == "!"), end, ""
        return
    if found["target"]:
        marks = ["["]
    elif end - start > 3:
        return
    else:
        marks = [found[0][:2], found[0][2]] if end - start == 3 else [found[0]]
    may_close, may_open = found["target"] or _may_close(text, start), _may_open(text, start)
    for mark in marks:
        own = start, end if mark == "[" else start + len(mark), ""
        opener = openers.pop(mark, None) if may_close else None
        if opener and start - opener[1] < _LONGEST_EMPHASIS and not _find_blank_line(text, opener[1], start):
            yield from (opener, own)
        elif may_open:
            openers[mark] = own
        start = own[1]


def _keep_words_apart(text: str, edits: list[Edit]) -> Iterator[Edit]:
    """`<a>Тверь</a><a>Томск</a>` is two words, and `<b>Т</b>верь` one."""
    before, done = "", 0
    for start, end, new in edits:
        before = text[start - 1] if start > done else before
        new = " " if not new and before.islower() and text[end : end + 1].isupper() else new
        yield start, end, new
        before, done = new[-1:] or before, end


def markup_edits(text: str) -> list[Edit]:
    """Tags and marks go, a block tag leaves a blank line, and a character reference becomes its character."""
    closed = {name.lower() for name in _find_closing_tags(text)} if "</" in text else set()
    edits: list[Edit] = []
    openers: dict[str, Edit] = {}
    in_paragraph, follows_space, done = False, False, 0
    for found in _find_markup(text):
        start, end = found.span()
        if in_paragraph and start > done:
            edits += _collapsed_spaces(text, done, start, follows_space)
            follows_space = text[start - 1].isspace()
        new, done = None, end
        if found["tag"]:
            new = _tag_replacement(found, closed)
            if new == BLANK_LINE and (name := found["tag"].lower()) != "br":
                in_paragraph = name in _PARAGRAPHS and not found["slash"]
        elif reference := found["reference"]:
            character = html.unescape(f"&{reference}") if reference[0] == "#" else html5.get(reference, "")
            new = character if len(character) == 1 else None
        elif text[start] == "<":
            new = BLANK_LINE if found["code"] else ""
        else:
            edits += _paired_marks(found, openers)
        follows_space &= new == ""
        if new is not None:
            edits.append((start, end, new))
    return list(_keep_words_apart(text, sorted(edits)))
