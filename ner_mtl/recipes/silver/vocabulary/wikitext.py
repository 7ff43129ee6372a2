"""An article's links and summary. Only the summary needs a full parse, so the rest is just searched."""

import re
from itertools import islice, pairwise
from typing import NamedTuple

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Node, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from ner_mtl.recipes.silver.vocabulary.titles import normal_title, unescaped

_UNREAD_TAGS = "ref|references|nowiki|pre|math|source|syntaxhighlight|timeline|imagemap|score"
# Comments, and tags that hold notes or code. One that is never closed hides nothing but itself.
_UNREAD = re.compile(
    rf"<!--.*?(?:-->|\Z)|<({_UNREAD_TAGS})\b[^<>]*?(?:/>|>(?:(?:[^<]++|<(?!/?\1\b))*+</\1\s*>)?)", re.S | re.I
)
_HEADING = re.compile(r"^(={1,6})(.+)\1[ \t]*$", re.M)
# Letters right after a link are part of its text: [[Шпре]]е.
_LINK = re.compile(r"\[\[([^\[\]|\n]+)(?:\|([^\[\]]*))?\]\]([a-zа-яё]*)")
# A page of another namespace or wiki. In an article's title a space follows the colon.
_ELSEWHERE = re.compile(r"\s*(?::|[^\s:]+:\S)")
_FILE_OR_CATEGORY = re.compile(
    r"\s*(?:файл|изображение|file|image|категория|category|к)\s*:|[^:]*+:.*\.(?:jpe?g|png|svg|gif|tiff?|ogg|webm)\s*$",
    re.I,
)
_STYLE = re.compile(r"'{2,}|__[A-ZА-ЯЁ_]+__")

# Templates that show their first parameter, and those that put a day, a month and a year in words.
_SHOWS_FIRST = re.compile(r"lang-[\w-]+|nobr|nowrap|s|число|num|iw|нп\d?|не переведено ?\d?")
_SHOWS_DATE = re.compile(r"дата ?(?:рождения|смерти)|д[рс]|старостиль|дата")
_MONTHS = ("января", "февраля", "марта", "апреля", "мая", "июня")
_MONTHS_IN_FULL = (*_MONTHS, "июля", "августа", "сентября", "октября", "ноября", "декабря")
_SIGNS = {"--": " — ", "-": " — ", "ndash": "–", "mdash": "—", "nbsp": " ", "ударение": "\u0301"}
# Stands for a template that only the wiki could expand. Brackets with one inside are dropped whole.
_GAP = "\x00"
_BRACKETS_WITH_GAP = re.compile(rf"\((?:[^(){_GAP}]|\([^(){_GAP}]*+\))*+{_GAP}(?:[^()]|\([^()]*+\))*+\)|\([\s,;]*+\)")
_SPACE_BEFORE_STOP = re.compile(r" (?=[,.;](?: |$))")

# The parser reads to the end from each mark that is never closed, so it is given only so much.
_MOST_MARKS, _LONGEST_LEAD = 400, 20_000
_opening_marks = re.compile(r"\{[{|]|\[\[?|<\w").finditer
_braces = re.compile(r"\{\{|\}\}").finditer
# A longer template is an infobox or the like.
_LONGEST_TEMPLATE = 1000


class Section(NamedTuple):
    headings: list[str]  # from the outermost in; none for the summary
    links: list[tuple[str, str]]  # title and text


class Article(NamedTuple):
    summary: str
    sections: list[Section]


def _links(text: str) -> list[tuple[str, str]]:
    links = []
    for written, label, trail in dict.fromkeys(_LINK.findall(text)):
        if not _ELSEWHERE.match(written) and not _FILE_OR_CATEGORY.match(written) and (title := normal_title(written)):
            shown = unescaped(_STYLE.sub("", label or written.replace("_", " "))) + trail
            links.append((title, " ".join(shown.split())))
    return links


def _template_text(template: Template) -> str:
    name, _, argument = str(template.name).strip().lower().partition(":")
    values = [_text(parameter.value).strip() for parameter in template.params if not parameter.showkey]
    if name == "formatnum":
        return argument
    if values and _SHOWS_FIRST.fullmatch(name):
        is_link = name.startswith(("iw", "нп", "не "))
        return values[1] if is_link and values[1:] and values[1] else values[0]
    if _SHOWS_DATE.fullmatch(name) and len(values) >= 3 and re.fullmatch("0?[1-9]|1[0-2]", values[1]):
        return f"{values[0].lstrip('0')} {_MONTHS_IN_FULL[int(values[1]) - 1]} {values[2]}"
    return _SIGNS.get(name, _GAP)


def _node_text(node: Node) -> str:
    match node:
        case Text():
            return node.value
        case HTMLEntity():
            return unescaped(str(node))
        case Template():
            return _template_text(node)
        case Wikilink() if not _FILE_OR_CATEGORY.match(title := str(node.title)):
            return _text(node.text) if node.text else "" if _ELSEWHERE.match(title) else title
        case ExternalLink() if node.title:
            return _text(node.title)
        case Tag() if (tag := str(node.tag).lower()) not in ("table", "gallery"):
            return " " if tag == "br" else _text(node.contents)
    return ""


def _text(code: Wikicode) -> str:
    return "".join(map(_node_text, code.nodes))


def _without_boxes(text: str) -> str:
    opened: list[int] = []
    boxes: list[tuple[int, int]] = []
    for brace in _braces(text):
        if brace[0] == "{{":
            opened.append(brace.start())
        elif opened and brace.end() - (start := opened.pop()) > _LONGEST_TEMPLATE:
            while boxes and boxes[-1][0] > start:
                boxes.pop()
            boxes.append((start, brace.end()))
    return "{{box}}".join(text[start:end] for (_, start), (end, _) in pairwise([(0, 0), *boxes, (len(text), 0)]))


def _first_lines(text: str) -> str:
    """As many whole lines as the parser may be given."""
    surplus = next(islice(_opening_marks(text), _MOST_MARKS, None), None)
    end = min(surplus.start() if surplus else len(text), _LONGEST_LEAD)
    return text if end == len(text) else text[:end].rpartition("\n")[0]


def _summary(lead: str) -> str:
    text = _STYLE.sub("", _text(mwparserfromhell.parse(_first_lines(_without_boxes(lead)), skip_style_tags=True)))
    lines = (" ".join(line.split()) for line in _BRACKETS_WITH_GAP.sub("", text).replace(_GAP, "").split("\n"))
    # Markup that the parser could not pair up is no prose.
    prose = (line for line in lines if not re.search(r"^[|!]|\{[{|]|\}\}|\[\[|\]\]", line) and re.search(r"\w", line))
    return "\n".join(_SPACE_BEFORE_STOP.sub("", line) for line in prose)


def read_article(text: str) -> Article:
    """Links to a section of a page are left out, as they name something other than the page."""
    lead, *rest = _HEADING.split(_UNREAD.sub("", text))
    sections = [Section([], _links(lead))]
    open_headings: dict[int, str] = {}
    for marks, heading, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        open_headings = {level: name for level, name in open_headings.items() if level < len(marks)}
        open_headings[len(marks)] = " ".join(unescaped(_STYLE.sub("", heading)).split())
        sections.append(Section(list(open_headings.values()), _links(body)))
    return Article(_summary(lead), sections)
