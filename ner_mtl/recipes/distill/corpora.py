"""The student's corpora: each gold task, with the teachers' labels added to its training set."""

import logging
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.corpus_files import write_corpus
from ner_mtl.document import Document, Language
from ner_mtl.errors import NerMtlError
from ner_mtl.heads.registry import is_nested
from ner_mtl.recipes.distill.labels import labelled
from ner_mtl.recipes.distill.teacher import candidates
from ner_mtl.runtime.folder import ModelFolder

log = logging.getLogger(__name__)


def _teaches(teacher: ModelFolder, corpus: Corpus) -> bool:
    """Teachers' labels are flat and have no relations, so they would teach other heads that there are none."""
    tags = teacher.tasks.get(corpus.name)
    if not tags or is_nested(tags.head) or is_nested(corpus.heads.entities):
        return False
    return tags.kind == corpus.kind and not corpus.heads.relations


def check_teachers(teachers: Sequence[ModelFolder], gold: Sequence[Corpus]) -> None:
    for teacher in teachers:
        if not any(_teaches(teacher, corpus) for corpus in gold):
            raise NerMtlError(
                f"the teacher {teacher.path} has the tasks {', '.join(teacher.tasks)}, and shares no flat task "
                "with the student; give --tasks NAME or NAME=PATH"
            )
        for corpus in gold:
            own = {span.label for document in corpus.documents for span in document.spans}
            if _teaches(teacher, corpus) and (others := set(teacher.tasks[corpus.name].labels) - own):
                raise NerMtlError(
                    f"the teacher's task {corpus.name} has labels that its corpus lacks: {', '.join(sorted(others))}. "
                    "Give the corpus another name, to train on it beside the teacher's task."
                )


def write_student_corpora(
    gold: Sequence[Corpus],
    teachers: Sequence[ModelFolder],
    passages: Sequence[str],
    language: Language,
    gold_repeats: int,
    folder: Path,
) -> None:
    """A folder for each task. Dev and test stay gold."""
    taught: dict[str, list[Document]] = {corpus.name: [] for corpus in gold}
    teaching = [[_teaches(teacher, corpus) for teacher in teachers] for corpus in gold]
    opinions = zip(passages, *(candidates(teacher, passages) for teacher in teachers), strict=True)
    bar = progress(opinions, "labels", len(passages), "passage")
    for number, (text, *by_teacher) in enumerate(bar, 1):
        for corpus, teaches in zip(gold, teaching, strict=True):
            own = [said[corpus.name] for said in compress(by_teacher, teaches)]
            if own and (document := labelled(f"teacher-{number}", text, own, corpus.kind, language)):
                taught[corpus.name].append(document)
    with atomic_path(folder) as draft:
        for corpus in gold:
            added = taught[corpus.name]
            log.info("%s: %d gold documents, %d model-labelled passages", corpus.name, len(corpus.train), len(added))
            train = [*corpus.train] * (gold_repeats if added else 1) + added
            write_corpus({"train": train, "dev": corpus.dev, "test": corpus.test}, draft / corpus.name, "jsonl")
