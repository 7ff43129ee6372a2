"""Training options as the recipes pass them to `fit`."""

from collections.abc import Container, Iterable, Sequence
from itertools import zip_longest

from ner_mtl._internal.options import Config, Source
from ner_mtl.data.task_spec import OPTION_NAMES, TaskEntry, format_tasks
from ner_mtl.training.config import TrainingConfig


def train(*options: Source) -> None:
    """`fit`, for a worker. Its caller need not import torch."""
    from ner_mtl.training.api import fit

    fit(options=options)


def check_not_stated(options: Config, keys: Iterable[str], owner: str) -> None:
    for key in filter(options.__contains__, keys):
        raise options.error(f"{key} cannot be given here, as {owner} sets it for each run", key)


def with_entries(config: TrainingConfig, entries: Sequence[TaskEntry] = ()) -> TrainingConfig:
    """With `entries` as its tasks, or else with its corpus options, such as `labels`, written into `tasks`."""
    stated = [key for key in OPTION_NAMES if not isinstance(config.values[key], bool | None)]
    if not (entries or stated):
        return config
    return config.updated({"tasks": format_tasks(entries or config.entries())}, without=stated)


def without_unused(configs: Sequence[TrainingConfig], own: Sequence[Container[str]] = ()) -> list[TrainingConfig]:
    """Each run drops the shared options that only others use. One that none uses is refused, as are a run's `own`."""
    applicable, results = [config.applicable().keys() for config in configs], []
    used = {key for keys in applicable for key in keys}
    for config, keys, stated in zip_longest(configs, applicable, own):
        results.append(kept := config.updated({}, [key for key in used - keys if key not in (stated or ())]))
        kept.settled(kept.entries())
    return results
