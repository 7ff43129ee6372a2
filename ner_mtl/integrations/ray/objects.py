"""Ray Data over Python objects, one to a block. Arrow would force one type on each field of ragged JSON."""

import logging
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

import pyarrow as pa
import ray
from ray.data import Dataset, TaskPoolStrategy
from ray.data.exceptions import SystemException
from ray.exceptions import RayError, RayTaskError

from ner_mtl._internal.logs import log_level
from ner_mtl.errors import NerMtlError


def _block(item: Any) -> pa.Table:
    return pa.table({"item": pa.array([pickle.dumps(item)], pa.large_binary())})


def _items(block: pa.Table) -> Iterator[Any]:
    return (pickle.loads(cell.as_buffer()) for cell in block["item"])


def from_objects(items: Sequence[Any]) -> Dataset:
    dataset = ray.data.from_arrow(list(map(_block, items)))
    dataset.context.target_max_block_size = 1  # each object goes on as soon as it is made
    dataset.context.enable_progress_bars = False
    dataset.context.raise_original_map_exception = True
    return dataset


def flat_map(dataset: Dataset, step: Callable[[Any], Iterable[Any]], cpus: int, most_tasks: int | None) -> Dataset:
    def run(block: pa.Table) -> Iterator[pa.Table]:
        for item in _items(block):
            yield from map(_block, step(item))

    run.__name__ = step.__name__
    pool = TaskPoolStrategy(most_tasks)
    return dataset.map_batches(run, batch_format="pyarrow", compute=pool, num_cpus=cpus)


def to_objects(dataset: Dataset) -> Iterator[Any]:
    """In the order in which they are finished."""
    for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from _items(block)


@contextmanager
def plain_failures() -> Iterator[None]:
    """Silence Ray, and raise a worker's error as it was there."""
    try:
        # Ray prints the news of a dead worker on standard output, where the results may be going.
        with (
            log_level(logging.CRITICAL, "ray", "ray.data"),
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(sys.stderr),
        ):
            yield
    except (RayError, SystemException) as error:
        if isinstance(error, RayTaskError) and not isinstance(error.cause, RayError):
            raise error.cause from error
        raise NerMtlError(f"Ray gave up: {' '.join(str(error).split())[:500]}") from error
