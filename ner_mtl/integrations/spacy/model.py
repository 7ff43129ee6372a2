"""The model that a spaCy pipeline carries with it, whatever becomes of the folder that it came from."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import atomic_path
from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.folder import MANIFEST, ModelFolder
from ner_mtl.runtime.serialization import read_files, temporary_copy, write_files
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.tags import TagSet

Files = dict[str, bytes]
Settings = dict[str, Any]


class CarriedModel:
    """A model folder's files, in memory, and the tagger made from them."""

    def __init__(self, model: str | None, task: str | None, threads: int, precision: str | None) -> None:
        self.settings: Settings = {"model": model, "task": task, "precision": precision}
        self._threads = threads
        self._folder: ModelFolder | None = None
        self._files: Files = {}
        self._taggers: dict[int, Tagger] = {}
        if model is None:
            self.tagger()
            return
        # spaCy makes a component before it loads it, so a folder that has gone or changed is no error yet.
        with suppress(NerMtlError, OSError):
            self._hold(model)

    def __getstate__(self) -> dict[str, Any]:
        self.files()
        return vars(self) | {"_taggers": {}}

    def _hold(self, path: str | Path | None) -> ModelFolder:
        folder = ModelFolder(path)
        self._files = read_files(folder)
        self._folder, self._taggers = folder, {}
        return folder

    def _held(self) -> ModelFolder:
        return self._folder or self._hold(self.settings["model"])

    def _is_at(self, path: Path) -> bool:
        with suppress(OSError):
            return all((path / name).read_bytes() == content for name, content in self.files().items())
        return False

    def _open(self, folder: ModelFolder) -> Tagger:
        return Tagger(folder, self.settings["task"], self._threads, self.settings["precision"])

    def files(self) -> Files:
        self._held()
        return self._files

    def tags(self) -> TagSet | None:
        """The task's, if the model is at hand yet."""
        return self._folder.tasks.get(self.settings["task"] or self._folder.default_task) if self._folder else None

    def tagger(self) -> Tagger:
        # A forked process lacks its parent's threads, and would wait for them even to free the parent's tagger.
        process = os.getpid() if self._threads > 1 else 0
        if process not in self._taggers:
            folder = self._held()
            if self._is_at(folder.path):
                self._taggers[process] = self._open(folder)
            else:
                with temporary_copy(self._files) as copy:
                    self._taggers[process] = self._open(ModelFolder(copy))
        return self._taggers[process]

    def save(self, path: Path) -> None:
        """A model that is already there stays until the new one is whole."""
        if not self._is_at(path):
            with atomic_path(path) as draft:
                write_files(self.files(), draft)
                if (path / MANIFEST).exists():
                    shutil.rmtree(path)

    def load(self, saved: Settings, path: Path) -> None:
        """Take the saved model and settings, but for what the config now sets otherwise."""
        if self.settings["model"] in (None, saved["model"]):
            self.settings = {key: own or saved[key] for key, own in self.settings.items()}
            self._hold(path)
        self.tagger()

    def load_files(self, saved: Settings, files: Files) -> None:
        with temporary_copy(files) as copy:
            self.load(saved, copy)
