"""What goes to a terminal: log levels, and users' text made safe to show."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_CONTROLS = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
_IN_TEXT = re.compile(f"\r(?!\n)|[{_CONTROLS}]")
# Line breaks, tabs and changes of direction would also spoil a row of a table.
_IN_NAME = re.compile(f"[{_CONTROLS}\t\n\r\u2028-\u202e\u2066-\u2069]")


def printable(text: object, keep_lines: bool = False) -> str:
    """An id, label, path or text with U+FFFD for each character that could steer a terminal."""
    return (_IN_TEXT if keep_lines else _IN_NAME).sub("\ufffd", str(text))


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), keep_lines=True)


@contextmanager
def log_level(level: int, *names: str) -> Iterator[None]:
    """In the block, the named loggers have this level."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, names):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(level)
        yield


def printable_json(value: object, indent: int | None = None) -> str:
    """With escapes for the controls and line breaks that JSON allows as they are."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda match: rf"\u{ord(match[0]):04x}", text)
