"""The tagging routes read their own bodies, so FastAPI has to be told what they take."""

from typing import Any

from ner_mtl.integrations.http.schemas import Batch, OneText, Options, Problem
from ner_mtl.integrations.http.settings import Limits


def tagging_operation(asked: type[OneText | Batch], answer: Any, limits: Limits) -> dict[str, Any]:
    """Arguments for `app.post`."""
    schema, too_large = asked.model_json_schema(), f"The body is over {limits.max_body} bytes"
    if asked is Batch:
        schema["properties"]["texts"]["maxItems"] = limits.max_batch
        too_large += f", or has over {limits.max_batch} texts"
    problems = {
        400: "The body is not UTF-8, or not valid JSON",
        403: "The Host, or the page that sent this, is not allowed",
        408: f"The body did not arrive in {limits.timeout:g} seconds",
        413: f"{too_large}, or the answer would be over {limits.max_answer} bytes",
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
