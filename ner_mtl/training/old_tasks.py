"""Finding the corpora of an `--init` model's tasks, to show what further training does to them."""

import logging
from collections.abc import Mapping, Sequence

from ner_mtl.corpora.corpus import Corpus
from ner_mtl.corpora.tasks import load_tasks
from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)


def load_old_tasks(tasks: Sequence[str], sources: Mapping[str, str]) -> list[Corpus]:
    corpora = []
    for task in tasks:
        try:
            corpora += load_tasks(sources.get(task, task))
        except NerMtlError as error:
            log.info("%s is kept, but not scored or checked for leaks: pass --old_tasks %s=PATH. %s", task, task, error)
    return corpora
