"""The configs that come with the package, for commands that are run outside a checkout."""

from collections.abc import Sequence
from pathlib import Path

PACKAGED = Path(__file__).parent.with_name("configs")
_FLAGS = "--config", "-c", "--plan"


def _found(given: str) -> str:
    packaged = {Path(PACKAGED.name, path.name): str(path) for path in PACKAGED.glob("*.yaml")}
    return packaged[Path(given)] if Path(given) in packaged and not Path(given).exists() else given


def with_packaged_configs(argv: Sequence[str]) -> list[str]:
    """`configs/NAME.yaml` is the package's, unless the current folder has such a file."""
    arguments = []
    for before, argument in zip(["", *argv], argv, strict=False):
        flag, equals, value = argument.partition("=")
        if equals and flag in _FLAGS:
            arguments.append(f"{flag}={_found(value)}")
        else:
            arguments.append(_found(argument) if before in _FLAGS else argument)
    return arguments
