"""The bodies of answers, from tagged texts."""

from collections.abc import Iterable, Iterator
from io import BytesIO

from ner_mtl.integrations.http.refusal import Refusal
from ner_mtl.output.jsonl import escape_line_breaks, json_line
from ner_mtl.output.marked import Closing, marked_text
from ner_mtl.runtime.results import Doc


def encoded(parts: Iterable[str], most_bytes: int) -> bytes:
    """With a low threshold, an answer can be hundreds of times the size of its request."""
    body = BytesIO()
    for part in parts:
        body.write(escape_line_breaks(part).encode(errors="backslashreplace"))
        if body.tell() > most_bytes:
            raise Refusal(413, f"the answer is over the limit of {most_bytes} bytes; raise the threshold, or send less")
    return body.getvalue()


def one(docs: Iterator[Doc], normal: bool) -> Iterator[str]:
    return json_line({}, next(docs), normal)


def many(docs: Iterator[Doc], normal: bool) -> Iterator[str]:
    yield "["
    for number, doc in enumerate(docs):
        yield "," * bool(number)
        yield from json_line({}, doc, normal)
    yield "]\n"


def marked(docs: Iterator[Doc], normal: bool) -> Iterator[str]:
    """For the page, which so needs no offsets. In `marked`, a number opens that entity, and null closes the last."""
    doc = next(docs)
    places = {entity: place for place, entity in enumerate(doc.entities)}
    parts = [
        part if isinstance(part, str) else None if isinstance(part, Closing) else places[part]
        for part in marked_text(doc, nests=True)
    ]
    return json_line({"marked": parts}, doc, normal)
