"""The walk from seed categories to articles, and what those articles link to."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.silver.vocabulary.source import Members, Page, Source
from ner_mtl.recipes.silver.vocabulary.store import Fetch, Store
from ner_mtl.recipes.silver.vocabulary.wikitext import Article, Section, read_article

log = logging.getLogger(__name__)


class Links(NamedTuple):
    """Each count is of articles, however often one repeats a link."""

    counts: Counter[str]  # by the title linked to, after redirects
    texts: dict[str, Counter[str]]  # likewise, and then by the link's text


class Crawl:
    """Asks the source only for what the store lacks."""

    def __init__(self, source: Source, store: Store) -> None:
        self.source, self.store = source, store

    def _ask(self, kind: str, keys: Iterable[str], fetch: Fetch) -> Iterator[tuple[str, Any]]:
        return self.store.values(f"{kind} {self.source.identity}", keys, fetch)

    def _members(self, categories: Iterable[str]) -> dict[str, Members]:
        return {name: Members(*value) for name, value in self._ask("categories", categories, self.source.members)}

    def _targets(self, titles: Iterable[str]) -> dict[str, str]:
        return {title: target for title, target in self._ask("redirects", titles, self.source.targets) if target}

    def site(self) -> str:
        return dict(self._ask("site", [""], lambda _: [{"": self.source.site()}]))[""]

    def check_seeds(self, seeds: Collection[str], need_all: bool) -> None:
        empty = [name for name, members in self._members(seeds).items() if not any(members)]
        self.store.forget(f"categories {self.source.identity}", empty)
        problem = f"found no pages in these categories: {', '.join(map(repr, empty))}"
        if empty and (need_all or len(empty) == len(seeds)):
            raise NerMtlError(f"{problem}. Check each name against the wiki, with its letter case and ё")
        if empty:
            log.warning(problem)

    def walk(self, seeds: Collection[str], depth: int, skipped: Collection[str]) -> set[str]:
        """The articles of the seeds and of their subcategories. Level by level, so each is met at its least depth."""
        level, seen, titles = set(seeds), {*seeds, *skipped}, set[str]()
        for number in range(depth + 1):
            members = self._members(level).values()
            titles.update(title for each in members for title in each.articles)
            log.info("depth %d: %d categories, %d articles so far", number, len(level), len(titles))
            if not (level := {name for each in members for name in each.subcategories} - seen):
                break
            seen |= level
        # A redirect that is filed in a category does not put its target there.
        return {title for title, target in self._targets(titles).items() if title == target}

    def articles(self, titles: Iterable[str]) -> Iterator[tuple[str, Article]]:
        def fetch(lacking: list[str]) -> Iterator[dict[str, Article]]:
            for texts in self.source.texts(lacking):
                yield {title: read_article(text) for title, text in texts.items()}

        for title, (summary, sections) in self._ask("articles", titles, fetch):
            yield title, Article(summary, [Section(*section) for section in sections])

    def links(self, titles: Collection[str], skipped_sections: Iterable[str]) -> Links:
        skipped = {heading.casefold() for heading in skipped_sections}

        def links_of(article: Article) -> Iterator[tuple[str, str]]:
            for headings, links in article.sections:
                if skipped.isdisjoint(map(str.casefold, headings)):
                    yield from links

        # The articles are read from the store twice, rather than held in memory.
        targets = self._targets({title for _, article in self.articles(titles) for title, _ in links_of(article)})
        found = Links(Counter(), {})
        for own, article in self.articles(titles):
            pairs = {(targets[title], text) for title, text in links_of(article) if targets.get(title, own) != own}
            found.counts.update({target for target, _ in pairs})
            for target, text in pairs:
                if target not in found.texts:
                    found.texts[target] = Counter()
                found.texts[target][text] += 1
        return found

    def pages(self, titles: Iterable[str]) -> dict[str, Page]:
        return {title: Page(*value) for title, value in self._ask("pages", titles, self.source.pages)}
