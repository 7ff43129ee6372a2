"""Options that `benchmark` and `sweep` share."""

from argparse import ArgumentParser, ArgumentTypeError

from ner_mtl.cli.flags import pass_other_flags


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def add_parallel_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", type=positive, default=1, metavar="N", help="runs at a time (default: 1)")
    parser.add_argument("--threads", type=positive, metavar="N", help="for each run (default: its share of the cores)")
    pass_other_flags(parser, "every training run, such as --trainer.max_epochs=5")
