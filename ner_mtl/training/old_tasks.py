"""The tasks of an `--init` model: their corpora show what further training does to them, and what it has seen."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ner_mtl.data.catalog.named import CORPORA
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.splitting.leaks import Leak, drop_leaks, drop_seen
from ner_mtl.data.tasks import load_tasks, task_sources, tasks_at_hand
from ner_mtl.errors import NerMtlError
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.folder import MANIFEST, ModelFolder
from ner_mtl.training.options import RunOptions

log = logging.getLogger(__name__)


def starts_from_shipped(options: RunOptions) -> bool:
    return options.init == "shipped" and not Path(options.init, MANIFEST).exists()


def initial_model(options: RunOptions) -> ModelFolder:
    """The manifest of the `--init` model."""
    return ModelFolder(None if starts_from_shipped(options) else options.init, manifest_only=True)


def _shipped_corpora(loaded: Sequence[str]) -> list[Corpus]:
    """The shipped model's other corpora. Starting from it needs no network, so none is downloaded."""
    others = [name for name in ModelFolder(None, manifest_only=True).tasks if name not in loaded]
    local = tasks_at_hand()
    at_hand = [name for name in others if name in local]
    if missing := [name for name in others if name not in at_hand]:
        log.info("The shipped model has seen %s. They are not here, so no overlap is looked for.", ", ".join(missing))
    return load_tasks(",".join(at_hand)) if at_hand else []


class OldTasks:
    """Without `--init`, there are none."""

    def __init__(self, names: Sequence[str], options: RunOptions, corpora: Sequence[Corpus]) -> None:
        """`corpora` are those of `--tasks`."""
        self.names, self._corpora = names, corpora
        given = (
            task_sources(RunFolder.as_trained(Path(options.init or ""), options.old_tasks)) if options.old_tasks else {}
        )
        if strangers := given.keys() - names:
            raise NerMtlError(f"--old_tasks names {', '.join(strangers)}, which the --init model does not have")
        old = (RunFolder.sources_of(Path(options.init)) if options.init else {}) | given
        new = {} if options.corrections else task_sources(options.tasks)
        # The `--tasks` entry of each task, old and new.
        self.sources = old | new
        loaded = {corpus.name: corpus for corpus in corpora}
        self._old: list[Corpus] = []
        away = set(CORPORA).difference(tasks_at_hand()) if starts_from_shipped(options) else set()
        for name in names:
            try:
                if (source := old.get(name, name)) != new.get(name) and source in away:
                    raise NerMtlError("It is not downloaded for this.")
                self._old += [loaded[name]] if source == new.get(name) else load_tasks(source)
            except NerMtlError as error:
                message = "%s is kept, but not scored or checked for leaks: pass --old_tasks %s=PATH. %s"
                log.info(message, name, name, error)
        # Those that this run does not train on.
        self.idle = [corpus for corpus in self._old if corpus.name not in loaded]
        if starts_from_shipped(options):
            self._old += _shipped_corpora(names)

    def without_leaks(self) -> tuple[list[Corpus], list[Leak]]:
        """The run's corpora, scoring nothing that the model trained on, and training on nothing that is scored."""
        seen = [document for corpus in self._old for document in corpus.train]
        corpora = [drop_seen(corpus, seen) if seen and corpus not in self._old else corpus for corpus in self._corpora]
        return drop_leaks(corpora, [document for corpus in self.idle for document in (*corpus.dev, *corpus.test)])
