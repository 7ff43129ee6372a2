"""The YAML file that describes a benchmark, a sweep, a distillation or the ten models."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from ner_mtl._internal.yaml_files import YamlFile
from ner_mtl.data.task_spec import task_entries
from ner_mtl.errors import NerMtlError

SEEDS = [1, 2, 3]
_TYPE_NAMES = {dict: "a mapping", list: "a list", str: "text", int: "a whole number", bool: "true or false"}


def read_plan(path: Path, types: Mapping[str, type]) -> YamlFile:
    """A mapping with some of these keys, each with a value of its type."""
    plan = YamlFile(path)
    for key, value in plan.values.items():
        if key not in types:
            raise plan.error(f"unknown key {key!r}; the keys are {', '.join(types)}", key)
        if type(value) is not types[key]:
            raise plan.error(
                f"{key} must be {_TYPE_NAMES[types[key]]}, not {json.dumps(value, ensure_ascii=False)}", key
            )
    return plan


def check_seeds(plan: YamlFile, *keys: str) -> None:
    """Those of the mapping at `keys`, if it has any."""
    seeds = dict(plan.entries(*keys)).get(("seeds",), SEEDS)
    if not (isinstance(seeds, list) and seeds and all(type(seed) is int and 0 <= seed < 2**32 for seed in seeds)):
        raise plan.error(f"seeds must be a list of whole numbers from 0 to 2^32 - 1, not {seeds!r}", *keys, "seeds")


def check_tasks(plan: YamlFile, tasks: Any, *keys: str | int) -> None:
    """Their spelling alone, as it stands at `keys`."""
    try:
        task_entries(task_list(tasks))
    except NerMtlError as error:
        raise plan.error(str(error), *keys) from error


def blaming_training(plan: YamlFile | None, *keys: str) -> AbstractContextManager[None]:
    """Give an error in the block the line of the training option, under `keys`, that is its cause."""
    from ner_mtl.training.command import TrainingCLI

    if not plan:
        return nullcontext()
    return plan.blaming(lambda own: TrainingCLI(["--tasks=sample_news", *as_flags(own, plan.path.parent)]), *keys)


def task_list(tasks: Any) -> str:
    """`--tasks` from a plan, which may spell it as a YAML list."""
    return ",".join(map(str, tasks)) if isinstance(tasks, list) else str(tasks)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def as_flags(settings: Mapping[str, Any], folder: Path = Path()) -> list[str]:
    """Training options as flags. `config` is relative to `folder`, and comes first so that the others override it."""
    flags = [f"--config={folder / as_text(settings['config'])}"] if "config" in settings else []
    for key, value in settings.items():
        if key != "config":
            flags.append(f"--{key}={task_list(value) if key == 'tasks' else as_text(value)}")
    return flags
