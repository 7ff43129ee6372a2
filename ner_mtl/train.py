"""`python -m ner_mtl.train`"""

import sys
from collections.abc import Sequence

from ner_mtl.cli.configs import with_packaged_configs
from ner_mtl.cli.failures import command_line


def _own_help() -> str:
    """Without Lightning's options, as it takes seconds to import."""
    from jsonargparse import ArgumentParser

    from ner_mtl.training.config import FULL_HELP, PARSER_SETTINGS, add_run_options

    parser = ArgumentParser(
        **PARSER_SETTINGS,
        epilog="--trainer.* takes any argument of Lightning's Trainer, such as --trainer.max_epochs, --trainer.devices "
        f"and --trainer.precision. {FULL_HELP} lists them too.",
    )
    parser.add_argument("-c", "--config", action="config", help="A YAML file of options; later flags override it.")
    add_run_options(parser)
    return parser.format_help()


def main(argv: Sequence[str] | None = None) -> None:
    argv = with_packaged_configs(sys.argv[1:] if argv is None else argv)
    with command_line():
        if not argv or {"-h", "--help"}.intersection(argv):
            print(_own_help(), end="")
            sys.exit(0 if argv else 2)

        from ner_mtl.run_folder import RunFolder
        from ner_mtl.training.api import fit
        from ner_mtl.training.command import TrainingCLI

        run = fit(options=TrainingCLI(argv).given)
        if run.metrics:
            print(run)
            if "folds" in run.metrics:
                print(f"These are means over the folds, whose runs are in {run.folder}")
            else:
                print(f"To tag with this model: ner-mtl tag --model {RunFolder(run.folder).model}")


if __name__ == "__main__":
    main()
