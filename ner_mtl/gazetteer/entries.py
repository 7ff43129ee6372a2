"""An entry of a vocabulary, and merging entries that have one name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike

from ner_mtl.text.spelling import fold

# Glossary files, or a mapping from names to labels, or to labels and ids.
Names = str | PathLike[str] | Sequence[str | PathLike[str]] | Mapping[str, str | tuple[str | None, str] | None]
# As a known name's label: the phrase is never an entity.
NEVER = "O"


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    label: str | None = None
    # Other names of the same thing, in any grammatical case.
    aliases: tuple[str, ...] = ()
    # "title", "link" or "glossary", or whatever a file's source column says.
    source: str = "glossary"
    # How many of the domain's Wikipedia articles link to it.
    links: int = 0
    # The user's own key for the thing.
    id: str | None = None


def name_key(name: str) -> str:
    """One spelling whatever ё, stress marks and the case of the first letter are. США and сша stay apart."""
    folded = " ".join(map(fold, name.split()))
    return folded[:1].upper() + folded[1:]


def other_names(name: str, aliases: Iterable[str]) -> tuple[str, ...]:
    """The aliases in order, without repeats of the name or of each other."""
    names: dict[str, str] = {}
    for each in (name, *aliases):
        names.setdefault(name_key(each), each)
    return tuple(names.values())[1:]


def namesakes(entries: Iterable[Entry]) -> list[list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(name_key(entry.name), []).append(entry)
    return list(groups.values())


def merged(entries: Iterable[Entry]) -> list[Entry]:
    return [group[0] if len(group) == 1 else joined(group) for group in namesakes(entries)]


def joined(group: list[Entry]) -> Entry:
    """One entry with all the aliases. The first spelling, label and source win."""
    first = group[0]
    label = next((entry.label for entry in group if entry.label), None)
    aliases = other_names(first.name, (alias for entry in group for alias in entry.aliases))
    return Entry(first.name, label, aliases, first.source, max(entry.links for entry in group))
