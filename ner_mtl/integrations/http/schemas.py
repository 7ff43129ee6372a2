"""The API's shapes, and the reading of requests. Answers are written by `output.jsonl`, and only described here."""

import json
import re
from typing import Annotated, Any, Literal
from urllib.parse import parse_qs

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from ner_mtl.document import TaskKind
from ner_mtl.integrations.http.limits import Limits, Refusal
from ner_mtl.runtime.tagger import MIN_THRESHOLD

_TEXT = "Ольга Соколова живёт в Вологде."
_ENTITIES: list[JsonValue] = [
    {"start": 0, "end": 14, "label": "PER", "text": "Ольга Соколова", "score": 0.99, "normal": "Ольга Соколова"},
    {"start": 23, "end": 30, "label": "LOC", "text": "Вологде", "score": 0.99, "normal": "Вологда"},
]
_Strings = Annotated[list[str], Field(fail_fast=True)]
# curl calls JSON and text a form, and a browser's fetch calls JSON text, so the opening counts for more than the type.
_opens_json = re.compile(r"""\s*(\{\s*(["'}]|text)|\[\s*(\{\s*)?")""").match
_opens_form = re.compile(r"(?i)([^\s&=]++=[^\s&]*+&)*?(texts?|task|threshold|normal)=").match


class _Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Options(_Shape):
    task: _Strings | str | None = Field(None, description="One from `/tasks`, or several, in a list or with commas.")
    threshold: float | None = Field(None, ge=MIN_THRESHOLD, le=1, description="List every span at least this probable.")
    normal: bool = Field(False, description="Add each entity's nominative.")


class OneText(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": _TEXT, "normal": True}]})
    text: str


class Batch(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": [_TEXT, "Иван Грозный ввёл опричнину."]}]})
    texts: _Strings


class Entity(_Shape):
    start: int = Field(description="In Unicode code points, from 0.")
    end: int = Field(description="Just past the last code point.")
    label: str
    text: str
    score: float = Field(description="The probability of exactly this span with this label.")
    normal: str | None = Field(None, description="The nominative, if it was asked for.")
    id: str | None = Field(None, description="That of one of the server's known names.")


class Relation(_Shape):
    head: int = Field(description="A place in the same task's entities, from 0, as is `tail`.")
    tail: int
    label: str
    score: float = Field(description="The label's probability, given the two entities.")


class Tagged(_Shape):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": _TEXT, "entities": _ENTITIES}]})
    text: str
    entities: list[Entity] = Field(description="The first task's results.")
    layers: dict[str, list[Entity]] = Field({}, description="Each further task's results, if several were asked for.")
    relations: list[Relation] = Field([], description="If the first task has a relation head.")
    layer_relations: dict[str, list[Relation]] = Field({}, description="Those of each further task.")


class Task(_Shape):
    name: str
    kind: TaskKind = Field(description="A task of words labels every token.")
    nested: bool = Field(description="Whether entities may hold one another.")
    labels: list[str]
    relations: list[str] = Field(description="The labels of its relations; none without a relation head.")


class Tasks(_Shape):
    default: str = Field(description="The task whose results are `entities` when a request names none.")
    tasks: list[Task]
    limits: Limits


class Health(_Shape):
    status: Literal["ok"]
    queued: int = Field(description="Requests that this worker has accepted and not yet answered.")


class Problem(_Shape):
    detail: str = Field(examples=["this model has no task 'ner'. It has: factru, persons1000, nerel, pos"])


_FIELDS = {shape: tuple(shape.model_fields) for shape in (Options, OneText, Batch)}


def _form(encoded: str) -> dict[str, Any]:
    try:
        fields = parse_qs(encoded, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise Refusal(400, "a form or a query must be in UTF-8") from None
    return {name: values if name == "texts" or len(values) > 1 else values[0] for name, values in fields.items()}


def _body_fields(body: bytes, content_type: str, is_batch: bool) -> dict[str, Any]:
    if content_type.startswith("multipart/"):
        raise Refusal(415, "send JSON, or the text itself as the body: curl --data-binary @FILE")
    try:
        content = body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(400, f"the body is not UTF-8, at byte {error.start}") from None
    if "json" in content_type or _opens_json(content):
        try:
            fields = json.loads(content)
        except RecursionError:
            raise Refusal(400, "the JSON is nested too deeply") from None
        except ValueError as error:
            raise Refusal(400, f"the body is not valid JSON: {error}") from None
        if not isinstance(fields, dict):
            raise Refusal(422, 'send an object: {"text": "…"} to /tag, or {"texts": ["…"]} to /batch')
        return fields
    if "urlencoded" in content_type and _opens_form(content):
        return _form(content)
    if not is_batch:
        return {"text": content}
    lines = content.replace("\r\n", "\n").split("\n")
    return {"texts": lines if lines[-1] else lines[:-1]}


def _known(fields: dict[str, Any], names: tuple[str, ...], place: str) -> dict[str, Any]:
    for name in fields:
        if name not in names:
            raise Refusal(422, f"unknown field {name[:50]!r}; {place} takes: {', '.join(names)}")
    return fields


def parse(shape: type[OneText | Batch], body: bytes, content_type: str, query: bytes) -> OneText | Batch:
    """Options may stand in either; those in the body win."""
    fields = _known(_body_fields(body, content_type.lower(), shape is Batch), _FIELDS[shape], "the body")
    if query:
        fields = _known(_form(query.decode(errors="replace")), _FIELDS[Options], "the query") | fields
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        name, *inner = first["loc"]
        places = "".join(f"[{place}]" for place in inner if isinstance(place, int))
        raise Refusal(422, f"{name}{places}: {first['msg']}") from None


def tagging_operation(asked: type[OneText | Batch], answer: Any, limits: Limits) -> dict[str, Any]:
    """Arguments for `app.post`. The tagging routes read their own bodies, so FastAPI has to be told what they take."""
    schema, too_large = asked.model_json_schema(), f"The body is over {limits.max_body} bytes"
    if asked is Batch:
        schema["properties"]["texts"]["maxItems"] = limits.max_batch
        too_large += f", or has over {limits.max_batch} texts"
    problems = {
        400: "The body is not UTF-8, or not valid JSON",
        403: "The Host, or the page that sent this, is not allowed",
        408: f"The body did not arrive in {limits.timeout:g} seconds",
        413: f"{too_large}; or the answer is over {limits.max_answer} bytes, or has too many candidates for `normal`",
        415: "The body is a multipart form",
        422: "A field is missing, unknown or wrong, or the model has no such task",
        503: "The queue is full",
    }
    responses: dict[int, Any] = {status: {"description": text, "model": Problem} for status, text in problems.items()}
    responses[503]["headers"] = {"Retry-After": {"description": "Seconds to wait", "schema": {"type": "integer"}}}
    content = {
        "application/json": {"schema": schema, "example": schema["examples"][0]},
        "text/plain": {"schema": {"type": "string"}, "example": "Иван Грозный ввёл опричнину."},
    }
    parameters = [{"name": name, "in": "query", "schema": schema["properties"][name]} for name in Options.model_fields]
    return {
        "response_model": answer,
        "responses": responses,
        "openapi_extra": {"requestBody": {"required": True, "content": content}, "parameters": parameters},
    }
