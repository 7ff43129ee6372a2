"""A wiki read through the MediaWiki API."""

from collections.abc import Iterator, Sequence
from typing import Any

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.silver.vocabulary.client import BATCH, Client, Reply
from ner_mtl.recipes.silver.vocabulary.source import ARTICLES, CATEGORIES, Members, Page, follow
from ner_mtl.recipes.silver.vocabulary.store import batches

_PAGE_PROPERTIES = {
    "prop": "categories|redirects|pageprops",
    "clshow": "!hidden",
    "cllimit": "max",
    "rdprop": "title",
    "rdshow": "!fragment",
    "rdnamespace": ARTICLES,
    "rdlimit": "max",
    "ppprop": "disambiguation",
}


def _unprefixed(page: Reply) -> str:
    return page["title"].partition(":")[2]


class ApiSource:
    def __init__(self, client: Client, url: str) -> None:
        self.client = client
        self.identity = self.url = url

    def _about(self, titles: Sequence[str], **parameters: Any) -> Iterator[Reply]:
        return self.client.query(self.url, titles="|".join(titles), **parameters)

    def _pages(self, titles: Sequence[str], **parameters: Any) -> Iterator[Reply]:
        """A page comes again in each part of the result, with more of its properties."""
        parts = self._about(titles, **parameters)
        return (page for part in parts for page in part.get("pages", ()) if page["title"] in titles)

    def site(self) -> str:
        if general := next(self.client.query(self.url, meta="siteinfo", siprop="general")).get("general"):
            return general["wikiid"]
        raise NerMtlError(f"{self.url} does not give its wiki's name")

    def members(self, categories: list[str]) -> Iterator[dict[str, Members]]:
        for category in categories:
            parts = self.client.query(
                self.url, list="categorymembers", cmtitle=f"Category:{category}", cmtype="page|subcat", cmlimit="max"
            )
            pages = [page for part in parts for page in part.get("categorymembers", ())]
            articles = [page["title"] for page in pages if page["ns"] == ARTICLES]
            yield {category: Members(articles, [_unprefixed(page) for page in pages if page["ns"] == CATEGORIES])}

    def texts(self, titles: list[str]) -> Iterator[dict[str, str]]:
        for batch in batches(titles, BATCH):
            texts = dict.fromkeys(batch, "")
            for page in self._pages(batch, prop="revisions", rvprop="content", rvslots="main"):
                for revision in page.get("revisions", ()):
                    texts[page["title"]] = revision["slots"]["main"].get("content", "")
            yield texts

    def targets(self, titles: list[str]) -> Iterator[dict[str, str | None]]:
        for batch in batches(titles, BATCH):
            moves, articles = {}, set[str]()
            for part in self._about(batch, redirects=1):
                for move in (*part.get("normalized", ()), *part.get("redirects", ())):
                    moves[move["from"]] = move["to"] + "#" * bool(move.get("tofragment"))
                present = (page for page in part.get("pages", ()) if "missing" not in page)
                articles.update(page["title"] for page in present if page.get("ns") == ARTICLES)
            yield {title: target if (target := follow(title, moves)) in articles else None for title in batch}

    def pages(self, titles: list[str]) -> Iterator[dict[str, Page]]:
        for batch in batches(titles, BATCH):
            pages = {title: Page([], [], False) for title in batch}
            for part in self._pages(batch, **_PAGE_PROPERTIES):
                page = pages[part["title"]]
                page.categories.extend(map(_unprefixed, part.get("categories", ())))
                page.redirects.extend(redirect["title"] for redirect in part.get("redirects", ()))
                if "disambiguation" in part.get("pageprops", ()):
                    pages[part["title"]] = page._replace(is_disambiguation=True)
            yield pages
