"""For commands that take flags which argparse does not know. `run` finds them in `arguments.training_flags`."""

from argparse import ArgumentParser
from collections.abc import Callable


def pass_other_flags(parser: ArgumentParser, receiver: str) -> None:
    parser.set_defaults(training_flags=[])
    parser.allow_abbrev = False
    parser.epilog = f"Any other option goes to {receiver}."


def use_own_parser(parser: ArgumentParser, make_parser: Callable[[], ArgumentParser]) -> None:
    """Leave the flags, and --help, to a parser from `option_files.options_parser`."""
    pass_other_flags(parser, "the command's own parser")
    parser.format_help = lambda: make_parser().format_help()  # type: ignore[method-assign]
