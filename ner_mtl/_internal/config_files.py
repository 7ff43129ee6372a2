"""YAML files of options, read so that each mistake in them gets its line."""

import re
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ner_mtl._internal.files import decoded
from ner_mtl.errors import InputError, NerMtlError

_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("null", "bool", "int", "float", "str", "seq", "map")}
_TEXT_TAGS = {_TAG + name for name in ("timestamp", "value", "merge")}
_MOST_ENTRIES = 100_000  # aliases of aliases can make billions from a few lines


class Origin(NamedTuple):
    path: Path
    line: int


def dotted(*keys: str | int) -> str:
    return ".".join(map(str, keys))


class Config(dict[str, Any]):
    """A mapping that knows the file and line of its entries, by their dotted keys. Lists count from 0."""

    def __init__(self, values: Mapping[str, Any] | None = None, origins: Mapping[str, Origin] | None = None) -> None:
        super().__init__(values or {})
        self.origins: dict[str, Origin] = dict(origins or getattr(values, "origins", {}))

    def at(self, *keys: str | int) -> "Config":
        """The mapping at `keys`, or an empty one."""
        try:
            values = reduce(getitem, keys, self)  # type: ignore[arg-type]
        except LookupError:
            values = Config()
        prefix = dotted(*keys, "")
        inner = {key.removeprefix(prefix): origin for key, origin in self.origins.items() if key.startswith(prefix)}
        return Config(values, inner)

    def origin(self, *keys: str | int) -> Origin | None:
        """That of the entry at `keys`, or of the nearest around it."""
        key = dotted(*keys)
        while key and key not in self.origins:
            key = key.rpartition(".")[0]
        return self.origins.get(key)

    def error(self, problem: str, *keys: str | int) -> NerMtlError:
        """With the file and line of the entry at `keys`, if it came from a file."""
        origin = self.origin(*keys)
        return InputError(origin.path, problem, origin.line) if origin else NerMtlError(problem)

    @property
    def folder(self) -> Path:
        """That of the file, which the paths in it start from."""
        return next((origin.path.parent for origin in self.origins.values()), Path())


class _Reader:
    """Reads what JSON can hold. Keys and dates stay text, and a key that is written twice is refused."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.loader = path, yaml.SafeLoader(text)
        self.origins: dict[str, Origin] = {}
        self._merged: set[yaml.Node] = set()
        self._entries = 0

    def _error(self, problem: str, node: yaml.Node) -> InputError:
        return InputError(self.path, problem, node.start_mark.line + 1)

    def read(self, node: yaml.Node, *keys: str | int) -> Any:
        self._entries += 1
        if self._entries > _MOST_ENTRIES:
            raise InputError(self.path, f"has over {_MOST_ENTRIES:,} entries")
        if keys:
            self.origins.setdefault(dotted(*keys), Origin(self.path, node.start_mark.line + 1))
        if isinstance(node, yaml.ScalarNode) and re.search("[\0\ud800-\udfff]", node.value):
            raise self._error(f"{node.value!a} is not text", node)
        if isinstance(node, yaml.ScalarNode) and node.tag in _TEXT_TAGS:
            return node.value
        if node.tag not in _PLAIN_TAGS:
            raise self._error(f"the tag {node.tag} cannot be used here; put text in quotes", node)
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, *keys, number) for number, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, *keys)
        try:
            return self.loader.construct_object(node, deep=True)
        except ValueError, LookupError:
            raise self._error(f"{node.value!r} is not of type {node.tag.removeprefix(_TAG)}", node) from None

    def _read_mapping(self, node: yaml.MappingNode, *keys: str | int) -> dict[str, Any]:
        if node not in self._merged:
            names = set()
            for key, _ in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise self._error("a key must be text", key)
                if key.value in names:
                    raise self._error(f"{key.value} is given twice", key)
                names.add(key.value)
            self.loader.flatten_mapping(node)  # takes in the entries of `<<: *name`
            self._merged.add(node)
        entries = {str(key.value): (key, value) for key, value in node.value}
        for name, (key, _) in entries.items():
            self.origins[dotted(*keys, name)] = Origin(self.path, key.start_mark.line + 1)
        return {name: self.read(value, *keys, name) for name, (_, value) in entries.items()}


def read_config(path: str | PathLike[str]) -> Config:
    """A YAML file that holds one mapping."""
    path = Path(path)
    try:
        reader = _Reader(path, text := decoded(path))
        root = reader.loader.get_single_node()
        values = root and reader.read(root)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    except yaml.reader.ReaderError as error:
        raise InputError(path, f"not YAML: {error.reason}", text.count("\n", 0, error.position) + 1) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        raise InputError(path, f"not YAML: {error.problem}", mark.line + 1 if mark else None) from None
    except RecursionError:
        raise InputError(path, "is nested too deeply, or holds an alias of itself") from None
    except ValueError, OverflowError:
        raise InputError(path, "not YAML: a bad escape", reader.loader.line + 1) from None
    if not isinstance(values, dict):
        raise InputError(path, "expected lines of `key: value`", root.start_mark.line + 1 if root else 1)
    return Config(values, reader.origins)
