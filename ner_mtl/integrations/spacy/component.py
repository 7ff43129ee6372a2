"""The spaCy pipeline component, and the model that it carries."""

import json
import os
import shutil
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.pipeline import Pipe
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import minibatch

from ner_mtl import document
from ner_mtl._internal.files import atomic_path, write_whole
from ner_mtl.data.formats.spacy_results import KEY
from ner_mtl.errors import NerMtlError
from ner_mtl.integrations.spacy.tokens import split_tokens
from ner_mtl.runtime import results
from ner_mtl.runtime.folder import MANIFEST, ModelFolder
from ner_mtl.runtime.known_names import KnownNames, from_bytes
from ner_mtl.runtime.serialization import read_files, temporary_copy, write_files
from ner_mtl.runtime.tagger import Tagger

_SETTINGS, _MODEL, _NAMES = "settings.json", "model", "names"


class CarriedModel:
    """A model folder's files in memory, whatever becomes of the folder, and the tagger made from them."""

    def __init__(
        self, model: str | None, task: str | None, threads: int, precision: str | None, names: str | None
    ) -> None:
        self.settings: dict[str, Any] = {"model": model, "task": task, "precision": precision, "names": names}
        self._names: KnownNames | None = None
        self._threads = threads
        self._folder: ModelFolder | None = None
        self._files: dict[str, bytes] = {}
        self._taggers: dict[int, Tagger] = {}
        if model is None and names is None:
            self.tagger()
            return
        # spaCy makes a component before it loads it, so a folder that has gone or changed is no error yet.
        with suppress(NerMtlError, OSError):
            self._hold(model)

    def __getstate__(self) -> dict[str, Any]:
        self.files()
        self.names()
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

    def files(self) -> dict[str, bytes]:
        self._held()
        return self._files

    def names(self) -> KnownNames | None:
        if self.settings["names"] and not self._names:
            self._names = KnownNames(self.settings["names"])
        return self._names

    def packed_names(self) -> bytes:
        return names.to_bytes() if (names := self.names()) else b""

    def labels(self) -> tuple[str, ...]:
        """The task's, if the model is at hand yet."""
        tags = self._folder and self._folder.tasks.get(self.settings["task"] or self._folder.default_task)
        return tuple(dict.fromkeys([*(tags.labels if tags else ()), *(self._names.labels if self._names else ())]))

    def tagger(self) -> Tagger:
        # A forked process lacks its parent's threads, and would wait for them even to free the parent's tagger.
        process = os.getpid() if self._threads > 1 else 0
        if process not in self._taggers:
            original = self._held().path
            with nullcontext(original) if self._is_at(original) else temporary_copy(self._files) as path:
                task, precision = self.settings["task"], self.settings["precision"]
                self._taggers[process] = Tagger(ModelFolder(path), task, self._threads, precision, names=self.names())
        return self._taggers[process]

    def save(self, path: Path) -> None:
        """A model that is already there stays until the new one is whole."""
        if not self._is_at(path):
            with atomic_path(path) as draft:
                write_files(self.files(), draft)
                if (path / MANIFEST).exists():
                    shutil.rmtree(path)

    def load(self, saved: dict[str, Any], path: Path, names: bytes = b"") -> None:
        """Take the saved model and settings, but for what the config now sets otherwise."""
        if names and self.settings["names"] in (None, saved["names"]):
            self._names, self._taggers = from_bytes(names), {}
        if self.settings["model"] in (None, saved["model"]):
            self.settings = {key: own or saved.get(key) for key, own in self.settings.items()}
            self._hold(path)
        self.tagger()


def _add_group(doc: Doc, name: str, found: results.Doc) -> None:
    """Results name their spans by characters, which outlast changes to tokens."""
    stored = {
        "entities": [(start, end, label, score) for start, end, label, _, score in found.entities],
        "relations": [(head[:3], tail[:3], label, score) for head, tail, label, score in found.relations],
        "known": {
            str(at): one.normal for at, one in enumerate(found.entities) if one.context and one in one.context.known
        },
    }
    doc.spans[name] = SpanGroup(doc, name=name, attrs={KEY: stored})


def _exact_spans(doc: Doc, entities: list[results.Entity]) -> list[Span]:
    spans = [doc.char_span(*entity[:3], kb_id=entity.id or "") for entity in entities]
    if any(span is None for span in spans):
        split_tokens(doc, (edge for entity in entities for edge in entity[:2]))
        spans = [doc.char_span(*entity[:3], kb_id=entity.id or "") for entity in entities]
    return spans


def _add_ents(doc: Doc, spans: list[Span]) -> None:
    """Entities and blocked tokens that are already set stay, as with spaCy's `ner`. Of the rest, the longest win."""
    earlier, blocked = [], []
    if doc.has_annotation("ENT_IOB"):
        is_taken = doc.to_array("ENT_IOB") % 2 == 1  # B or I
        spans = [span for span in spans if not is_taken[span.start : span.end].any()]
        earlier = list(doc.ents)
        blocked = [doc[at : at + 1] for at in (is_taken & (doc.to_array("ENT_TYPE") == 0)).nonzero()[0].tolist()]
    by_place = {document.Span(span.start_char, span.end_char, span.label_): span for span in spans}
    doc.set_ents(earlier + [by_place[place] for place in document.flatten(by_place)], blocked=blocked)


def _tag_tokens(doc: Doc, words: list[results.Entity]) -> None:
    """A token that covers several of our words takes the label of the longest."""
    starts, ends = [word.start for word in words], [word.end for word in words]
    for token in doc:
        if own := words[bisect_right(ends, token.idx) : bisect_left(starts, token.idx + len(token))]:
            token.tag_ = label = max(own, key=lambda word: len(word.text)).label
            if label in UNIVERSAL_TAGS:
                token.pos_ = label


class Component(Pipe):
    def __init__(self, name: str, model: CarriedModel) -> None:
        self.name, self._model = name, model

    @property
    def labels(self) -> tuple[str, ...]:
        return self._model.labels()

    def _labels_words(self) -> bool:
        tagger = self._model.tagger()
        return tagger.tasks[tagger.task].kind == "words"

    def _annotate(self, doc: Doc, found: results.Doc) -> Doc:
        if self._labels_words():
            _tag_tokens(doc, found.entities)
        else:
            spans = _exact_spans(doc, found.entities)
            _add_group(doc, self.name, found)
            _add_ents(doc, spans)
        return doc

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self._model.tagger()(doc.text))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        tagger = self._model.tagger()
        for docs in minibatch(stream, batch_size):
            found = None
            # A batch that fails is tagged again a text at a time, so that the handler gets only the one at fault.
            with suppress(Exception):
                found = list(tagger.pipe(doc.text for doc in docs))
            for place, doc in enumerate(docs):
                try:
                    tagged = self._annotate(doc, found[place]) if found else self(doc)
                except Exception as error:
                    self.get_error_handler()(self.name, self, [doc], error)
                else:
                    yield tagged

    def initialize(self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None) -> None:
        self._model.tagger()

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        if self._labels_words():
            return Scorer.score_token_attr(examples, "tag") | Scorer.score_token_attr(examples, "pos")
        return get_ner_prf(examples)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._model.save(Path(path, _MODEL))
        with atomic_path(Path(path, _NAMES)) as draft:
            draft.write_bytes(self._model.packed_names())
        write_whole(Path(path, _SETTINGS), json.dumps(self._model.settings))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        saved = srsly.read_json(Path(path, _SETTINGS))
        self._model.load(saved, Path(path, _MODEL), Path(path, _NAMES).read_bytes() if saved.get("names") else b"")
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps([self._model.settings, self._model.files(), self._model.packed_names()])

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        settings, files, *names = srsly.msgpack_loads(content)
        with temporary_copy(files) as copy:
            self._model.load(settings, copy, *names)
        return self
