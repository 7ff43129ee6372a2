"""What the crawl asks of a wiki. The API and the dumps answer alike, in batches of {key: value}."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

ARTICLES, CATEGORIES = 0, 14  # MediaWiki's namespaces
MOST_REDIRECTS = 8  # pages in a chain of them, with the article


class Members(NamedTuple):
    articles: list[str]
    subcategories: list[str]


class Page(NamedTuple):
    categories: list[str]
    # Redirects to the whole page. One to a section names something else.
    redirects: list[str]
    is_disambiguation: bool


class Source(Protocol):
    """Names of categories have no prefix."""

    # Differs whenever the answers might.
    identity: str

    def site(self) -> str:
        """The wiki's name in Wikidata, such as ruwiki."""

    def members(self, categories: list[str]) -> Iterator[dict[str, Members]]: ...

    def texts(self, titles: list[str]) -> Iterator[dict[str, str]]:
        """Wikitext, which is empty for a page that is not there."""

    def targets(self, titles: list[str]) -> Iterator[dict[str, str | None]]:
        """The article that each title leads to through redirects. None for a red link, or a redirect to a section."""

    def pages(self, titles: list[str]) -> Iterator[dict[str, Page]]: ...


def follow(title: str, redirects: dict[str, str]) -> str:
    """Where redirects lead. One to a section, "Title#Section", ends at no article, and so does a loop."""
    for _ in range(MOST_REDIRECTS):
        if title not in redirects:
            return title
        title = redirects[title]
    return ""
