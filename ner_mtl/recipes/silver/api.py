"""Silver annotation, and its first stage alone, each as one call."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ner_mtl._internal.locks import owning
from ner_mtl._internal.options import as_list, load_options
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.glossary import given_entries
from ner_mtl.recipes.inputs import Texts, text_files
from ner_mtl.recipes.silver.estimate import Estimate
from ner_mtl.recipes.silver.options import STAGES, SilverOptions
from ner_mtl.recipes.silver.pipeline import CORPUS, ESTIMATE, REVIEW, Pipeline
from ner_mtl.recipes.silver.rows import read_rows
from ner_mtl.recipes.silver.vocabulary.build import write_vocabulary, write_vocabulary_stage
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions


@dataclass(frozen=True)
class Silver:
    """A finished silver run. As a string, it is its estimate and what to do next.

    Attributes:
        folder: Holds the files of all stages.
        ran: The stages that were not up to date.
    """

    folder: Path
    ran: Sequence[str]

    @property
    def corpus(self) -> Path:
        """The labelled corpus, as a task for `fit`."""
        return self.folder / CORPUS

    @property
    def estimate(self) -> Estimate:
        """What the vocabulary's own entries say of the labels."""
        return next(read_rows(self.folder / ESTIMATE, Estimate))

    def __str__(self) -> str:
        if not (self.folder / REVIEW).exists():
            return repr(self)
        lines = [str(self.estimate), f"To check the labels, open {self.folder / REVIEW}"]
        if all(file.stat().st_size for file in self.corpus.glob("*.jsonl")):
            lines.append(f"To train on them: python -m ner_mtl.train --tasks {shlex.quote(f'silver={self.corpus}')}")
            lines.append("Its dev and test scores will show only agreement with these labels, not accuracy.")
        return "\n".join(lines)


def silver(
    texts: Texts | None = None,
    glossary: str | PathLike[str] | Sequence[str | PathLike[str]] | Mapping[str, str | None] | None = None,
    *,
    output: str | PathLike[str] | None = None,
    options: Mapping[str, Any] | None = None,
    config: str | PathLike[str] | None = None,
    stage: str | None = None,
    force: bool = False,
) -> Silver:
    """Label raw text from a vocabulary, as a corpus to train on. Called again, it redoes only what has changed.

    Args:
        texts: A file or folder, or a list of `Path`s, of texts or of documents.
        glossary: Glossary files, or a mapping from names to their labels.
        output: The folder for all stages' files. By default, runs/silver.
        options: Options of `ner-mtl silver`, with dotted or nested keys, such as `{"general.model": "none"}`.
        config: A YAML file of options. `options` override it, and the other arguments override both.
        stage: Run only this stage, and any unfinished one that it needs.
        force: Run the stage, or all, even if up to date.
    """
    if stage not in (None, *STAGES):
        raise NerMtlError(f"unknown stage {stage!r}; choose from {', '.join(STAGES)}")
    sources = [config, options, {"output": output} if output else None]
    with owning(folder := Path(load_options(SilverOptions, *sources).output).expanduser()):
        if texts is not None:
            sources.append({"texts.paths": text_files(texts, folder)})
        if isinstance(glossary, Mapping):
            entries = given_entries(glossary)
            write_vocabulary(glossary := folder / ".inputs" / "glossary.csv", entries)
        if glossary is not None:
            sources.append({"vocabulary.glossaries": as_list(glossary)})
        return Silver(folder, Pipeline(load_options(SilverOptions, *sources)).run([stage] if stage else STAGES, force))


def build_vocabulary(options: VocabularyOptions, folder: str | PathLike[str]) -> list[Entry]:
    """Gather a vocabulary from glossaries and Wikipedia into a folder, going on from what was fetched there before."""
    options = load_options(VocabularyOptions, vars(options))
    with owning(Path(folder)):
        return write_vocabulary_stage(options, Path(folder))
