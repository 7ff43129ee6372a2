"""From texts to entities."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.encoders import ENCODERS
from ner_mtl.runtime.folder import WEIGHTS, ModelFolder
from ner_mtl.runtime.heads import Head
from ner_mtl.runtime.pieces import Piece, Tokenized, pieces
from ner_mtl.runtime.results import Doc, Entity

# How far `pipe` reads ahead, so as to put passages of like length together.
_GROUP_CHARACTERS, _GROUP_TEXTS = 200_000, 2048
# Below this the candidates of a long sentence could number thousands for each token.
MIN_THRESHOLD = 0.001


class Tagger:
    """Tags texts with one model. Threads may share it. `ner_mtl.load` makes one."""

    def __init__(
        self,
        folder: ModelFolder,
        task: str | Sequence[str] | None = None,
        threads: int = 1,
        precision: str | None = None,
    ) -> None:
        if threads < 1:
            raise NerMtlError(f"threads must be 1 or more, not {threads}")
        self.tasks = folder.tasks
        with folder.reading():
            precisions = folder.encoder["precisions"]
            self.precision: str = precision or precisions[0]
            if self.precision not in precisions:
                raise NerMtlError(f"this model runs in {' or '.join(precisions)}, not in {precision}")
            self._context: int = folder.encoder["config"]["context"]
            self._encoder = ENCODERS[folder.encoder["kind"]](folder, self.precision, threads)
            self._heads = {
                name: Head.of(tags, folder.arrays(WEIGHTS, f"head_list.{number}."))
                for number, (name, tags) in enumerate(self.tasks.items())
            }
            self._joined_weights: dict[tuple[str, ...], np.ndarray] = {}
            self._default_tasks = self._checked(folder.default_task if task is None else task)
            self("Проба.")  # files that do not fit together fail here, as the folder's fault

    @property
    def task(self) -> str:
        """The task whose results are `doc.entities`, unless a call names another."""
        return self._default_tasks[0]

    def __call__(
        self, text: str | Tokenized, task: str | Sequence[str] | None = None, threshold: float | None = None
    ) -> Doc:
        """Tag one text. See `pipe`."""
        (doc,) = self.pipe((text,), task, threshold)
        return doc

    def pipe(
        self, texts: Iterable[str | Tokenized], task: str | Sequence[str] | None = None, threshold: float | None = None
    ) -> Iterator[Doc]:
        """Tag texts lazily and in order. A text's result does not depend on the others.

        Args:
            task: A task, or several, which share one pass of the encoder.
            threshold: In place of the best tagging, list every span at least this probable. These may overlap.
        """
        if isinstance(texts, str | Tokenized):
            raise TypeError("pipe takes many texts; for one, call the tagger itself")
        if threshold is not None and not MIN_THRESHOLD <= threshold <= 1:
            raise NerMtlError(f"the threshold must be from {MIN_THRESHOLD} to 1, not {threshold}")
        return self._pipe(texts, self._default_tasks if task is None else self._checked(task), threshold)

    def _checked(self, task: str | Sequence[str]) -> tuple[str, ...]:
        names = (task,) if isinstance(task, str) else tuple(dict.fromkeys(task))
        if names not in self._joined_weights:
            for name in names or ("",):
                if name not in self.tasks:
                    raise NerMtlError(f"this model has no task {name!r}. It has: {', '.join(self.tasks)}")
            joined = np.concatenate([self._heads[name].weights for name in names], 1)
            self._joined_weights[names] = np.ascontiguousarray(joined)
        return names

    def _pipe(self, texts: Iterable[str | Tokenized], tasks: tuple[str, ...], threshold: float | None) -> Iterator[Doc]:
        group: list[tuple[Doc, Piece]] = []
        characters = 0
        for text in texts:
            doc = Doc(text.text if isinstance(text, Tokenized) else text, {name: [] for name in tasks})
            for piece in pieces(text, self._context):
                group.append((doc, piece))
                characters += len(doc.text) - piece.offset if piece.is_last else piece.tokens.ends[-1]
                if characters >= _GROUP_CHARACTERS or len(group) >= _GROUP_TEXTS:
                    yield from self._tag(group, tasks, threshold)
                    group, characters = [], 0
        yield from self._tag(group, tasks, threshold)

    def _tag(self, group: list[tuple[Doc, Piece]], tasks: tuple[str, ...], threshold: float | None) -> list[Doc]:
        """Add the pieces' entities to their documents, and return the documents that are now whole."""
        words: list[str] = []
        sizes: list[int] = []
        bounds = [0]
        for _, (_, tokens, ends, is_last) in group:
            words += tokens.words if is_last else tokens.words[: ends[-1]]
            sizes += [end - first for first, end in pairwise([0, *ends])]
            bounds.append(len(words))
        if words:
            lengths = np.array(sizes, np.int32)
            scores = self._encoder.scores(words, lengths, self._joined_weights[tasks])
            for name in tasks:
                head = self._heads[name]
                spans = head.spans(scores[:, : len(head.tags)], lengths, threshold)
                scores = scores[:, len(head.tags) :]
                number, labels = -1, head.tags.labels
                for first, end, label, score in zip(*(column.tolist() for column in spans), strict=True):
                    while first >= bounds[number + 1]:
                        number += 1
                        doc, (offset, tokens, _, _) = group[number]
                    start = offset + tokens.starts[first - bounds[number]]
                    stop = offset + tokens.ends[end - 1 - bounds[number]]
                    doc.layers[name].append(Entity(start, stop, labels[label], doc.text[start:stop], score))
        return [doc for doc, piece in group if piece.is_last]
