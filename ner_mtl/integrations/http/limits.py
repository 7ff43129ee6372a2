"""The server's limits, and its answer to a request past them. `ner-mtl --help` imports this without FastAPI."""

from dataclasses import dataclass, field, fields

from ner_mtl.errors import NerMtlError


@dataclass(frozen=True)
class Limits:
    max_body: int = field(default=1 << 20, metadata={"help": "bytes in a request's body"})
    max_batch: int = field(default=1000, metadata={"help": "texts in a batch"})
    max_candidates: int = field(default=5000, metadata={"help": "spans from a threshold that get normal forms"})
    max_answer: int = field(default=1 << 26, metadata={"help": "bytes in an answer"})
    max_queue: int = field(default=1024, metadata={"help": "requests that a worker holds at once"})
    timeout: float = field(default=30, metadata={"help": "seconds to send a request, or to read its answer"})

    def __post_init__(self) -> None:
        for limit in fields(self):
            if not 0 < (value := getattr(self, limit.name)) < float("inf"):
                raise NerMtlError(f"--{limit.name.replace('_', '-')} must be a number above 0, not {value}")


class Refusal(Exception):
    """`detail` goes to the client, and never to a log: it may quote the request."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status)
        self.status, self.detail = status, detail
