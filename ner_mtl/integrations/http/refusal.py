"""A request that is not served."""


class Refusal(Exception):
    """`detail` goes to the client, and never to a log: it may quote the request."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status)
        self.status, self.detail = status, detail
