"""A model in Ray's object store, so that its folder need not exist on the workers."""

from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import ray

from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.serialization import read_files, temporary_copy
from ner_mtl.runtime.tagger import Tagger, Tasks


class ModelChoice(NamedTuple):
    """The arguments of `ner_mtl.load`, hashable."""

    path: Path | None
    task: str | tuple[str, ...] | None
    threads: int
    precision: str | None

    @classmethod
    def of(cls, path: str | PathLike[str] | None, task: Tasks, threads: int, precision: str | None) -> "ModelChoice":
        names = task if task is None or isinstance(task, str) else tuple(task)
        return cls(None if path is None else Path(path), names, threads, precision)

    def stored(self) -> "StoredModel":
        # The workers of a node share one copy of an array, where each would get its own of `bytes`.
        files = {name: np.frombuffer(content, np.uint8) for name, content in read_files(ModelFolder(self.path)).items()}
        return StoredModel(self, ray.put(files))


class StoredModel(NamedTuple):
    choice: ModelChoice
    files: ray.ObjectRef


@lru_cache(maxsize=1)
def load_stored(model: StoredModel) -> Tagger:
    """A worker loads it once, and keeps its word cache from task to task."""
    with temporary_copy(ray.get(model.files)) as folder:
        return Tagger(ModelFolder(folder), *model.choice[1:])
