"""Pages of a dump's XML. Text in it has no "<" of its own, so searches of the bytes do what a parser would."""

import re
from typing import NamedTuple

from ner_mtl.recipes.silver.vocabulary.source import ARTICLES, CATEGORIES
from ner_mtl.recipes.silver.vocabulary.titles import normal_title, unescaped

PAGE_START, PAGE_END, DUMP_START, DUMP_END = b"<page>", b"</page>", b"<mediawiki", b"</mediawiki>"

_DISAMBIGUATION_TEMPLATES = (
    *("неоднозначность", "многозначность", "список однофамильцев", "список тёзок", "список полных тёзок"),
    *("список однофамильцев-тёзок", "фио", "disambig", "disambiguation"),
)
_LONGEST_PREFIX = 255
_head = re.compile(rb"<title>([^<]*)</title>\s*<ns>(-?\d{1,9})</ns>").search
_redirect = re.compile(rb'<redirect title="([^"]*)"').search
_to_section = re.compile(rb"[^\[]*\[\[[^\]|#]*#[^\]|]").match
_drop_inert = re.compile(rb"&lt;(?:!--.*?(?:--&gt;|\Z)|nowiki&gt;.*?(?:&lt;/nowiki&gt;|\Z))", re.S).sub


class PageRow(NamedTuple):
    namespace: int
    title: str  # a category's has no prefix
    start: int
    size: int
    categories: str  # joined by "|", which no title has
    redirect: str | None
    is_disambiguation: bool


def _decoded(xml: bytes) -> str:
    return unescaped(xml.decode(errors="replace"))


def _in_any_case(*words: str) -> bytes:
    cases = (case for word in words for case in (word, word.lower(), word.capitalize(), word.upper()))
    return "|".join(map(re.escape, dict.fromkeys(cases))).encode()


def _element(xml: bytes, opening: bytes) -> bytes:
    """The text of the last element that opens so."""
    start = xml.rfind(opening)
    end_of_tag = xml.find(b">", start)
    if start < 0 or xml[end_of_tag - 1] == ord("/"):
        return b""
    return xml[end_of_tag + 1 : xml.find(b"<", end_of_tag)]


def wikitext(page: bytes) -> str:
    return _decoded(_element(page, b"<text"))


class Site:
    """A dump's wiki, from the header of the XML."""

    def __init__(self, header: bytes) -> None:
        self.name = _decoded(_element(header, b"<dbname"))
        own_prefix = _decoded(_element(header, b'<namespace key="%d"' % CATEGORIES))[:_LONGEST_PREFIX] or "Category"
        prefixes = _in_any_case(own_prefix, "Category", "Категория", *["К"] * (own_prefix == "Категория"))
        self._categories = re.compile(rb"\[\[ *+(?:%b) *:([^\]|\[{}\n]+)[\]|]" % prefixes).findall
        self._is_disambiguation = re.compile(rb"\{\{ *+(?:%b)\s*[|}]" % _in_any_case(*_DISAMBIGUATION_TEMPLATES)).search

    def row(self, page: bytes, start: int) -> PageRow | None:
        """What the index keeps of an article or a category. Nothing else of the text is decoded."""
        if not (head := _head(page)) or (namespace := int(head[2])) not in (ARTICLES, CATEGORIES):
            return None
        title, text = _decoded(head[1]), _element(page, b"<text")
        if namespace == CATEGORIES:
            title = title.partition(":")[2]
        elif redirect := _redirect(page, head.end(), page.find(b"<revision")):
            target = _decoded(redirect[1]) + "#" * bool(_to_section(text))
            return PageRow(namespace, title, start, len(page), "", target, False)
        text = _drop_inert(b"", text)
        categories = dict.fromkeys(filter(None, map(normal_title, map(_decoded, self._categories(text)))))
        is_disambiguation = self._is_disambiguation(text) is not None
        return PageRow(namespace, title, start, len(page), "|".join(categories), None, is_disambiguation)
