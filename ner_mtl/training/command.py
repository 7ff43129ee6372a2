"""The training command's flags, through LightningCLI."""

from collections.abc import Sequence

from jsonargparse import Namespace
from lightning.pytorch import LightningModule
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI

from ner_mtl._internal.options import parse_flags
from ner_mtl.training.config import FULL_HELP, PARSER_SETTINGS, add_run_options, add_trainer_options


class TrainingCLI(LightningCLI):
    """Parses the flags into `given`, the `options` of `fit`."""

    def __init__(self, flags: Sequence[str]) -> None:
        self._flags = flags
        super().__init__(
            LightningModule,
            run=False,
            auto_configure_optimizers=False,
            save_config_callback=None,
            load_from_checkpoint_support=False,
            parser_kwargs=dict(PARSER_SETTINGS),
        )

    def add_default_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add_run_options(parser)

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument(FULL_HELP, action="help", help="Show this help, and exit.")
        add_trainer_options(parser)

    def parse_arguments(self, parser: LightningArgumentParser, args: object) -> None:
        self.given = parse_flags(parser, self._flags)
        self.config = Namespace(seed_everything=False)  # `fit` seeds

    def instantiate_classes(self) -> None:
        """`fit` makes the module and the trainer, once it has read the corpora."""
