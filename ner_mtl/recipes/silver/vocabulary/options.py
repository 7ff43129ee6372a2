"""The options of the vocabulary stage. Each is a flag and a YAML key; the docstring is their help."""

import os
import re
from dataclasses import dataclass, field
from typing import Annotated

from ner_mtl._internal.bounds import Count, Range
from ner_mtl.errors import NerMtlError

_BACK_MATTER = ("Примечания", "Комментарии", "Литература", "Источники", "Библиография", "Ссылки", "См. также")


@dataclass
class VocabularyOptions:
    """Where the vocabulary comes from: Wikipedia categories, glossaries or both.

    Args:
        glossaries: Text or CSV files of names, with optional labels and aliases, or folders of them. Never filtered.
        categories: Wikipedia categories to start from.
        depth: Levels of subcategories to enter; 0 takes only the articles in the categories themselves.
        dumps: Wikipedia XML dumps (.xml, .bz2, .gz), or folders of them, to read in place of the API.
        allow_cut_dumps: Build from the whole pages of a dump that is cut off, rather than stop.
        contact: Your own e-mail or web address. Wikimedia requires it in the User-Agent of API requests.
        api: Address of the MediaWiki API.
        requests_per_minute: The most API requests to make.
        min_links: A linked page is kept only if this many of the domain's articles link to it.
        min_category_size: And only if it has a category that holds this many of the pages found.
        seed_words: And only if one of its categories has one of these words or phrases in its name, in any form.
        filter_titles: Apply those three filters to the categories' own articles too, as the paper does.
        skip_categories: Categories not to enter, and whose pages never become entries.
        skip_sections: Sections of articles whose links do not count.
        exclude: Files like glossaries, with names that Wikipedia may give neither as entries nor as aliases.
        wikidata_classes: Labels for Wikidata classes and their subclasses, such as {Q5: PER}. Needs the network.
        wikidata_aliases: Add Wikidata's aliases in this language, such as ru. Needs the network.
        wikidata_api: Address of the Wikidata API.
        encoding: That of the glossaries, such as cp1251.
    """

    glossaries: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    depth: Count = 1
    dumps: list[str] = field(default_factory=list)
    allow_cut_dumps: bool = False
    contact: str | None = None
    api: str = "https://ru.wikipedia.org/w/api.php"
    requests_per_minute: Annotated[float, Range(1)] = 150
    min_links: Count = 2
    min_category_size: Count = 3
    seed_words: list[str] = field(default_factory=list)
    filter_titles: bool = False
    skip_categories: list[str] = field(default_factory=list)
    skip_sections: list[str] = field(default_factory=lambda: list(_BACK_MATTER))
    exclude: list[str] = field(default_factory=list)
    wikidata_classes: dict[str, str] = field(default_factory=dict)
    wikidata_aliases: str | None = None
    wikidata_api: str = "https://www.wikidata.org/w/api.php"
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        # No shell expands the ~ in a config.
        for name in "glossaries", "dumps", "exclude":
            setattr(self, name, list(map(os.path.expanduser, getattr(self, name))))

    def check(self) -> None:
        """Refuse what cannot work, before any long work starts."""
        needs_categories = ("dumps", "seed_words", "exclude", "wikidata_classes", "wikidata_aliases")
        if not self.categories and not self.glossaries:
            raise NerMtlError("the vocabulary needs Wikipedia `categories` to start from, or `glossaries`")
        if not self.categories and (idle := [name for name in needs_categories if getattr(self, name)]):
            raise NerMtlError(f"`{idle[0]}` applies to Wikipedia, so it needs `categories` to start from")
        for item, label in self.wikidata_classes.items():
            if not re.fullmatch(r"[Qq][1-9][0-9]*", item) or label.strip().upper() in ("", "O"):
                raise NerMtlError(f"`wikidata_classes` maps ids to labels, as in Q5: PER; found {item}: {label}")
