"""From texts to entities."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, repeat
from numbers import Real
from operator import index
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

import ner_mtl
from ner_mtl._internal.cancellation import cancellable
from ner_mtl._internal.registry import resolved
from ner_mtl._internal.streaming import groups, map_in_workers
from ner_mtl.document import Span
from ner_mtl.encoders.registry import ENCODERS
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.gazetteer.entries import Names
from ner_mtl.heads.registry import HEADS
from ner_mtl.heads.relations.runtime import RelationRuntime
from ner_mtl.heads.runtime import Encoded
from ner_mtl.heads.spans import Mentions, Spans
from ner_mtl.runtime.chunks import Piece, Tokenized, pieces, text_of
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.forks import this_thread
from ner_mtl.runtime.group import Group
from ner_mtl.runtime.results import Doc, Relation, Row
from ner_mtl.tags import TagSet
from ner_mtl.text.tokens import Tokens

Text = str | Tokenized
Tasks = str | Sequence[str] | None

# Up to 1 / threshold candidates can cover each token.
MIN_THRESHOLD = 0.001
_CHARACTERS_WITH_STATES = 60_000  # a token's state is a hundred times the size of its CRF scores
_SELECTIONS_KEPT = 64
_NO_BREAKS, _NO_STATES = np.empty(0, np.intp), np.empty((0, 0), np.float32)


class _Selection(NamedTuple):
    """Tasks that are tagged together."""

    names: tuple[str, ...]
    with_relations: tuple[str, ...]
    labels_words: bool
    reads_states: bool
    # The tasks' weights side by side; then, to get the states themselves, an identity matrix.
    weights: np.ndarray


class Tagger:
    """Tags texts with one model. Threads may share it, and it can be sent to a process. `ner_mtl.load` makes one."""

    def __init__(
        self,
        folder: ModelFolder,
        task: Tasks = None,
        threads: int = 1,
        precision: str | None = None,
        encoder: Any = None,
        names: ner_mtl.KnownNames | None = None,
    ) -> None:
        """`encoder` stands in for the folder's own, in this process."""
        if threads < 1:
            raise NerMtlError(f"threads must be 1 or more, not {threads}")
        self.names = names
        self.tasks, self.language, self.path = folder.tasks, folder.language, folder.path.resolve()
        with folder.reading():
            precisions = folder.encoder["precisions"]
            self.precision: str = precision or precisions[0]
            if self.precision not in precisions:
                raise NerMtlError(f"this model runs in {' or '.join(precisions)}, not in {precision}")
            self._context = index(folder.encoder["config"].get("context", 0))
            self._encoder = encoder or resolved(ENCODERS[folder.encoder["kind"]].runtime)(
                folder, self.precision, threads
            )
            tasks = self.tasks.items()
            self._heads = {name: resolved(HEADS[tags.head].runtime)(folder, name, threads) for name, tags in tasks}
            self._relations = {name: RelationRuntime(folder, name, threads) for name, tags in tasks if tags.relations}
            self.group_characters = self._encoder.group_characters
            if self._reads_states(self.tasks):
                self.group_characters = min(self.group_characters, _CHARACTERS_WITH_STATES)
            self._selections: dict[tuple[str, ...], _Selection] = {}
            self.default_task = folder.default_task
            self._default = self._selected(folder.default_task if task is None else task, None)
            self("Проба.", list(self.tasks))  # files that do not fit together fail here, as the folder's fault
        if names and self.tasks[self.task].kind == "words":
            raise NerMtlError(f"known names are entities, and the task {self.task} labels every word")
        self._recipe = folder.path.resolve(), folder.fingerprint, self._default.names, threads, self.precision

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (*self._recipe, self.names)

    @property
    def task(self) -> str:
        """The task whose results are `doc.entities`, unless a call names another."""
        return self._default.names[0]

    def tag_set(self, task: str) -> TagSet:
        tags, known = self.tasks[task], self.names.labels if self.names else ()
        return tags if tags.kind == "words" else replace(tags, labels=tuple(dict.fromkeys([*tags.labels, *known])))

    def __call__(self, text: Text, task: Tasks = None, threshold: float | None = None) -> Doc:
        """Tag one text. See `pipe`."""
        tasks = self._selected(task, threshold)
        doc = self._new_doc(text, tasks)
        for piece in pieces(text, self._context, self.language):
            with this_thread.running:
                self._tag(Group([(doc, piece)]), tasks, threshold)
        return doc

    def relate(self, text: Text, entities: Iterable[Sequence[Any]], task: str | None = None) -> list[Relation]:
        """The relations among entities that the caller knows, each given as (start, end, label).

        Each label must be one of the task's.
        """
        tasks = self._selected(name := task or self.task, None)
        doc, tags = self._new_doc(text, tasks), self.tasks[name]
        if not tags.relations:
            raise NerMtlError(f"the task {name} has no relation head; train it as {name}:{tags.head}+relations")
        given = sorted({Span(*entity[:3]) for entity in entities})
        if not all(0 <= start < end <= len(doc.text) for start, end, *_ in given):
            raise NerMtlError("each entity must start before it ends, and lie within the text")
        if strangers := {span.label for span in given}.difference(tags.labels):
            raise NerMtlError(f"the task {name} has no label {min(strangers)}. It has: {', '.join(tags.labels)}")
        for piece in pieces(text, self._context, self.language):
            group = Group([(doc, piece)])
            known, mentions = group.given_entities(given, tags.labels)
            if len(known) > 1:
                with this_thread.running:
                    links = self._relations[name].links(mentions, self._encode(group, tasks), group.sentence_ends())
                group.add_relations(name, tags.relations.labels, links, mentions.firsts, known)
        return doc.relations

    def pipe(
        self, texts: Iterable[Text], task: Tasks = None, threshold: float | None = None, workers: int = 1
    ) -> Iterator[Doc]:
        """Tag texts lazily and in order. A text's result does not depend on the others.

        Args:
            task: A task, or several, which share one pass of the encoder.
            threshold: In place of the best tagging, list every span at least this probable. These may overlap.
            workers: Processes to tag in. With more than one, a script needs `if __name__ == "__main__":`.
        """
        if isinstance(texts, Text):
            raise TypeError("pipe takes many texts; for one, call the tagger itself")
        if workers < 1:
            raise NerMtlError(f"workers must be 1 or more, not {workers}")
        tasks = self._selected(task, threshold)
        if workers == 1:
            return self._pipe(texts, tasks, threshold)
        work = partial(self._tag_all, tasks=tasks.names, threshold=threshold)
        shares = groups(texts, lambda text: len(text_of(text)), self.group_characters)
        return chain.from_iterable(map_in_workers(work, shares, workers))

    def _reads_states(self, tasks: Iterable[str]) -> bool:
        return any(self._heads[name].weights is None or name in self._relations for name in tasks)

    def _selected(self, task: Tasks, threshold: float | None) -> _Selection:
        if threshold is not None and not (isinstance(threshold, Real) and MIN_THRESHOLD <= float(threshold) <= 1):
            raise NerMtlError(f"the threshold must be from {MIN_THRESHOLD} to 1, not {threshold!r}")
        if task is None:
            return self._default
        names = (task,) if isinstance(task, str) else tuple(dict.fromkeys(task))
        if (selection := self._selections.get(names)) is None:
            for name in names or ("",):
                if name not in self.tasks:
                    raise NerMtlError(f"this model has no task {name!r}. It has: {', '.join(self.tasks)}")
            weights = [own for name in names if (own := self._heads[name].weights) is not None]
            if reads_states := self._reads_states(names):
                weights.append(np.eye(self._encoder.size, dtype=np.float32))
            with_relations = tuple(name for name in names if self.tasks[name].relations)
            joined = np.ascontiguousarray(np.concatenate(weights, 1))
            if len(self._selections) >= _SELECTIONS_KEPT:
                self._selections.clear()
            labels_words = any(self.tasks[name].kind == "words" for name in names)
            selection = self._selections[names] = _Selection(names, with_relations, labels_words, reads_states, joined)
        return selection

    def _tag_all(self, texts: list[Text], tasks: tuple[str, ...], threshold: float | None) -> list[Doc]:
        return list(self.pipe(texts, tasks, threshold))

    def _pipe(self, texts: Iterable[Text], tasks: _Selection, threshold: float | None) -> Iterator[Doc]:
        def all_pieces() -> Iterator[tuple[Doc, Piece]]:
            for text in texts:
                doc = self._new_doc(text, tasks)
                for piece in pieces(text, self._context, self.language):
                    yield doc, piece

        for group in cancellable(groups(all_pieces(), lambda item: item[1].characters, self.group_characters)):
            with this_thread.running:
                self._tag(Group(group), tasks, threshold)
            yield from [doc for doc, piece in group if piece.is_last]

    def _new_doc(self, text: Text, tasks: _Selection) -> Doc:
        doc = Doc(text_of(text), {name: [] for name in tasks.names}, {name: [] for name in tasks.with_relations})
        if tasks.labels_words or not isinstance(text, str):
            doc.token_bounds = [], [], []
        return doc

    def _encode(self, group: Group, tasks: _Selection) -> Encoded:
        breaks = group.firm_breaks() if self._context else _NO_BREAKS
        if not tasks.reads_states:
            scores = self._encoder.scores(group.words, group.lengths, tasks.weights)
            return Encoded(group.lengths, breaks, scores, _NO_STATES, _NO_STATES)
        both = self._encoder.summarized(group.words, group.lengths, tasks.weights)
        states, summaries = (np.ascontiguousarray(part[:, -self._encoder.size :]) for part in both)
        return Encoded(group.lengths, breaks, both[0], states, summaries)

    def _tag(self, group: Group, tasks: _Selection, threshold: float | None) -> None:
        """Add the pieces' entities and relations to their documents."""
        if not group.words:
            return
        group.add_token_bounds()
        encoded, column = self._encode(group, tasks), 0
        for name in tasks.names:
            head = self._heads[name]
            width = 0 if head.weights is None else head.weights.shape[1]
            own = Encoded(*encoded[:2], encoded.scores[:, column : (column := column + width)], *encoded[3:])
            spans = head.spans(own, threshold)
            rows, tags = _rows(spans, self.tasks[name].labels), self.tasks[name]
            if self.names and name == tasks.names[0] and tags.kind != "words":
                tokens = Tokens(group.words, [], [], group.sentence_ends().tolist())
                rows = self.names.applied(rows, tokens, may_nest=HEADS[tags.head].is_nested)
            if not (relations := self._relations.get(name)):
                group.add_entities(name, rows)
                continue
            rows = list(rows)
            # A known name takes over the relations of the model's span in its place.
            listed = {
                row[:2] if row[4] else row[:3]: entity
                for row, entity in zip(rows, group.add_entities(name, rows), strict=True)
            }
            if threshold is not None:  # rival candidates would confuse the relation head, so it sees the best tagging
                spans = head.spans(own, None)
            entities = [listed.get(row[:3]) or listed.get(row[:2]) for row in _rows(spans, tags.labels)]
            links = relations.links(Mentions(*spans[:3]), encoded, group.sentence_ends())
            group.add_relations(name, relations.labels, links, spans[0], entities)


def _rows(spans: Spans, labels: Sequence[str]) -> Iterable[Row]:
    firsts, ends, numbers, scores = map(np.ndarray.tolist, spans)
    return zip(firsts, ends, map(labels.__getitem__, numbers), scores, repeat(()), strict=False)


def load(
    path: str | os.PathLike[str] | None = None,
    task: str | Sequence[str] | None = None,
    threads: int = 1,
    precision: Literal["int8", "fp32"] | None = None,
    names: Names | ner_mtl.KnownNames | None = None,
) -> Tagger:
    """Open a model for tagging.

    Args:
        path: The `model` folder that training wrote. By default, the Russian model in this package.
        task: The task whose results are `doc.entities`, or several, of which that is the first.
        threads: Threads that run the network.
        precision: "fp32" gives exactly the trained network's tags. The default is "int8", where the model has it.
        names: Your own names, which win over the model's: `KnownNames`, or what that takes.
    """
    if names is not None:
        names = names if isinstance(names, ner_mtl.KnownNames) else ner_mtl.KnownNames(names)
    return Tagger(ModelFolder(path), task, threads, precision, names=names)


def as_tagger(given: Tagger | str | os.PathLike[str] | None) -> Tagger:
    return given if isinstance(given, Tagger) else load(given)


@lru_cache(maxsize=1)
def _reopen(
    path: Path, fingerprint: int, tasks: tuple[str, ...], threads: int, precision: str, names: ner_mtl.KnownNames | None
) -> Tagger:
    """A worker is sent the tagger with each group of texts, and loads it once."""
    folder = ModelFolder(path)
    if folder.fingerprint != fingerprint:
        raise InputError(path, "the model has changed since the tagger was made")
    return Tagger(folder, tasks, threads, precision, names=names)
