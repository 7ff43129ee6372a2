"""The formats that `ner-mtl tag` writes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ner_mtl._internal.registry import Registry
from ner_mtl.data.io.streams import content_suffix
from ner_mtl.data.raw_text import Record
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError

if TYPE_CHECKING:
    from ner_mtl.output.job import Job
    from ner_mtl.runtime.results import Doc

Feature = Literal["tasks", "normal", "overlaps", "relations", "colours"]


@dataclass(frozen=True)
class OutputFormat:
    """A way to write tagged texts. For several workers, its functions must be importable by name.

    Args:
        name: What `--to` calls it.
        render: Gives the strings to write for one text, from the tagged `Doc`, the input's record (its `fields`,
            `source` and `line`) and the job (its `tagger`, and `normal` if normal forms are asked for).
        suffixes: The endings of an output's name, such as ".tsv", that choose it.
        opening: Gives what comes before the first text, from the job.
        closing: What comes after the last text.
        escape: Is applied to what `render` gives, many texts at a time.
        write_folder: In place of `render`: writes the documents into a new folder.
        holds: What it can show: several "tasks", "normal" forms, the "overlaps" of a threshold's candidates,
            "relations" with nested entities, and terminal "colours". An option that needs more is refused.
    """

    name: str
    render: "Callable[[Doc, Record, Job], Iterable[str]] | None" = None
    suffixes: Sequence[str] = ()
    opening: "Callable[[Job], str] | None" = None
    closing: str = ""
    escape: Callable[[str], str] = str
    write_folder: Callable[[Iterable[Document], Path], None] | None = None
    holds: Collection[Feature] = ("overlaps", "relations")

    def __post_init__(self) -> None:
        if (self.render is None) == (self.write_folder is None):
            raise NerMtlError(f"the output format {self.name} needs either render or write_folder")


BUILT_IN = {
    "jsonl": "ner_mtl.output.jsonl:JSONL",
    "text": "ner_mtl.output.terminal:TEXT",
    "conll": "ner_mtl.output.conll:CONLL",
    "html": "ner_mtl.output.page:HTML",
    "brat": "ner_mtl.output.brat:BRAT",
}
OUTPUTS: Registry[OutputFormat] = Registry("output format", "ner_mtl.outputs", BUILT_IN)


def register_output(format: OutputFormat) -> None:
    """Add an output format to `tag_files` and `ner-mtl tag --to`.

    Args:
        format: The format. An installed package can name it in the entry-point group `ner_mtl.outputs` instead.
    """
    OUTPUTS.register(format.name, format)


def format_by_suffix(output: Path) -> OutputFormat:
    for name in chain(BUILT_IN, OUTPUTS):  # ours first, as the search for others is slow
        if content_suffix(output) in OUTPUTS[name].suffixes:
            return OUTPUTS[name]
    raise NerMtlError(f"say what to write in {output}: --to {' | '.join(OUTPUTS)}")
