"""Labels and aliases for articles, from their Wikidata items."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ner_mtl.recipes.silver.vocabulary.client import BATCH, Client, RefusedError, Reply
from ner_mtl.recipes.silver.vocabulary.replies import EntitiesReply
from ner_mtl.recipes.silver.vocabulary.store import Store, batches

_INSTANCE_OF, _SUBCLASS_OF = "P31", "P279"
# Far enough up, every class is a subclass of nearly everything.
_MOST_STEPS_UP = 6

Lookup = Callable[[Sequence[str]], dict[str, Any]]


class Item(NamedTuple):
    classes: list[str]
    aliases: list[str]


def _claimed(entity: Reply, relation: str) -> list[str]:
    # A claim may say "unknown value".
    claims = (entity.get("claims") or {}).get(relation, ())
    snaks = (claim["mainsnak"] for claim in claims if claim.get("rank") != "deprecated")
    return [snak["datavalue"]["value"]["id"] for snak in snaks if "datavalue" in snak]


def _all_of(lookup: Lookup, keys: Sequence[str]) -> dict[str, Any]:
    """A reply that is too large loses entities with only a warning, and one bad id spoils a request: ask in halves."""
    found = lookup(keys)
    lacking = [key for key in keys if key not in found]
    if len(keys) == 1:
        return {keys[0]: found.get(keys[0])}
    for half in batches(lacking, max(1, (len(lacking) + 1) // 2)):
        found |= _all_of(lookup, half)
    return found


class Wikidata:
    def __init__(self, client: Client, url: str, store: Store) -> None:
        self.client, self.url, self.store = client, url, store

    def _entities(self, **parameters: Any) -> dict[str, Reply]:
        try:
            reply = self.client.ask(self.url, EntitiesReply, {"action": "wbgetentities", **parameters})
        except RefusedError as error:
            if error.code == "no-such-entity":
                return {}
            raise
        return reply.get("entities") or {}

    def _stored(self, kind: str, keys: Collection[str], lookup: Lookup) -> Iterator[tuple[str, Any]]:
        return self.store.values(
            f"{kind} {self.url}", keys, lambda lacking: (_all_of(lookup, batch) for batch in batches(lacking, BATCH))
        )

    def _look_up_titles(self, site: str, language: str | None, titles: Sequence[str]) -> dict[str, Item | None]:
        wanted = {"props": "claims|sitelinks" + "|aliases" * bool(language), "languages": language, "sitefilter": site}
        items: dict[str, Item | None] = {}
        for entity in self._entities(sites=site, titles="|".join(titles), **wanted).values():
            if "missing" in entity:
                items[entity.get("title", "")] = None
            elif link := (entity.get("sitelinks") or {}).get(site):
                aliases = [
                    " ".join(alias["value"].split()) for alias in (entity.get("aliases") or {}).get(language, ())
                ]
                items[link["title"]] = Item(_claimed(entity, _INSTANCE_OF), aliases)
        return items

    def _look_up_parents(self, classes: Sequence[str]) -> dict[str, list[str]]:
        entities = self._entities(ids="|".join(classes), props="claims")
        # A class that was merged into another answers as that one.
        return {
            entity.get("redirects", {}).get("from", key): _claimed(entity, _SUBCLASS_OF)
            for key, entity in entities.items()
        }

    def items(self, site: str, titles: Collection[str], language: str | None) -> dict[str, Item]:
        found = self._stored(f"items {site} {language}", titles, partial(self._look_up_titles, site, language))
        return {title: Item(*item) for title, item in found if item}

    def labels(self, items: dict[str, Item], class_labels: dict[str, str]) -> dict[str, str]:
        """For each item, the label of its nearest class that has one. Of equally near ones, the first listed."""
        labels: dict[str, str] = {}
        levels = {title: set(item.classes) for title, item in items.items()}
        for step in range(_MOST_STEPS_UP + 1):
            if step:
                parents = dict(self._stored("classes", set().union(*levels.values()), self._look_up_parents))
                levels = {title: {up for one in level for up in parents[one] or ()} for title, level in levels.items()}
            for title, level in levels.items():
                if nearest := next((each for each in class_labels if each in level), None):
                    labels[title] = class_labels[nearest]
            levels = {title: level for title, level in levels.items() if level and title not in labels}
        return labels
