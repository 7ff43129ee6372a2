"""Options that are both flags and the keys of a YAML file."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from jsonargparse import ArgumentError, ArgumentParser, Namespace

from ner_mtl._internal.yaml_files import YamlFile
from ner_mtl.errors import NerMtlError

_CONFIG_FLAGS = "--config", "-c"


def options_parser(command: str, usage: str, description: str) -> ArgumentParser:
    """A parser that has only --config so far."""
    parser = ArgumentParser(prog=f"ner-mtl {command}", usage=f"%(prog)s {usage}", description=description)
    parser.exit_on_error = parser.allow_abbrev = False
    parser.add_argument("--config", action="config", help="a YAML file of these options; later flags override it")
    return parser


def config_flag(options: dict[str, Any]) -> list[str]:
    """The flag that stands for a file of these options."""
    return [f"--config={json.dumps(options, ensure_ascii=False)}"] if options else []


def _takes_null(parser: ArgumentParser, name: str) -> bool:
    (flag,) = (action.option_strings[0] for action in parser._actions if action.dest == name)
    try:
        return parser.parse_args([f"{flag}=null"])[name] is None
    except ArgumentError:
        return False


def check_shapes(parser: ArgumentParser, file: YamlFile, *keys: str) -> None:
    """jsonargparse lets these pass, and then fails without saying why."""
    defaults = dict(parser.get_defaults().items(branches=True))
    for inner, value in file.entries(*keys):
        default = defaults.get(name := ".".join(inner).replace("-", "_"))
        if isinstance(default, Namespace):
            problem = not isinstance(value, dict | str) and "needs options of its own, as `key: value`"
        elif value is None and default in ([], {}):
            continue
        elif isinstance(default, list):
            problem = not isinstance(value, list) and "must be a list, in square brackets"
        else:
            problem = value is None and default is not None and not _takes_null(parser, name) and "needs a value"
        if problem:
            raise file.error(f"{name} {problem}", *keys, *inner)


@contextmanager
def blaming_configs(
    parser: ArgumentParser, flags: Sequence[str], parse: Callable[[list[str]], object]
) -> Iterator[None]:
    """Refuse a malformed --config, and give an error in the block the line that makes `parse` fail in the same way."""
    parts = [part for flag in flags for part in flag.split("=", 1)]
    with ExitStack() as stack:
        for flag, value in pairwise(parts):
            if flag in _CONFIG_FLAGS and not value.startswith("{") and Path(value).is_file():
                check_shapes(parser, file := YamlFile(Path(value)))
                stack.enter_context(file.blaming(lambda options: parse(config_flag(options))))
        yield


def parse_or_refuse(parser: ArgumentParser, flags: Sequence[str]) -> Namespace:
    try:
        values = parser.parse_args(list(flags))
    except ArgumentError as error:
        raise NerMtlError(f"{error}\nFor the options: {parser.prog} --help") from error
    # A list or a mapping whose items are all commented out is empty.
    for name, default in parser.get_defaults(skip_validation=True).items():
        if default in ([], {}) and values.get(name) is None:
            values[name] = default
    return values


def parse_flags(
    parser: ArgumentParser, flags: Sequence[str], check: Callable[[dict[str, Any]], object] = lambda values: None
) -> dict[str, Any]:
    """Each option's value by its name, with the dataclasses among them built. `check` may refuse the values."""

    def parse(flags: Sequence[str]) -> dict[str, Any]:
        values = vars(parser.instantiate(parse_or_refuse(parser, flags)))
        check(values := {name: value for name, value in values.items() if name != "config"})
        return values

    with blaming_configs(parser, flags, parse):
        return parse(flags)
