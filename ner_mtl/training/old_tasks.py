"""Finding the corpora of an `--init` model's tasks, to show what further training does to them."""

import logging
from collections.abc import Sequence
from pathlib import Path

import yaml

from ner_mtl.corpora.corpus import Corpus
from ner_mtl.corpora.tasks import load_tasks, parse_tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.training.folder import RunFolder

log = logging.getLogger(__name__)


def _sources_beside(model: Path) -> dict[str, Path | None]:
    """What the run that made this model, and the runs before it, trained on."""
    sources: dict[str, Path | None] = {}
    seen = set()
    while (run := RunFolder(model.resolve().parent)).model == model.resolve() and run.metrics.is_file():
        if run in seen or not run.config.is_file():
            break
        seen.add(run)
        config = yaml.safe_load(run.config.read_text(encoding="utf-8"))
        sources = parse_tasks(config["tasks"]) | sources
        model = Path(config["init"] or model)
    return sources


def load_old_tasks(model: Path, tasks: Sequence[str], given: str | None) -> list[Corpus]:
    corpora = load_tasks(given) if given else []
    if strangers := [corpus.name for corpus in corpora if corpus.name not in tasks]:
        raise NerMtlError(f"--old_tasks names {', '.join(strangers)}; the model's other tasks are {', '.join(tasks)}")
    sources = _sources_beside(model)
    for task in tasks:
        if task not in [corpus.name for corpus in corpora]:
            try:
                corpora += load_tasks(f"{task}={sources[task]}" if sources.get(task) else task)
            except NerMtlError as error:
                log.info("%s is kept but not scored; pass --old_tasks %s=PATH to score it. (%s)", task, task, error)
    return corpora
