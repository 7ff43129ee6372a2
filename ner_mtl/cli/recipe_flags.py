"""Flags that the commands with plans share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ner_mtl._internal.options import Config
from ner_mtl.cli.flags import add_text_flags
from ner_mtl.recipes.inputs import given
from ner_mtl.training.config import training_flags


class TrainingFlags(Mapping[str, Any]):
    """The options that flags give. Parsing them imports Lightning, so it waits until the quick checks have passed."""

    def __init__(self, flags: Sequence[str]) -> None:
        self._flags = flags

    @cached_property
    def _options(self) -> Config:
        return training_flags(self._flags)

    @property
    def origins(self) -> Mapping[str, Any]:
        return self._options.origins

    def __getitem__(self, key: str) -> Any:
        return self._options[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._options)

    def __len__(self) -> int:
        return len(self._options)


def add_reading_flags(parser: ArgumentParser) -> None:
    """Those for raw text, without the defaults that would override a plan."""
    add_text_flags(parser)
    parser.set_defaults(encoding=None)


def reading_options(arguments: Namespace) -> dict[str, Any]:
    field = arguments.field[0] if len(arguments.field or ()) == 1 else arguments.field
    return given(format=arguments.format, field=field, encoding=arguments.encoding)
