"""Answers for the scorer of FactRuEval-2016's first track."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ner_mtl._internal.files import atomic_path
from ner_mtl.document import Span
from ner_mtl.errors import NerMtlError

# With the last two, a Persons-1000 head can answer too.
_TYPES = {"PER": "per", "ORG": "org", "LOC": "loc", "GEOPOLIT": "loc", "MEDIA": "org"}


def write_answers(predictions: Mapping[str, Sequence[Span]], folder: Path) -> None:
    """A NAME.task1 for every document, even an empty one: the scorer skips a document that has no file."""
    if unknown := {span.label for spans in predictions.values() for span in spans} - _TYPES.keys():
        raise NerMtlError(f"FactRuEval has no type for {', '.join(sorted(unknown))}")
    with atomic_path(folder) as draft:
        draft.mkdir()
        for name, spans in predictions.items():
            lines = (f"{_TYPES[span.label]} {span.start} {span.end - span.start}\n" for span in spans)
            (draft / f"{Path(name).name}.task1").write_text("".join(lines), encoding="utf-8")
