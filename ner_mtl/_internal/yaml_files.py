"""A plan or a file of options, read so that each mistake in it gets its line."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml

from ner_mtl._internal.files import decoded
from ner_mtl.errors import InputError, NerMtlError

# The keys, and places in lists, that lead to an entry.
Keys = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("null", "bool", "int", "float", "str", "seq", "map")}
_TEXT_TAGS = {_TAG + name for name in ("timestamp", "value", "merge")}
_MOST_ENTRIES = 100_000  # aliases of aliases can make billions from a few lines


class YamlFile:
    """A mapping of what JSON can hold. Keys and dates stay text, and a key that is written twice is refused."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Keys, int] = {}
        self._merged: set[yaml.Node] = set()
        text = decoded(path)
        try:
            self._loader = yaml.SafeLoader(text)
            root = self._loader.get_single_node()
            self.values: dict[str, Any] = self._read(root, ()) if root else {}
        except yaml.reader.ReaderError as error:
            raise InputError(path, f"not YAML: {error.reason}", text.count("\n", 0, error.position) + 1) from None
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            raise InputError(path, f"not YAML: {error.problem}", mark.line + 1 if mark else None) from None
        except RecursionError:
            raise InputError(path, "is nested too deeply, or holds an alias of itself") from None
        except (ValueError, OverflowError):
            raise InputError(path, "not YAML: a bad escape", self._loader.line + 1) from None
        if not (root and isinstance(self.values, dict)):
            raise InputError(path, "expected lines of `key: value`", root.start_mark.line + 1 if root else 1)

    def _read(self, node: yaml.Node, keys: Keys) -> Any:
        self._lines.setdefault(keys, node.start_mark.line + 1)
        if len(self._lines) > _MOST_ENTRIES:
            raise InputError(self.path, f"has over {_MOST_ENTRIES:,} entries")
        if isinstance(node, yaml.ScalarNode) and re.search("[\0\ud800-\udfff]", node.value):
            raise self.error(f"{node.value!a} is not text", *keys)
        if isinstance(node, yaml.ScalarNode) and node.tag in _TEXT_TAGS:
            return node.value
        if node.tag not in _PLAIN_TAGS:
            raise self.error(f"the tag {node.tag} cannot be used here; put text in quotes", *keys)
        if isinstance(node, yaml.SequenceNode):
            return [self._read(item, (*keys, place)) for place, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, keys)
        try:
            return self._loader.construct_object(node, deep=True)
        except (ValueError, LookupError):
            raise self.error(f"{node.value!r} is not of type {node.tag.removeprefix(_TAG)}", *keys) from None

    def _read_mapping(self, node: yaml.MappingNode, keys: Keys) -> dict[str, Any]:
        if node not in self._merged:
            names = set()
            for key, _ in node.value:
                if not isinstance(key, yaml.ScalarNode) or key.value in names:
                    problem = f"{key.value} is given twice" if isinstance(key.value, str) else "a key must be text"
                    raise InputError(self.path, problem, key.start_mark.line + 1)
                names.add(key.value)
            self._loader.flatten_mapping(node)  # takes in the entries of `<<: *name`
            self._merged.add(node)
        entries = {str(key.value): (key, value) for key, value in node.value}
        self._lines |= {(*keys, name): key.start_mark.line + 1 for name, (key, _) in entries.items()}
        return {name: self._read(value, (*keys, name)) for name, (_, value) in entries.items()}

    def error(self, problem: str, *keys: str | int) -> InputError:
        """With the line of the entry at `keys`, or of the nearest around it."""
        around = (self._lines.get(keys[:length]) for length in range(len(keys), -1, -1))
        return InputError(self.path, problem, next(filter(None, around), None))

    def entries(self, *keys: str | int) -> Iterator[tuple[tuple[str, ...], Any]]:
        """Of the mapping at `keys`, if there is one: the further keys and the value of each entry, innermost first."""
        found: Any = reduce(getitem, keys, self.values) if keys in self._lines else None  # type: ignore[arg-type]
        for key, value in found.items() if isinstance(found, dict) else ():
            yield from (((key, *inner), own) for inner, own in self.entries(*keys, key))
            yield (key,), value

    @contextmanager
    def blaming(self, attempt: Callable[[dict[str, Any]], object], *keys: str | int) -> Iterator[None]:
        """Give an error in the block the line of the option, under `keys`, that `attempt` fails on in the same way."""

        def fails_alike(options: dict[str, Any], message: str) -> bool:
            try:
                attempt(options)
            except NerMtlError as other:
                return message.startswith(str(other).partition("\n")[0])
            return False

        try:
            yield
        except NerMtlError as error:
            if not fails_alike({}, str(error)):
                for inner, value in self.entries(*keys):
                    if fails_alike(reduce(lambda alone, key: {key: alone}, reversed(inner), value), str(error)):
                        raise self.error(str(error), *keys, *inner) from error
            raise
