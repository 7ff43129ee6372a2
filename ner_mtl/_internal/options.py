"""Dataclasses of options, from YAML files, mappings and flags. jsonargparse checks the types.

A dataclass may have `flags: ClassVar`. With "dotted", messages call an option `--data.batch_tokens`. With "dashed",
it is `--mask-rate`, a list takes several words, and a switch needs no value.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from functools import cache, reduce
from itertools import pairwise
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import docstring_parser
from jsonargparse import ArgumentError, ArgumentParser, Namespace

from ner_mtl._internal.bounds import OutOfRange
from ner_mtl._internal.config_files import Config, dotted, read_config
from ner_mtl.errors import NerMtlError

__all__ = ["Config", "Source", "load_options", "options_parser", "parse_flags", "read_config"]

_MOST_BASES = 20

Source = str | os.PathLike[str] | Mapping[str, Any] | None


def _spelling(options: type, key: str) -> str:
    style = getattr(options, "flags", None)
    return f"--{key.replace('_', '-')}" if style == "dashed" else f"--{key}" if style else key


def add_options(parser: ArgumentParser, options: type) -> None:
    """A flag for each field. The `Args` of the docstring are their help."""
    if getattr(options, "flags", None) != "dashed":
        parser.add_class_arguments(options)
        return
    summaries = {param.arg_name: param.description for param in docstring_parser.parse(options.__doc__ or "").params}
    hints = get_type_hints(options)
    for name, default in vars(options()).items():
        settings = {"type": hints[name], "default": default, "help": summaries.get(name)}
        if isinstance(default, list | tuple):
            settings |= {"type": get_args(hints[name])[0], "nargs": "*", "default": list(default)}
        elif hints[name] is bool:
            settings |= {"nargs": "?", "const": True}
        parser.add_argument(_spelling(options, name), **settings)


def options_parser(command: str, usage: str, description: str, options: type) -> ArgumentParser:
    """The parser of a command that takes --config, and a flag for each field of the dataclass `options`."""
    parser = ArgumentParser(prog=f"ner-mtl {command}", usage=f"%(prog)s {usage}", description=description)
    parser.exit_on_error = parser.allow_abbrev = False
    parser.add_argument("--config", action="config", help="a YAML file of these options; later flags override it")
    add_options(parser, options)
    return parser


@cache
def default_values(parser: ArgumentParser) -> dict[str, Any]:
    """By dotted key."""
    return {key: value for key, value in parser.get_defaults(skip_validation=True).items() if key != "config"}


def plain(value: Any) -> Any:
    """A copy in the types of YAML. Other objects stay as they are."""
    if isinstance(value, Namespace):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items() if not str(key).startswith("__")}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """From dotted keys."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        *groups, name = key.split(".")
        reduce(lambda branch, group: branch.setdefault(group, {}), groups, tree)[name] = value
    return tree


def _add(given: Config, known: Mapping[str, Any], source: Config, group: str = "") -> None:
    """Put each entry of `source` under the dotted key of its option, in place of an earlier one."""
    for name, value in source.items():
        key = group + str(name).replace("-", "_").removesuffix("+")
        if option := next((option for option in known if f"{key}.".startswith(f"{option}.")), None):
            inner = (group + str(name)).removesuffix("+").split(".")[option.count(".") + 1 :]
            given[option] = _updated(given.get(option), inner, plain(value), appends=str(name).endswith("+"))
            given.origins = {at: line for at, line in given.origins.items() if not f"{at}.".startswith(f"{key}.")}
            own = {at: line for at, line in source.origins.items() if f"{at}.".startswith(f"{name}.")}
            given.origins |= {key + at.removeprefix(name): line for at, line in own.items()}
        elif not any(option.startswith(f"{key}.") for option in known):
            likely = "".join(f"; did you mean {near!r}?" for near in get_close_matches(key, known, 1))
            raise source.error(f"unknown option {key!r}{likely}", name)
        elif isinstance(value, Mapping):
            _add(given, known, source.at(name), f"{key}.")
        elif isinstance(value, str) and os.path.isfile(source.folder / value):  # noqa: PTH113 (takes any name)
            _add(given, known, read_config(source.folder / value), f"{key}.")
        else:
            raise source.error(f"{key} needs options of its own, as `key: value`", name)


def _updated(old: Any, keys: Sequence[str], value: Any, appends: bool) -> Any:
    """An option's value after a key such as `data.weights.pos` or `trainer.callbacks+`."""
    if keys:
        old = old if isinstance(old, dict) else {}
        return old | {keys[0]: _updated(old.get(keys[0]), keys[1:], value, appends)}
    return [*as_list(old), *as_list(value)] if appends else value


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def merge_sources(parser: ArgumentParser, *sources: Source) -> Config:
    """The options that are given, by dotted key. Later sources win. Only the keys are checked."""
    given = Config()
    for source in sources:
        for config in _with_bases(source):
            _add(given, default_values(parser), config)
    return given


def _with_bases(source: Source, depth: int = 0) -> Iterator[Config]:
    """A `config` key names a file that the other keys override."""
    config = read_config(source) if isinstance(source, str | os.PathLike) else Config(source)
    if (base := config.pop("config", None)) is not None:
        if not isinstance(base, str | os.PathLike) or depth > _MOST_BASES:
            raise config.error("config must be the path of another file", "config")
        origin = config.origin("config")
        yield from _with_bases(Path(origin.path.parent if origin else "", base), depth + 1)
    yield config


def parse_value(parser: ArgumentParser, given: Config, key: str) -> Any:
    """An option's value in its own type. A list or a mapping whose items are all commented out is empty."""
    value, default = given[key], default_values(parser)[key]
    if value is None and default in ([], (), {}):
        return deepcopy(default)
    if isinstance(default, list | tuple) and not isinstance(value, list) and not str(value).startswith("["):
        raise given.error(f"{key} must be a list, in square brackets", key)

    def parse(value: Any, *keys: str | int) -> Any:
        try:
            return parser.parse_object(nested({key: deepcopy(value)}), defaults=False)[key]
        except (ArgumentError, ValueError, OverflowError) as error:
            if isinstance(value, list) and isinstance(default, list | tuple) and not keys:
                for number, item in enumerate(value):  # to find the line
                    parse([item], number)
            raise given.error(f"bad value for {key}: {value!r:.200}\n{error}", key, *keys) from error

    return parse(value)


def build_options[Options](options: type[Options], parser: ArgumentParser, given: Config, group: str = "") -> Options:
    """The dataclass at the keys that start with `group`, with its bounds checked."""

    def checked(hint: Any, value: Any, *keys: str | int) -> Any:
        members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        if value is None and not {type(None), Any} & set(members):
            raise given.error(f"{dotted(*keys)} needs a value", *keys)
        for member in members if value is not None else ():
            origin, arguments = get_origin(member), get_args(member)
            if origin is Annotated:
                value = checked(arguments[0], value, *keys)
                for check in filter(callable, arguments[1:]):
                    try:
                        check(value)
                    except NerMtlError as error:
                        name = _spelling(options, dotted(*(key for key in keys if isinstance(key, str))))
                        problem = f"{name} {error}" if isinstance(error, OutOfRange) else str(error)
                        raise given.error(problem, *keys) from error
            elif origin in (list, tuple) and isinstance(value, list | tuple):
                value = origin(checked(arguments[0], item, *keys, number) for number, item in enumerate(value))
            elif origin in (dict, Mapping) and isinstance(value, Mapping):
                value = {name: checked(arguments[1], item, *keys, name) for name, item in value.items()}
            elif isinstance(member, type) and is_dataclass(member) and isinstance(value, Namespace):
                own = vars(value.get("init_args", value))
                own = {name: checked(of, own[name], *keys, name) for name, of in _hints(member) if name in own}
                value = member(**own)
        return value

    def built(cls: Any, group: str) -> Any:
        values = {}
        for name, hint in _hints(cls):
            if is_dataclass(hint):
                values[name] = built(hint, f"{group}{name}.")
            elif (key := group + name) in given:
                # jsonargparse would import whatever a `class_path` in such a mapping names.
                is_open = hint == dict[str, Any] and isinstance(given[key], dict)
                values[name] = checked(hint, given[key] if is_open else parse_value(parser, given, key), key)
        return cls(**values)

    return built(options, group)


def _hints(options: Any) -> Iterator[tuple[str, Any]]:
    hints = get_type_hints(options, include_extras=True)
    return ((field.name, hints[field.name]) for field in fields(options) if field.init)


@cache
def _parser_of(options: type) -> ArgumentParser:
    add_options(parser := ArgumentParser(exit_on_error=False), options)
    return parser


def load_options[Options](options: type[Options], *sources: Source) -> Options:
    """Build a dataclass whose fields all have defaults. An error names the key, and its file and line.

    Args:
        options: The dataclass. It may hold others, and the types in `bounds`.
        sources: YAML files, and mappings with dotted or nested keys. Later ones win.
    """
    parser = _parser_of(options)  # type: ignore[arg-type]
    return build_options(options, parser, merge_sources(parser, *sources))


def parse_flags(parser: ArgumentParser, flags: Sequence[str]) -> Config:
    """The options that the flags and their --config files give, by dotted key, without the defaults."""
    words = [word for flag in flags for word in flag.split("=", 1)]
    paths = [Path(path) for flag, path in pairwise(words) if flag in ("--config", "-c") and os.path.isfile(path)]  # noqa: PTH113
    # Read first, as jsonargparse gives no lines, and takes a key that is written twice.
    files = merge_sources(parser, *paths)
    in_files = {key: plain(parse_value(parser, files, key)) for key in files}
    try:
        prints = "--print_config" in words
        parsed = parser.parse_args(list(flags), defaults=prints)
    except ArgumentError as error:
        raise NerMtlError(f"{error}\nFor the options: {parser.prog} --help") from error
    given = {key: plain(parsed[key]) for key in default_values(parser) if key in parsed}
    named = {word.removeprefix("--").replace("-", "_") for word in words if word.startswith("--")}
    kept = tuple(f"{key}." for key in in_files if key not in named and given.get(key) in (in_files[key], None))
    return Config(given, {key: origin for key, origin in files.origins.items() if f"{key}.".startswith(kept)})
