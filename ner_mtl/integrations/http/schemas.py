"""The API's shapes. Requests are checked by them. Answers are written by `output.jsonl`, and only described here."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from ner_mtl.document import TaskKind
from ner_mtl.integrations.http.settings import Limits
from ner_mtl.runtime.tagger import MIN_THRESHOLD

_TEXT = "Ольга Соколова живёт в Вологде."
_ENTITIES: list[JsonValue] = [
    {"start": 0, "end": 14, "label": "PER", "text": "Ольга Соколова", "score": 0.99, "normal": "Ольга Соколова"},
    {"start": 23, "end": 30, "label": "LOC", "text": "Вологде", "score": 0.99, "normal": "Вологда"},
]
_Strings = Annotated[list[str], Field(fail_fast=True)]


class _Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Options(_Shape):
    task: _Strings | str | None = None
    """A task from `/tasks`, or several, in a list or with commas. By default, the server's own."""
    threshold: float | None = Field(None, ge=MIN_THRESHOLD, le=1)
    """In place of the best tagging, list every span at least this probable. These may overlap."""
    normal: bool = False
    """Add each entity's nominative."""


class OneText(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": _TEXT, "normal": True}]})
    text: str


class Batch(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": [_TEXT, "Иван Грозный ввёл опричнину."]}]})
    texts: _Strings


class Entity(_Shape):
    start: int
    """In Unicode code points, from 0."""
    end: int
    """Just past the last code point."""
    label: str
    text: str
    score: float
    """The probability of exactly this span with this label."""
    normal: str | None = None
    """The nominative, if it was asked for."""


class Relation(_Shape):
    head: int
    """A place in the same task's entities, from 0, as is `tail`."""
    tail: int
    label: str
    score: float
    """The label's probability, given the two entities."""


class Tagged(_Shape):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": _TEXT, "entities": _ENTITIES}]})
    text: str
    entities: list[Entity]
    """The first task's results."""
    layers: dict[str, list[Entity]] = {}
    """Each further task's results, if several were asked for."""
    relations: list[Relation] = []
    """If the first task has a relation head."""
    layer_relations: dict[str, list[Relation]] = {}
    """For each further task that has a relation head."""


class Task(_Shape):
    name: str
    kind: TaskKind
    """A task of words labels every token."""
    nested: bool
    """Whether entities may hold one another."""
    labels: list[str]
    relations: list[str]
    """The labels of its relations; none without a relation head."""


class Tasks(_Shape):
    default: str
    """The task whose results are `entities` when a request names none."""
    tasks: list[Task]
    limits: Limits


class Health(_Shape):
    status: Literal["ok"]
    queued: int
    """Requests that this worker has accepted and not yet answered."""


class Problem(_Shape):
    detail: str = Field(examples=["this model has no task 'ner'. It has: factru, persons1000, nerel, pos"])
