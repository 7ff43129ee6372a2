"""The part of the training command's parser that needs no Lightning, which takes seconds to import."""

from typing import Any

from jsonargparse import ActionYesNo, ArgumentParser

from ner_mtl.training.options import RunOptions

FULL_HELP = "--trainer.help"
PARSER_SETTINGS: dict[str, Any] = {
    "prog": "python -m ner_mtl.train",
    "usage": "%(prog)s [--config FILE] --tasks TASKS [options]",
    "description": "Train one encoder with a head for each task.",
    "exit_on_error": False,
    "allow_abbrev": False,
}


def add_run_arguments(parser: ArgumentParser) -> None:
    parser.add_class_arguments(RunOptions, skip={"resume"})
    parser.add_argument("--resume", action=ActionYesNo, help="Go on with the run in --output from its last epoch.")


def own_help() -> str:
    parser = ArgumentParser(
        **PARSER_SETTINGS,
        epilog="--trainer.* takes any argument of Lightning's Trainer, such as --trainer.max_epochs, --trainer.devices "
        f"and --trainer.precision. {FULL_HELP} lists them too.",
    )
    parser.add_argument(
        "-c", "--config", action="config", help="A YAML file of these options; later flags override it."
    )
    parser.add_argument("--seed_everything", type=int, default=1, help="The random seed.")
    add_run_arguments(parser)
    return parser.format_help()
