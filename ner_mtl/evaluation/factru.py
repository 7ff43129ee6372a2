"""Answers for the scorer of FactRuEval-2016's first track."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from ner_mtl._internal.files import atomic_path
from ner_mtl.data.validation import checked_documents
from ner_mtl.document import Document
from ner_mtl.errors import InputError, NerMtlError

# With the last two, a Persons-1000 head can answer too.
_TYPES = {"PER": "per", "ORG": "org", "LOC": "loc", "GEOPOLIT": "loc", "MEDIA": "org"}


def write_factru_answers(predictions: Iterable[Document], folder: str | PathLike[str]) -> None:
    """Write an ID.task1 for every document, even an empty one: the organisers' scorer skips one that has no file.

    Args:
        predictions: Documents with the corpus's ids, such as `Evaluation.predictions`.
        folder: A new folder.
    """
    documents = checked_documents(predictions, "predictions")
    if unknown := {span.label for document in documents for span in document.spans} - _TYPES.keys():
        raise NerMtlError(f"FactRuEval has no type for {', '.join(sorted(unknown))}")
    if len(by_name := {Path(document.id).name: document for document in documents}) < len(documents):
        raise NerMtlError("the answers are named for their documents, and two documents have the same id")
    if Path(folder).exists():
        raise InputError(folder, "already exists")
    with atomic_path(Path(folder)) as draft:
        draft.mkdir()
        for name, document in by_name.items():
            lines = (f"{_TYPES[span.label]} {span.start} {span.end - span.start}\n" for span in document.spans)
            (draft / f"{name}.task1").write_text("".join(lines), encoding="utf-8")
