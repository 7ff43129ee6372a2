"""A run's folder. Nothing in it is overwritten by another run."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import write_whole
from ner_mtl._internal.locks import LOCK_NAME, FolderInUse, owning
from ner_mtl._internal.stage_cache import StageCache
from ner_mtl.data.splitting.splits import Fold
from ner_mtl.data.task_spec import TASK_NAMES, TaskEntry, Tasks, task_entries
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.folder import MANIFEST, ModelFolder

_LEFT_OUT = "left_out.json"
_FIRST_FILES = "config.yaml", _LEFT_OUT, "stages.json", "csv", "tensorboard"


def _folds(model: Path) -> dict[str, Fold]:
    settings = ModelFolder(model, manifest_only=True).head_settings if (model / MANIFEST).is_file() else {}
    return {name: Fold(*own["fold"]) for name, own in settings.items() if "fold" in own}


def _corpus_of(entry: TaskEntry) -> object:
    return entry.path or entry.named or entry.split_paths


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    @contextmanager
    def claim(cls, output: Path | None, resume: bool = False) -> Iterator["RunFolder"]:
        """Own `output`, or else the first free `runs/N`, until the block ends.

        It must be empty, unless it holds a run to resume. A new run that ends before a checkpoint leaves nothing.
        """
        with ExitStack() as stack:
            if output is None:
                for number in count(1):
                    with suppress(FolderInUse):
                        folder = cls(Path("runs", str(number)))
                        stack.enter_context(owning(folder.path, new=True))
                        break
            else:
                folder = cls(output)
                is_locked = (output / LOCK_NAME).exists()  # by a run that is live, or was killed
                if not is_locked and not (resume and folder.config.exists()):
                    folder.check_empty()
                stack.enter_context(owning(output))
                if is_locked and not resume:
                    folder._discard_start()
            if is_new := not (resume and folder.config.exists()):
                folder.check_empty()
            try:
                yield folder
            except BaseException:
                if is_new:
                    folder._discard_start()
                raise

    def _entries(self) -> list[Path]:
        return [entry for entry in self.path.glob("*") if not entry.name.startswith(".")]

    def _discard_start(self) -> None:
        """Remove what a run writes as it starts, if nothing else is here."""
        with suppress(OSError):
            self.checkpoint.parent.rmdir()
        entries = self._entries()
        if all(entry.name in _FIRST_FILES for entry in entries):
            for entry in entries:
                if entry.is_dir():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoints" / "last.ckpt"

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def corrected(self) -> Path:
        """The texts of all corrections so far, which later ones must not undo."""
        return self.path / "corrected.json"

    @property
    def metrics(self) -> Path:
        """Written last, so it marks a finished run."""
        return self.path / "metrics.json"

    def fold(self, number: int) -> "RunFolder":
        return RunFolder(self.path / f"fold-{number}")

    def fold_models(self) -> list[Path]:
        """Those of a finished run with `--folds`, or none."""
        count = self.read_metrics().get("folds", 0) if self.metrics.is_file() else 0
        return [self.fold(number).model for number in range(1, count + 1)]

    @classmethod
    def sources_of(cls, model: Path) -> dict[str, str]:
        """The `--tasks` entry of each of a model's tasks. Once it has left its run's folder, only of named folds."""
        run = cls(model.resolve().parent)
        if run.model == model.resolve() and run.metrics.is_file():
            return run.read_metrics()["sources"]
        return {name: str(TaskEntry(name, fold=fold)) for name, fold in _folds(model).items() if name in TASK_NAMES}

    @classmethod
    def trained_entry(cls, model: Path, entry: TaskEntry) -> TaskEntry | None:
        """The model's own task on the same corpus as `entry`, if it has one."""
        own = [task for source in cls.sources_of(model).values() for task in task_entries(source)]
        same = [task for task in own if not entry.documents and _corpus_of(task) == _corpus_of(entry.resolved())]
        return min(same, key=lambda task: task.name != entry.name, default=None)

    @classmethod
    def as_trained(cls, model: Path, tasks: Tasks) -> list[TaskEntry]:
        """`tasks`, read and split as the model learnt each corpus. Any other split would test on training text."""
        entries, folds = [], _folds(model)
        for entry in task_entries(tasks):
            trained = cls.trained_entry(model, entry) or TaskEntry(entry.name)
            fold = entry.fold or trained.fold or (None if entry.documents else folds.get(entry.name))
            entries.append(entry.resolved().with_defaults(trained.options)._replace(fold=fold))
        return entries

    def hold_to_corpora(self, tasks: Tasks) -> None:
        """Runs in this folder are compared or averaged, so they must all be on the same corpora."""
        checksums = " ".join(str(corpus.checksum()) for corpus in load_tasks(tasks))
        StageCache(self.path).hold("corpora.crc", checksums, "the corpora have changed")

    def check_empty(self) -> None:
        if self.config.exists():
            raise NerMtlError(f"{self.path} holds an earlier run. Give another --output, or --resume to go on with it.")
        if self._entries():
            raise NerMtlError(f"{self.path} is not empty. Give another --output.")

    def write_config(self, text: str) -> None:
        write_whole(self.config, text)

    def write_left_out(self, advice: dict[str, str]) -> None:
        """The tasks whose corpora were missing at the start, with how to get each."""
        if advice:
            write_whole(self.path / _LEFT_OUT, json.dumps(advice, ensure_ascii=False))

    def read_left_out(self) -> dict[str, str]:
        return json.loads(path.read_bytes()) if (path := self.path / _LEFT_OUT).exists() else {}

    def write_metrics(self, metrics: dict[str, Any]) -> None:
        write_whole(self.metrics, json.dumps(metrics, ensure_ascii=False, indent=1))

    def read_metrics(self) -> dict[str, Any]:
        return json.loads(self.metrics.read_text(encoding="utf-8"))
