"""Components by name: our own, those that a program registers, and those that installed packages declare."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

from ner_mtl.errors import NerMtlError


def resolved[Component](given: Component | str) -> Component:
    """Itself, or what "module:name" stands for."""
    return resolve_name(given) if isinstance(given, str) else given


class Registry[Component](Mapping[str, Component]):
    """A name is only ever a key here, so a file that names a kind cannot choose what is imported."""

    def __init__(self, what: str, group: str, built_in: Mapping[str, Component | str]) -> None:
        """`group` is that of the entry points. A component given as "module:name" is imported when first used."""
        self._what, self._group, self._entries = what, group, dict(built_in)
        self._has_entry_points = False

    def register(self, name: str, component: Component | str) -> None:
        """An entry point's module may register its component too."""
        known = self._entries.setdefault(name, component)
        if known is not component and resolved(known) is not component:
            raise NerMtlError(f"the {self._what} {name} is already registered")

    def _all(self) -> dict[str, Component | str]:
        if not self._has_entry_points:  # the search takes longer than tagging a page
            from importlib.metadata import entry_points

            for point in entry_points(group=self._group):
                self._entries.setdefault(point.name, point.value)
            self._has_entry_points = True
        return self._entries

    def __contains__(self, name: object) -> bool:
        return name in self._entries or name in self._all()

    def __getitem__(self, name: str) -> Component:
        if name not in self:
            raise UnknownComponent(f"unknown {self._what} {name!r:.60}; choose from {', '.join(self)}")
        return resolved(self._entries[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())


class UnknownComponent(NerMtlError, KeyError):
    __str__ = NerMtlError.__str__
