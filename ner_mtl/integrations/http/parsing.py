"""From a body and a query string to a checked request."""

import json
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import parse_qs

from pydantic import ValidationError

from ner_mtl.integrations.http.refusal import Refusal
from ner_mtl.integrations.http.schemas import Batch, OneText, Options

_FIELDS = {shape: tuple(shape.model_fields) for shape in (Options, OneText, Batch)}
# curl calls JSON and text a form, and a browser's fetch calls JSON text, so the opening counts for more than the type.
_opens_json = re.compile(r"""\s*(\{\s*(["'}]|text)|\[\s*(\{\s*)?")""").match
_opens_form = re.compile(r"(?i)([^\s&=]++=[^\s&]*+&)*?(texts?|task|threshold|normal)=").match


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


def _known(fields: dict[str, Any], names: Collection[str], place: str) -> dict[str, Any]:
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
