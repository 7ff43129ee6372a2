"""What tagging gives."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from ner_mtl import document
from ner_mtl.errors import NerMtlError
from ner_mtl.gazetteer.entries import name_key

Fields = tuple[int, int, str, str, float]
# Where each token starts and ends, and how many tokens there are up to each sentence's end.
TokenBounds = tuple[list[int], list[int], list[int]]


class Known(NamedTuple):
    """An entry of the user's known names."""

    name: str
    id: str | None


# A span as its first token, its end, its label and score, and the known names that fit it.
Row = tuple[int, int, str, float, tuple[Known, ...]]


class _EntityFields(NamedTuple):
    start: int
    end: int
    label: str
    text: str
    score: float


class Entity(_EntityFields):
    """`text` is `doc.text[start:end]`. `score` is the probability of exactly this span with this label."""

    context: "Context | None" = None

    @property
    def id(self) -> str | None:
        """That of the known name. None if it has none, or if several entries fit equally well."""
        ids = {known.id for known in self.context.fitting(self)} if self.context else ()
        return next(iter(ids)) if len(ids) == 1 else None

    @property
    def normal(self) -> str:
        """The nominative, or the known name as it is listed. The first call works it out for the whole document."""
        if self.context:
            return self.context.normal(self)
        alone = Context(self.text)
        return alone.entity((0, len(self.text), self.label, self.text, self.score)).normal


class Context:
    """What one task found in one text. It holds no `Entity`, so a document is freed without the cycle collector."""

    __slots__ = ("_found", "_normal_forms", "_text", "known")

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: list[Fields] = []
        self._normal_forms: dict[Fields, str] = {}
        self.known: dict[Fields, tuple[Known, ...]] = {}

    def entity(self, fields: Fields) -> Entity:
        self._found.append(fields)
        entity = tuple.__new__(Entity, fields)
        entity.context = self
        return entity

    def fitting(self, entity: Entity) -> tuple[Known, ...]:
        """Белову may be Белов or Белова, and the nominative tells which."""
        if len(known := self.known.get(entity, ())) < 2:
            return known
        nominative = name_key(self._nominative(entity)).lower()
        return tuple(one for one in known if name_key(one.name).lower() == nominative) or known

    def normal(self, entity: Entity) -> str:
        names = {known.name for known in self.fitting(entity)} if self.known else ()
        return next(iter(names)) if len(names) == 1 else self._nominative(entity)

    def _nominative(self, entity: Entity) -> str:
        if entity not in self._normal_forms:
            from ner_mtl.normal import normal_forms

            self._normal_forms = dict(zip(self._found, normal_forms(self._text, self._found), strict=True))
        return self._normal_forms[entity]


class Relation(NamedTuple):
    """`head` and `tail` are two of the document's entities. `score` is the label's probability, given the two."""

    head: Entity
    tail: Entity
    label: str
    score: float


def relation_objects(entities: list[Entity], relations: list[Relation]) -> list[dict[str, Any]]:
    """As a corpus has them: entities are named by their place in the list."""
    places = {entity[:3]: place for place, entity in enumerate(entities)}
    return [
        {"head": places[head[:3]], "tail": places[tail[:3]], "label": label, "score": score}
        for head, tail, label, score in relations
    ]


@dataclass(slots=True)
class Doc:
    """A tagged text.

    Attributes:
        text: The text as it was given.
        layers: For each task asked for, its results in text order. A task that labels words has one for every token.
        relation_layers: For each of those tasks that has a relation head, its relations, by their earlier entity.
    """

    text: str
    layers: dict[str, list[Entity]]
    relation_layers: dict[str, list[Relation]] = field(default_factory=dict)
    # Kept only if the caller chose the tokens, or a task labels words.
    token_bounds: TokenBounds | None = field(default=None, repr=False, compare=False)

    @property
    def entities(self) -> list[Entity]:
        """The results of the first task."""
        return next(iter(self.layers.values()))

    @property
    def relations(self) -> list[Relation]:
        """Those among `entities`; none if the first task has no relation head."""
        return self.relation_layers.get(next(iter(self.layers)), [])

    def to_document(self, id: str = "", task: str | None = None) -> document.Document:
        """One task's results as labels, with their scores, as `write_corpus`, `evaluate` and `fit` take them.

        Args:
            id: The document's name.
            task: By default, the first. The others are kept in `meta`, under the keys that `ner-mtl tag` writes.
        """
        if (task := task or next(iter(self.layers))) not in self.layers:
            raise NerMtlError(f"the text was not tagged for the task {task!r}, but for: {', '.join(self.layers)}")
        spans = {document.Span(*entity[:3]): entity.score for entity in self.layers[task]}
        relations = {
            document.Relation(document.Span(*head[:3]), document.Span(*tail[:3]), label): score
            for head, tail, label, score in self.relation_layers.get(task, ())
        }
        others = {name: found for name, found in self.layers.items() if name != task}
        related = [name for name in others if name in self.relation_layers]
        meta = {
            "layers": {name: [entity._asdict() for entity in found] for name, found in others.items()},
            "layer_relations": {name: relation_objects(others[name], self.relation_layers[name]) for name in related},
        }
        starts, ends, sentence_ends = self.token_bounds or ([], [], [])
        tokens = list(zip(starts, ends, strict=True))
        return document.Document(
            id,
            self.text,
            list(spans),
            list(relations),
            [tokens[first:end] for first, end in pairwise([0, *sentence_ends])] or None,
            meta={key: value for key, value in meta.items() if value},
            scores=dict([*spans.items(), *relations.items()]),
            span_meta={document.Span(*one[:3]): {"id": one.id} for one in self.layers[task] if one.id},
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples cross between processes several times faster than named ones."""
        layers = {task: list(map(tuple, found)) for task, found in self.layers.items()}
        relations = {
            task: [(tuple(head), tuple(tail), *rest) for head, tail, *rest in found]
            for task, found in self.relation_layers.items()
        }
        known = context.known if self.entities and (context := self.entities[0].context) else {}
        return _doc, (self.text, layers, relations, self.token_bounds, known)


def _doc(
    text: str,
    layers: dict[str, list[Fields]],
    relations: dict[str, list[tuple]],
    bounds: TokenBounds | None,
    known: dict[Fields, tuple[Known, ...]],
) -> Doc:
    doc = Doc(text, {task: list(map(Context(text).entity, found)) for task, found in layers.items()}, {}, bounds)
    if known and (context := doc.entities[0].context):
        context.known = known
    for task, found in relations.items():
        own = {entity: entity for entity in doc.layers[task]}
        doc.relation_layers[task] = [Relation(own[head], own[tail], label, score) for head, tail, label, score in found]
    return doc
