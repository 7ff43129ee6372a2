"""The database of a sweep."""

import logging
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from optuna.exceptions import ExperimentalWarning, StorageInternalError
from optuna.storages import RDBStorage, RetryHeartbeatStaleTrialCallback
from sqlalchemy.exc import SQLAlchemyError

from ner_mtl._internal.database import database_error
from ner_mtl._internal.logs import log_level
from ner_mtl.errors import NerMtlError

SQLITE = "sqlite:///"
_HEARTBEAT_SECONDS = 20


class Storage(RDBStorage):
    """A running trial has a heartbeat. Once that has stopped, as after a kill, the trial is queued again."""

    def __init__(self, address: str) -> None:
        retry = RetryHeartbeatStaleTrialCallback()
        try:
            super().__init__(address, heartbeat_interval=_HEARTBEAT_SECONDS, heartbeat_stale_trial_callback=retry)
        except ImportError as error:
            raise NerMtlError(f"cannot open the sweep's storage: {error}") from error

    def record_heartbeat(self, trial_id: int) -> None:
        # This thread could only print a traceback. The trial's next write meets the same fault, and reports it.
        with suppress(StorageInternalError):
            super().record_heartbeat(trial_id)


@contextmanager
def using_storage(address: str) -> Iterator[None]:
    """Hide Optuna's notes, and unwrap the database's errors. It may fail again while it handles them."""
    try:
        with log_level(logging.ERROR, "optuna"), warnings.catch_warnings():
            warnings.simplefilter("ignore", ExperimentalWarning)
            yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, SQLAlchemyError):
            cause = cause.__cause__ or cause.__context__
        if not cause:
            raise
        if isinstance(original := getattr(cause, "orig", cause), sqlite3.Error):
            raise database_error(Path(address.removeprefix(SQLITE)), original) from None
        raise NerMtlError(f"cannot use the sweep's storage: {str(original).splitlines()[0]}") from None
