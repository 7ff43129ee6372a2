"""Turning what a user can mend into one line and an exit code."""

import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ner_mtl.errors import NerMtlError

# The modules that each extra in setup.cfg brings.
_EXTRAS = {
    "train": "gensim jsonargparse lightning matplotlib mwparserfromhell navec onnx optuna requests "
    "scipy sentencepiece sklearn torch torchcrf torchmetrics transformers yaml",
    "serve": "fastapi pydantic starlette uvicorn",
    "spacy": "spacy",
    "datasets": "datasets",
    "ray": "ray",
    "ja": "fugashi unidic_lite",
    "aws": "boto3 botocore",
}
_EXTRA_OF = {module: extra for extra, modules in _EXTRAS.items() for module in modules.split()}


@contextmanager
def command_line() -> Iterator[None]:
    """Send the package's messages to standard error, and end on a user's error without a traceback."""
    log = logging.getLogger("ner_mtl")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has gone, as with `| head`; without this, the flush at exit would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (NerMtlError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        if not (extra := _EXTRA_OF.get((error.name or "").partition(".")[0])):
            raise
        sys.exit(f'error: this needs {error.name}, from the {extra} extra: pip install ".[{extra}]"')
    finally:
        log.handlers = []
