"""JSON objects from a file that has one a line, or one array of them."""

import json
import re
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

from ner_mtl.data.io.streams import Stream
from ner_mtl.errors import InputError

_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_DEEPEST_KEY = 4
_decode = json.JSONDecoder().raw_decode


def _failure(name: str, error: Exception, first_line: int) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        return InputError(name, f"broken JSON at column {error.colno}: {error.msg}", first_line + error.lineno - 1)
    return InputError(name, f"broken JSON: {error}", first_line)


def _spread_values(name: str, text: str, first_line: int) -> Iterator[tuple[int, Any]]:
    """The items of an array, or indented values one after another."""
    is_array = text.lstrip().startswith("[")
    place, counted, line = text.index("[") + 1 if is_array else 0, 0, first_line
    try:
        while True:
            place = _BETWEEN_ITEMS.match(text, place).end()  # type: ignore[union-attr]
            if text[place : place + 2] == ("]" if is_array else ""):
                return
            line, counted = line + text.count("\n", counted, place), place
            value, place = _decode(text, place)
            yield line, value
    except (ValueError, RecursionError) as error:
        raise _failure(name, error, first_line if isinstance(error, json.JSONDecodeError) else line) from None


def json_values(stream: Stream) -> Iterator[tuple[int, Any]]:
    """Each value with its line. JSON Lines are streamed; an array or indented JSON is read whole."""
    is_first = True
    for number, line in stream.lines:
        if not (line := line.strip()):
            continue
        if is_first and ((line[0] == "[" and not line.startswith('["')) or line == "{"):
            text = line + "\n" + stream.rest()
            yield from _spread_values(stream.name, text.rstrip(), number)
            return
        is_first = False
        try:
            yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            raise _failure(stream.name, error, number) from None


def dotted_items(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Values by key. Those of an inner object also come, as `outer.inner`."""
    for key, value in record.items():
        yield f"{prefix}{key}", value
        if isinstance(value, dict) and prefix.count(".") < _DEEPEST_KEY:
            yield from dotted_items(value, f"{prefix}{key}.")


def json_objects(stream: Stream) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, value in json_values(stream):
        if not isinstance(value, dict):
            raise InputError(stream.name, f"expected a JSON object, found {reprlib.repr(value):.40}", number)
        yield number, value
