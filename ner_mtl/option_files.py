"""Options that are both flags and the keys of a YAML file."""

from collections.abc import Sequence
from typing import Any

from jsonargparse import ArgumentError, ArgumentParser

from ner_mtl.errors import NerMtlError


def options_parser(command: str, usage: str, description: str) -> ArgumentParser:
    """A parser that has only --config so far."""
    parser = ArgumentParser(prog=f"ner-mtl {command}", usage=f"%(prog)s {usage}", description=description)
    parser.exit_on_error = parser.allow_abbrev = False
    parser.add_argument("--config", action="config", help="a YAML file of these options; later flags override it")
    return parser


def parse_flags(parser: ArgumentParser, flags: Sequence[str]) -> dict[str, Any]:
    """Each option's value by its name, with the dataclasses among them built."""
    try:
        values = vars(parser.instantiate(parser.parse_args(list(flags))))
    except ArgumentError as error:
        raise NerMtlError(f"{error}\nFor the options: {parser.prog} --help") from error
    return {name: value for name, value in values.items() if name != "config"}
