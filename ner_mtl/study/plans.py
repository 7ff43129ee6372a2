"""Reading the YAML file that describes a benchmark or a sweep."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from ner_mtl.errors import InputError


def read_plan(path: Path, types: Mapping[str, type]) -> dict[str, Any]:
    """A mapping with some of these keys, each with a value of its type."""
    try:
        plan = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(path, f"not YAML: {getattr(error, 'problem', error)}", mark and mark.line + 1) from error
    if not isinstance(plan, dict):
        raise InputError(path, f"expected a mapping with the keys {', '.join(types)}")
    for key, value in plan.items():
        if key not in types:
            raise InputError(path, f"unknown key {key!r}; the keys are {', '.join(types)}")
        if not isinstance(value, types[key]):
            raise InputError(path, f"{key} must be of type {types[key].__name__}, not {value!r}")
    return plan


def task_list(tasks: Any) -> str:
    """`--tasks` from a plan, which may spell it as a YAML list."""
    return ",".join(map(str, tasks)) if isinstance(tasks, list) else str(tasks)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def as_flags(settings: Mapping[str, Any], folder: Path = Path()) -> list[str]:
    """Training options as flags. `config` is relative to `folder`, and comes first so that the others override it."""
    flags = [f"--config={folder / settings['config']}"] if "config" in settings else []
    for key, value in settings.items():
        if key != "config":
            flags.append(f"--{key}={task_list(value) if key == 'tasks' else as_text(value)}")
    return flags
