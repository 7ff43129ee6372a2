"""`python -m ner_mtl.train`"""

import sys
from collections.abc import Sequence

from ner_mtl.cli.configs import with_packaged_configs
from ner_mtl.cli.failures import command_line


def main(argv: Sequence[str] | None = None) -> None:
    argv = with_packaged_configs(sys.argv[1:] if argv is None else argv)
    with command_line():
        if not argv or {"-h", "--help"}.intersection(argv):
            from ner_mtl.training.parser import own_help

            print(own_help(), end="")
            sys.exit(0 if argv else 2)

        from ner_mtl.training.command import TrainingCLI
        from ner_mtl.training.summary import format_metrics

        command = TrainingCLI(argv)
        if metrics := command.train():
            print(format_metrics(metrics))
            if command.options.folds:
                print(f"These are means over the folds, whose runs are in {command.folder.path}")
            else:
                print(f"To tag with this model: ner-mtl tag --model {command.folder.model}")


if __name__ == "__main__":
    main()
