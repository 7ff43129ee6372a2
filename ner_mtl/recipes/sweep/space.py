"""What a sweep may vary: for each training option, a list of values or a range."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from optuna import Trial
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from ner_mtl._internal.options import Config

Space = dict[str, BaseDistribution]


def _distribution(values: Any, current: Any) -> BaseDistribution:
    if isinstance(values, list):
        # Optuna stores only plain values.
        return CategoricalDistribution([json.dumps(v) if isinstance(v, list | dict) else v for v in values])
    if not isinstance(current, float) and all(isinstance(value, int) for value in values.values()):
        return IntDistribution(**values)
    # YAML reads 1e-3 as a string.
    numbers: dict[str, Any] = {key: value if key == "log" else float(value) for key, value in values.items()}
    return FloatDistribution(**numbers)


def read_space(planned: Config, current: Mapping[str, Any]) -> Space:
    """The options' current values tell whether {low: 0, high: 1} means whole numbers."""
    distributions = {}
    for key, values in planned.items():
        try:
            distributions[key] = _distribution(values, current.get(key))
        except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
            advice = "give a list of values, or a range such as {low: 0.001, high: 0.01, log: true}"
            raise planned.error(f"{key}: {advice} ({error})", key) from error
    return distributions


def decoded(params: Mapping[str, Any]) -> dict[str, Any]:
    """A trial's values, with lists and mappings as the plan has them."""
    values = dict(params)
    for key, value in params.items():
        if str(value).startswith(("[", "{")):
            with suppress(ValueError):
                values[key] = json.loads(value)
    return values


def suggest(trial: Trial, key: str, distribution: BaseDistribution) -> None:
    """Draw a value into `trial.params`."""
    if isinstance(distribution, CategoricalDistribution):
        trial.suggest_categorical(key, distribution.choices)
    elif isinstance(distribution, IntDistribution):
        trial.suggest_int(key, distribution.low, distribution.high, step=distribution.step, log=distribution.log)
    elif isinstance(distribution, FloatDistribution):
        trial.suggest_float(key, distribution.low, distribution.high, step=distribution.step, log=distribution.log)


def telling_values(distribution: BaseDistribution) -> list[Any]:
    """Every value of a list, and both ends of a range."""
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    return [distribution.low, distribution.high]


def current_point(space: Space, config: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `config` that the space holds, as the space spells them."""
    point = {}
    for key, distribution in space.items():
        current, values = config.get(key), telling_values(distribution)
        if isinstance(distribution, CategoricalDistribution):
            if same := [value for value in values if _is_same(value, current)]:
                point[key] = same[0]
        elif current is not None and values[0] <= current <= values[1]:
            point[key] = current
    return point


def _is_same(choice: Any, current: Any) -> bool:
    with suppress(TypeError, ValueError):
        return bool(json.loads(choice) == current)
    return bool(choice == current)
