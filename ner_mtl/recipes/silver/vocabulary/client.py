"""Requests to a MediaWiki API as Wikimedia asks for them: one at a time, signed, and waiting when told to."""

import logging
import re
import string
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from textwrap import shorten
from time import monotonic, sleep, time
from typing import Any
from urllib.parse import quote

import msgspec
import requests

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.silver.vocabulary.replies import QueryReply

log = logging.getLogger(__name__)

BATCH = 50  # the most titles or ids in a request
_TIMEOUT = 60
_LONGEST_CAUSE = 300
_FIRST_WAIT, _LONGEST_BACKOFF, _LONGEST_WAIT = 5, 120, 900
_TRIES, _TRIES_UNREACHED = 10, 3
_BUSY_STATUSES = (429, 500, 502, 503, 504)
_BUSY_CODES = ("maxlag", "ratelimited", "readonly", "internal_api_error")
_CONTACT = re.compile(r"[^\s@]+@[^\s@]+\.\w|https?://\S+\.\w")

Reply = dict[str, Any]


class RefusedError(NerMtlError):
    """The API understood the request, and asking again will not help."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class _BusyError(Exception):
    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        try:
            self.wait = (
                float(retry_after)
                if retry_after.isdecimal()
                else parsedate_to_datetime(retry_after).timestamp() - time()
            )
        except ValueError, OverflowError:
            self.wait = 0


def _user_agent(contact: str | None) -> str:
    if not contact or not _CONTACT.search(contact):
        raise NerMtlError("Wikimedia requires a way to reach you: set `contact` to your own e-mail or web address")
    plain = quote(" ".join(contact.split()), safe=" " + re.sub(r"[()\\]", "", string.punctuation))
    return f"ner_mtl-bot/{version('ner_mtl')} ({plain}) python-requests/{requests.__version__}"


def _in_shape(reply: Reply, shape: type, url: str) -> Reply:
    try:
        known: Reply = msgspec.convert(reply, shape)
    except msgspec.ValidationError as error:
        raise NerMtlError(f"{url} does not answer as a MediaWiki API does: {error}") from None
    if not known:
        raise NerMtlError(f"{url} does not answer as a MediaWiki API does")
    return known


class Client:
    """One serves all of a run's addresses, as Wikimedia's rate limit spans its sites."""

    def __init__(self, contact: str | None, requests_per_minute: float) -> None:
        self._session = requests.Session()
        # Fifty Russian titles overflow a URL, so reads go by POST, with the header that marks them as reads.
        self._session.headers.update({"User-Agent": _user_agent(contact), "Promise-Non-Write-API-Action": "true"})
        self._interval = 60 / requests_per_minute
        self._next_turn = 0.0
        self._reached: set[str] = set()

    def _ask_once(self, url: str, parameters: Reply) -> Reply:
        if (early := self._next_turn - monotonic()) > 0:
            sleep(early)
        self._next_turn = monotonic() + self._interval
        form = {**parameters, "format": "json", "formatversion": 2, "maxlag": 5}
        try:
            response = self._session.post(url, form, timeout=_TIMEOUT, allow_redirects=False)
        except ValueError as error:
            raise NerMtlError(f"{url!r} is not the address of an API: {error}") from None
        except requests.RequestException as error:
            raise _BusyError(f"no answer ({type(error).__name__})") from None
        self._reached.add(url)
        status, retry_after = f"HTTP {response.status_code} {response.reason}", response.headers.get("Retry-After", "")
        if response.status_code in _BUSY_STATUSES:
            raise _BusyError(status, retry_after)
        if response.is_redirect:
            raise NerMtlError(f"{url} has moved to {response.headers['Location']}; give that address")
        if not response.ok:
            raise NerMtlError(f"{url} answered {status}")
        try:
            reply = msgspec.json.decode(response.content, type=Reply)
        except ValueError, RecursionError:
            raise NerMtlError(f"{url} did not answer in JSON; an API's address ends in /api.php") from None
        if isinstance(problem := reply.get("error"), dict):
            code = str(problem.get("code"))
            cause = shorten(f"{code}: {problem.get('info')}", _LONGEST_CAUSE)
            if code.startswith(_BUSY_CODES):
                raise _BusyError(cause, retry_after)
            raise RefusedError(f"{url} refused the request ({cause})", code)
        return reply

    def ask(self, url: str, shape: type, parameters: Reply) -> Reply:
        """The parts of the reply that `shape` names. There is at least one."""
        tries = 0
        while True:
            try:
                return _in_shape(self._ask_once(url, parameters), shape, url)
            except _BusyError as busy:
                wait = max(busy.wait, min(_FIRST_WAIT * 2**tries, _LONGEST_BACKOFF))
                tries += 1
                if wait > _LONGEST_WAIT:
                    raise NerMtlError(f"{url} asks for a wait of {wait / 60:.0f} minutes: {busy}") from None
                if tries >= (_TRIES if url in self._reached else _TRIES_UNREACHED):
                    raise NerMtlError(f"{url} failed {tries} times in a row: {busy}") from None
                log.info("%s: %s; waiting %.0f s", url, busy, wait)
                sleep(wait)

    def query(self, url: str, **parameters: Any) -> Iterator[Reply]:
        """Each part of a query's result. A part may be empty and still have more after it."""
        position: Reply = {}
        seen = set()
        while repr(position) not in seen:
            seen.add(repr(position))
            reply = self.ask(url, QueryReply, {**position, "action": "query", **parameters})
            yield reply.get("query", {})
            if not (position := reply.get("continue", {})):
                return
        raise NerMtlError(f"{url} sends the same part of a result again and again")
