"""What the user gives the pipeline, each opened once and only if a stage needs it."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ner_mtl._internal.progress import progress
from ner_mtl._internal.stage_cache import contents
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.raw_text import Record, RecordReader, TextOptions
from ner_mtl.data.splitting.leaks import held_out_texts
from ner_mtl.data.tasks import load_tasks, scorable_texts, sizes_at_hand, tasks_at_hand
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.silver.options import SilverOptions
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.tagger import Tagger


def expanded(path: str) -> Path:
    """`Path.expanduser` would fail on a name such as ~old.txt."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@dataclass
class Inputs:
    options: SilverOptions
    folder: Path
    own_names: Collection[str]  # of the pipeline's files, which are passed over in a folder of texts

    @cached_property
    def text_files(self) -> list[Path]:
        paths = [expanded(path) for path in self.options.texts.paths]
        vocabulary, edited = self.options.vocabulary, self.folder.glob("vocabulary.edited-*")
        glossaries = map(Path, [*vocabulary.glossaries, *vocabulary.exclude])
        own = {path.resolve() for path in (*map(self.folder.joinpath, self.own_names), *edited, *glossaries)}
        files = [
            file
            for file in (RecordReader(paths).files if paths else ())
            if file in paths or own.isdisjoint([file.resolve(), *file.resolve().parents])
        ]
        if not files and not self.options.vocabulary.categories:
            raise NerMtlError("there is no text to label: give `texts.paths`, or Wikipedia `vocabulary.categories`")
        return files

    def records(self, summaries: Path) -> Iterator[Record]:
        """Each one's source is its path from the folder that holds all the texts."""
        if self.text_files:
            top = os.path.commonpath([file.absolute().parent for file in self.text_files])
            shortened = cache(lambda source: Path(os.path.relpath(source, top)).as_posix())
            texts = self.options.texts
            reader = RecordReader(self.text_files, TextOptions(texts.format, texts.column, texts.encoding))
            for record in reader.read_with_progress("reading"):
                yield record._replace(source=shortened(record.source))
        for record in RecordReader([summaries]).read_with_progress("reading summaries"):
            yield record._replace(source=summaries.name)

    @cached_property
    def joined(self) -> list[Corpus]:
        corpora = load_tasks(self.options.corpus.join) if self.options.corpus.join else []
        if wrong := [corpus.name for corpus in corpora if corpus.kind != "entities"]:
            raise NerMtlError(f"{wrong[0]} labels every word, and only a corpus of entities can be joined")
        return corpora

    @cached_property
    def _own_held_out(self) -> list[str]:
        spec = self.options.texts.held_out
        return held_out_texts(self.joined) + (scorable_texts(spec) if spec else [])

    @property
    def held_out_fingerprint(self) -> Any:
        """Named corpora are published, and slow to read, so their names and sizes stand for them."""
        return sizes_at_hand(), self._own_held_out

    def held_out(self) -> list[str]:
        """Dev and test texts of the corpora in the options, and of all named corpora that need no download."""
        names = progress(tasks_at_hand(), "reading held-out text")
        named = [text for name in names for text in held_out_texts(load_tasks(name))]
        return list(dict.fromkeys([*self._own_held_out, *named]))

    @cached_property
    def _model(self) -> ModelFolder | None:
        model = self.options.general.model
        if model is None or model.lower() == "none":
            return None
        return ModelFolder(None if model == "default" else expanded(model))

    @cached_property
    def tagger(self) -> Tagger | None:
        tagger = Tagger(self._model, self.options.general.task) if self._model else None
        if tagger and tagger.tasks[tagger.task].kind != "entities":
            raise NerMtlError(f"the general model's task {tagger.task} has no flat entities; choose `general.task`")
        return tagger

    @property
    def general_fingerprint(self) -> Any:
        return (self.tagger.task, contents([self._model.path])) if self.tagger and self._model else None
