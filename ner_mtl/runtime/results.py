"""What tagging gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ner_mtl import document

Fields = tuple[int, int, str, str, float]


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
    def normal(self) -> str:
        """The nominative. The first call works it out for all of the task's entities in the document."""
        if self.context:
            return self.context.normal(self)
        alone = Context(self.text)
        return alone.entity((0, len(self.text), self.label, self.text, self.score)).normal


class Context:
    """What one task found in one text. It holds no `Entity`, so a document is freed without the cycle collector."""

    __slots__ = ("_found", "_normal_forms", "_text")

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: list[Fields] = []
        self._normal_forms: dict[Fields, str] = {}

    def entity(self, fields: Fields) -> Entity:
        self._found.append(fields)
        entity = tuple.__new__(Entity, fields)
        entity.context = self
        return entity

    def normal(self, entity: Entity) -> str:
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


@dataclass(slots=True)
class Doc:
    text: str
    # For each task asked for, its results in text order. A task that labels words has one for every token.
    layers: dict[str, list[Entity]]
    # For each of those tasks that has a relation head, its relations, ordered by their earlier entity.
    relation_layers: dict[str, list[Relation]] = field(default_factory=dict)

    @property
    def entities(self) -> list[Entity]:
        """The results of the first task."""
        return next(iter(self.layers.values()))

    @property
    def relations(self) -> list[Relation]:
        """Those among `entities`; none if the first task has no relation head."""
        return self.relation_layers.get(next(iter(self.layers)), [])

    def to_document(self, id: str = "") -> document.Document:
        """The first task's results as labels, with their scores."""
        spans = {document.Span(*entity[:3]): entity.score for entity in self.entities}
        relations = {
            document.Relation(document.Span(*head[:3]), document.Span(*tail[:3]), label): score
            for head, tail, label, score in self.relations
        }
        return document.Document(
            id, self.text, list(spans), list(relations), scores=dict([*spans.items(), *relations.items()])
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain tuples cross between processes several times faster than named ones."""
        layers = {task: list(map(tuple, found)) for task, found in self.layers.items()}
        relations = {
            task: [(tuple(head), tuple(tail), *rest) for head, tail, *rest in found]
            for task, found in self.relation_layers.items()
        }
        return _doc, (self.text, layers, relations)


def _doc(text: str, layers: dict[str, list[Fields]], relations: dict[str, list[tuple]]) -> Doc:
    doc = Doc(text, {task: list(map(Context(text).entity, found)) for task, found in layers.items()})
    for task, found in relations.items():
        own = {entity: entity for entity in doc.layers[task]}
        doc.relation_layers[task] = [Relation(own[head], own[tail], label, score) for head, tail, label, score in found]
    return doc
