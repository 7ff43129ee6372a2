"""Titles of wiki pages: their one true spelling, and the names that running text would use for them."""

import html
import re
import unicodedata
from urllib.parse import unquote

from ner_mtl.errors import NerMtlError

_LONGEST_TITLE = 255
_is_illegal = re.compile(r"[#<>\[\]|{}\x00-\x1f\x7f\ufffd]").search
_drop_direction_marks = re.compile("[\u200e\u200f\u202a-\u202e]").sub
_drop_long_numbers = re.compile(r"&#[0-9]{100,};?").sub
_CATEGORY_PREFIX = re.compile(r"^(?:https?://[^/]+/wiki/[^:]+:|(?:Категория|Category|К) ?:)", re.I)

_MONTH = "(?:январ|феврал|март|апрел|ма|июн|июл|август|сентябр|октябр|ноябр|декабр)"
_CALENDAR = re.compile(
    rf"(?:\d\d? {_MONTH}[ая]|{_MONTH}[ьй]?)(?: \d+(?: года)?)?"
    r"|(?:\d+(?:-[ех])?|[IVX]+) (?:год|век|тысячелети)\w{0,3}(?: до н\. ?э\.)?(?: во? .+)?"
    r"|[\W\d]*(?:[ех]|гг?\.)?",
    re.I,
)
_LIST = re.compile(r"(?:Спис(?:ок|ки)|Хронология|Lists? of) ")


def unescaped(text: str) -> str:
    """`html.unescape`, which fails on a number of thousands of digits."""
    return html.unescape(_drop_long_numbers("", text))


def normal_title(written: str) -> str:
    """As MediaWiki spells it, or "" if no page can have this title."""
    title = _drop_direction_marks("", unescaped(unquote(written)))
    title = unicodedata.normalize("NFC", " ".join(title.replace("_", " ").split()))
    if _is_illegal(title) or len(title) > _LONGEST_TITLE:
        return ""
    return first + title[1:] if len(first := title[:1].upper()) == 1 else title


def category_name(written: str) -> str:
    """From a name with or without its prefix, or a page's address."""
    if name := normal_title(_CATEGORY_PREFIX.sub("", unquote(written.strip()))):
        return name
    raise NerMtlError(f"{written!r} cannot be the name of a category")


def is_name(text: str) -> bool:
    """Not a date, a number, a single letter or the title of a list, nor what no title can be."""
    is_title = 1 < len(text) <= _LONGEST_TITLE and text == " ".join(text.split())
    return is_title and not _CALENDAR.fullmatch(text) and not _LIST.match(text)
