"""Flags that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ner_mtl
from ner_mtl.data.raw_text import RECORD_FORMATS, TEXT_FIELDS, TextOptions


def add_model_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=Path, metavar="DIR", help="a model folder (default: the shipped Russian model)")
    add("--task", type=_names, metavar="NAME", help="a task, or several with commas (default: the model's own)")
    add("--threads", type=int, default=1, metavar="N", help="for each worker; they help transformers (default: 1)")
    add("--precision", choices=("int8", "fp32"), help="default: int8, where the model has it")
    add("--names", action="append", metavar="FILE", help="a glossary of your own names, which win over the model's")
    add("--names-encoding", default="utf-8", metavar="NAME", help="of that glossary (default: utf-8)")


def load_tagger(arguments: Namespace) -> "ner_mtl.Tagger":
    names = arguments.names and ner_mtl.KnownNames(arguments.names, arguments.names_encoding)
    return ner_mtl.load(arguments.model, arguments.task, arguments.threads, arguments.precision, names)


def add_text_flags(parser: ArgumentParser) -> None:
    """How raw texts are read. `text_options` gathers the answers."""
    add, usual = parser.add_argument, ", ".join(TEXT_FIELDS)
    add("--from", "--format", dest="format", choices=RECORD_FORMATS, help="what one text is (default: by file name)")
    add("--field", action="append", metavar="NAME", help=f"the text's key or column; may repeat (default: {usual})")
    add("--encoding", default="utf-8", metavar="NAME", help="of the text files, such as cp1251 (default: utf-8)")


def text_options(arguments: Namespace) -> TextOptions:
    return TextOptions(arguments.format, arguments.field, arguments.encoding)


def keywords_for(function: Callable[..., object], arguments: Namespace) -> dict[str, Any]:
    """The flags that are given and named as the function's parameters."""
    from inspect import signature

    wanted = signature(function).parameters
    return {name: value for name, value in vars(arguments).items() if name in wanted and value is not None}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def pass_other_flags(parser: ArgumentParser, receiver: str) -> None:
    """`run` finds the flags that argparse does not know in `arguments.training_flags`."""
    parser.set_defaults(training_flags=[])
    parser.allow_abbrev = False
    parser.epilog = f"Any other option goes to {receiver}."


def use_own_parser(parser: ArgumentParser, make_parser: Callable[[], ArgumentParser]) -> None:
    """Leave the flags, and --help, to a parser from `options.options_parser`."""
    pass_other_flags(parser, "the command's own parser")
    parser.format_help = lambda: make_parser().format_help()  # type: ignore[method-assign]
