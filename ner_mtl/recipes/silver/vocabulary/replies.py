"""The parts of MediaWiki's and Wikibase's replies that are read. A reply of another shape is refused."""

from typing import Any, Required, TypedDict

# Wikibase writes an empty map as [].
_Empty = tuple[()]


class _Titled(TypedDict):
    title: str


class _Member(_Titled):
    ns: int


class _Slot(TypedDict, total=False):
    content: str


class _Slots(TypedDict):
    main: _Slot


class _Revision(TypedDict):
    slots: _Slots


class _Page(_Titled, total=False):
    ns: int
    missing: Any
    revisions: list[_Revision]
    categories: list[_Titled]
    redirects: list[_Titled]
    pageprops: dict[str, Any]


_Move = TypedDict("_Move", {"from": Required[str], "to": Required[str], "tofragment": str}, total=False)


class _Site(TypedDict):
    wikiid: str


class _Query(TypedDict, total=False):
    general: _Site
    categorymembers: list[_Member]
    pages: list[_Page]
    normalized: list[_Move]
    redirects: list[_Move]


QueryReply = TypedDict(
    "QueryReply", {"query": _Query, "continue": dict[str, str | int], "batchcomplete": Any}, total=False
)


class _Item(TypedDict):
    id: str


class _Value(TypedDict):
    value: _Item


class _Snak(TypedDict, total=False):
    datavalue: _Value


class _Claim(TypedDict, total=False):
    mainsnak: Required[_Snak]
    rank: str


class _Claims(TypedDict, total=False):
    P31: list[_Claim]
    P279: list[_Claim]


class _Alias(TypedDict):
    value: str


class _Entity(TypedDict, total=False):
    missing: Any
    title: str
    redirects: dict[str, str]
    claims: _Claims | _Empty
    sitelinks: dict[str, _Titled] | _Empty
    aliases: dict[str, list[_Alias]] | _Empty


class EntitiesReply(TypedDict, total=False):
    entities: dict[str, _Entity] | _Empty
    success: Any
