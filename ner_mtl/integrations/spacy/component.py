"""The spaCy pipeline component. `factory` makes it."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.pipeline import Pipe
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch

from ner_mtl import document
from ner_mtl._internal.files import write_whole
from ner_mtl.integrations.spacy.model import CarriedModel
from ner_mtl.integrations.spacy.results import add_group
from ner_mtl.integrations.spacy.tokens import split_tokens
from ner_mtl.runtime import results

_SETTINGS, _MODEL = "settings.json", "model"


def _exact_spans(doc: Doc, entities: list[results.Entity]) -> list[Span]:
    spans = [doc.char_span(*entity[:3]) for entity in entities]
    if any(span is None for span in spans):
        split_tokens(doc, (edge for entity in entities for edge in entity[:2]))
        spans = [doc.char_span(*entity[:3]) for entity in entities]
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
        tags = self._model.tags()
        return tags.labels if tags else ()

    def _labels_words(self) -> bool:
        tagger = self._model.tagger()
        return tagger.tasks[tagger.task].kind == "words"

    def _annotate(self, doc: Doc, found: results.Doc) -> Doc:
        if self._labels_words():
            _tag_tokens(doc, found.entities)
        else:
            spans = _exact_spans(doc, found.entities)
            add_group(doc, self.name, found)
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
        write_whole(Path(path, _SETTINGS), json.dumps(self._model.settings))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._model.load(srsly.read_json(Path(path, _SETTINGS)), Path(path, _MODEL))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps([self._model.settings, self._model.files()])

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._model.load_files(*srsly.msgpack_loads(content))
        return self
