"""Amazon Translate, which charges for each character sent."""

import random
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.translate.backend import Flaw, Keep, Translation
from ner_mtl.recipes.translate.flaws import find_flaw

MAX_BYTES = 10_000
# Seconds before each new try; each is shortened at random, so that the threads fall out of step.
RETRY_PAUSES = (1, 2, 4, 8, 16, 32, 60, 60)

_THROTTLED = "TooManyRequestsException", "ThrottlingException", "LimitExceededException"
_FLAWS: dict[str, Flaw] = {
    "TextSizeLimitExceededException": "too long",
    "DetectedLanguageLowConfidenceException": "unknown language",
}


def _may_pass(error: Exception) -> bool:
    if isinstance(error, exceptions.ClientError):
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        return status >= 500 or status == 429 or error.response["Error"]["Code"] in _THROTTLED
    return isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError)


def connect(region: str | None, workers: int) -> Any:
    # botocore's own retries are off: they would multiply ours, and cannot be interrupted.
    config = Config(retries={"total_max_attempts": 1}, max_pool_connections=workers)
    try:
        return boto3.Session().client("translate", region_name=region, config=config)
    except exceptions.NoRegionError:
        raise NerMtlError("Amazon Translate needs a region: give --region, or set AWS_DEFAULT_REGION") from None
    except exceptions.BotoCoreError as error:
        raise NerMtlError(f"Amazon Translate: {error}") from None


class AmazonBackend:
    takes_passages = True

    def __init__(self, client: Any, source: str, target: str, workers: int) -> None:
        self.identity: Sequence[object] = "amazon", source.lower(), target.lower()
        self._client, self._workers = client, workers
        self._source, self._target, self._is_target_known = source, target, False

    def fits(self, text: str) -> bool:
        return len(text.encode()) <= MAX_BYTES

    def _flaw(self, code: str, source: str, stopping: threading.Event) -> Flaw | None:
        if code != "UnsupportedLanguagePairException" or source.lower() != "auto":
            return _FLAWS.get(code)
        # Either language may be at fault. If it is the target, this request fails too, and stops the run.
        if not self._is_target_known:
            known_source = "de" if self._target.lower() == "en" else "en"
            self._is_target_known = bool(self._request("a", known_source, stopping))
        return "unknown language" if self._is_target_known else None

    def _request(self, segment: str, source: str, stopping: threading.Event) -> Translation | None:
        """None if the run stops first."""
        pauses, languages = iter(RETRY_PAUSES), {"SourceLanguageCode": source, "TargetLanguageCode": self._target}
        while not stopping.is_set():
            try:
                text = self._client.translate_text(Text=segment, **languages)["TranslatedText"].strip()
                return Translation(text, find_flaw(segment, text))
            except (exceptions.ClientError, exceptions.BotoCoreError) as error:
                code = error.response["Error"]["Code"] if isinstance(error, exceptions.ClientError) else ""
                if flaw := self._flaw(code, source, stopping):
                    return Translation("", flaw)
                if not _may_pass(error) or (pause := next(pauses, None)) is None:
                    raise NerMtlError(
                        f"Amazon Translate failed on {segment[:40]!r}: {' '.join(str(error).split())} "
                        "(finished translations are kept for the next run)"
                    ) from None
                stopping.wait(pause * random.uniform(0.5, 1))
        return None

    def translate(self, segments: Sequence[str], keep: Keep) -> None:
        stopping = threading.Event()

        def send(segment: str) -> None:
            try:
                if translation := self._request(segment, self._source, stopping):
                    keep({segment: translation})
            except BaseException:
                stopping.set()
                raise

        # After a failure or Ctrl-C, the requests under way are paid for, so the pool waits for them and keeps them.
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                list(pool.map(send, segments))
            finally:
                stopping.set()
