"""The routes, and the bodies of their answers."""

from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from importlib.resources import files
from io import BytesIO
from typing import Any

from fastapi import FastAPI, Request, Response

from ner_mtl.errors import NerMtlError
from ner_mtl.heads.registry import is_nested
from ner_mtl.integrations.http.batcher import Lanes, Order
from ner_mtl.integrations.http.guard import Guard, Queue
from ner_mtl.integrations.http.limits import Limits, Refusal
from ner_mtl.integrations.http.schemas import Batch, Health, OneText, Tagged, Task, Tasks, parse, tagging_operation
from ner_mtl.output.jsonl import escape_line_breaks, json_line
from ner_mtl.output.marked import Closing, marked_text
from ner_mtl.runtime.results import Doc
from ner_mtl.runtime.tagger import Tagger

Layout = Callable[[Iterator[Doc], bool], Iterator[str]]

_PAGE_FILES = {"index.html": "text/html", "page.css": "text/css", "page.js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-cache",
}


def _page_file(name: str) -> Callable[[Request], Any]:
    content = (files(__package__) / "static" / name).read_bytes()

    async def send(request: Request) -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=_PAGE_FILES[name])

    return send


def _checked_tasks(tagger: Tagger, task: str | list[str] | None) -> tuple[str, ...] | None:
    if task is None:
        return None
    names = tuple(dict.fromkeys(map(str.strip, task.split(",")) if isinstance(task, str) else task))
    try:
        tagger.pipe((), names)
    except NerMtlError as error:
        raise Refusal(422, str(error)) from None
    return names


def _encoded(parts: Iterable[str], most_bytes: int) -> bytes:
    """With a low threshold, an answer can be hundreds of times the size of its request."""
    body = BytesIO()
    for part in parts:
        body.write(escape_line_breaks(part).encode(errors="backslashreplace"))
        if body.tell() > most_bytes:
            raise Refusal(413, f"the answer is over the limit of {most_bytes} bytes; raise the threshold, or send less")
    return body.getvalue()


def _with_few_candidates(docs: Iterator[Doc], most: int) -> Iterator[Doc]:
    """A low threshold gives up to a thousand a word, and a normal form costs a hundred times more than finding one."""
    counted, count = [], 0
    for doc in docs:
        counted.append(doc)
        if (count := count + sum(map(len, doc.layers.values()))) > most:
            raise Refusal(413, f"over {most} candidates would need normal forms; raise the threshold, or send less")
    return iter(counted)


def _one(docs: Iterator[Doc], normal: bool) -> Iterator[str]:
    return json_line({}, next(docs), normal)


def _many(docs: Iterator[Doc], normal: bool) -> Iterator[str]:
    yield "["
    for number, doc in enumerate(docs):
        yield "," * bool(number)
        yield from json_line({}, doc, normal)
    yield "]\n"


def _marked(docs: Iterator[Doc], normal: bool) -> Iterator[str]:
    """For the page, which so needs no offsets. In `marked`, a number opens that entity, and null closes the last."""
    doc = next(docs)
    places = {entity: place for place, entity in enumerate(doc.entities)}
    parts = [
        part if isinstance(part, str) else None if isinstance(part, Closing) else places[part]
        for part in marked_text(doc, nests=True)
    ]
    return json_line({"marked": parts}, doc, normal)


def create_app(tagger: Tagger, limits: Limits, host_names: frozenset[str] | None, access_log: bool) -> FastAPI:
    app = FastAPI(
        title="ner_mtl",
        summary="Named entities, normal forms and relations.",
        version=version("ner_mtl"),
        docs_url=None,  # these two pages load their code from other sites
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it would record queries and errors' messages
        generate_unique_id_function=lambda route: route.name,
    )
    queue, lanes = Queue(limits), Lanes(tagger)
    app.add_middleware(Guard, queue, host_names, access_log)

    async def answer(request: Request, shape: type[OneText | Batch], layout: Layout) -> Response:
        scope = request.scope
        asked = parse(shape, scope["body"], request.headers.get("content-type", ""), scope["query_string"])
        texts = asked.texts if isinstance(asked, Batch) else [asked.text]
        if len(texts) > limits.max_batch:
            raise Refusal(413, f"the batch has {len(texts)} texts, over the limit of {limits.max_batch}")

        def write(docs: Iterator[Doc]) -> bytes:
            if asked.normal and asked.threshold:
                docs = _with_few_candidates(docs, limits.max_candidates)
            return _encoded(layout(docs, asked.normal), limits.max_answer)

        order = Order(texts, _checked_tasks(tagger, asked.task), asked.threshold, asked.normal, write)
        return Response(await lanes.answer(order, request.receive), media_type="application/json")

    @app.post("/tag", **tagging_operation(OneText, Tagged, limits))
    async def tag(request: Request) -> Response:
        """Tag one text. The answer is the line that `ner-mtl tag` writes for it."""
        return await answer(request, OneText, _one)

    @app.post("/batch", **tagging_operation(Batch, list[Tagged], limits))
    async def batch(request: Request) -> Response:
        """Tag many texts, and answer in their order. In plain text, each line is one."""
        return await answer(request, Batch, _many)

    @app.post("/marked", include_in_schema=False)
    async def marked(request: Request) -> Response:
        return await answer(request, OneText, _marked)

    @app.get("/tasks")
    async def tasks() -> Tasks:
        """The model's tasks and labels, and the server's limits."""
        described = [
            Task(
                name=name,
                kind=tags.kind,
                nested=is_nested(tags.head),
                labels=list(tags.labels),
                relations=list(tags.relations.labels if tags.relations else ()),
            )
            for name, tags in tagger.tasks.items()
        ]
        return Tasks(default=tagger.task, tasks=described, limits=limits)

    @app.get("/health")
    async def health() -> Health:
        """Answers once the model is loaded, however full the queue is."""
        return Health(status="ok", queued=queue.requests)

    for name in _PAGE_FILES:
        path = "/" + name.removesuffix("index.html")
        app.add_api_route(path, _page_file(name), include_in_schema=False)
    return app
