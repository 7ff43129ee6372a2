"""The text of `--tasks`: entries such as `mine:nested+relations:field=body=path`, parted by commas."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from ner_mtl.data.label_map import format_label_map, parse_label_map
from ner_mtl.data.options import ReadOptions
from ner_mtl.errors import NerMtlError

OPTION_NAMES = tuple(field.name for field in fields(ReadOptions))

_QUOTED = r'"(?:[^"]|"")*+"'
# A value that is not in quotes or brackets ends at a comma, at =, or at a colon that is not a drive letter's.
_BARE = r"(?:[A-Za-z]:(?=[\\/]))?[^:=,]*+"
_VALUE = rf"(?:{_QUOTED}|\[[^][]*+\])(?=\s*+(?:[:=,]|\Z))|{_BARE}"
# Only a known key takes a value. After any other word, = starts the path.
_KEY = f"(?i:{'|'.join(OPTION_NAMES)}|weight)"
_SETTING = rf"[:+]\s*+(?:(?P<key>{_KEY})\s*+=\s*+(?P<value>{_VALUE})\s*+|(?P<word>[^:+=,]*+))"
_PATH = rf"{_QUOTED}(?=\s*+(?:,|\Z))|[^,]*+"
_ENTRY = rf"(?P<name>[^:+=,]*+)(?P<settings>(?:{_SETTING})*)(?:=\s*+(?P<path>{_PATH}))?\s*+(?:,|\Z)"


class EntryText(NamedTuple):
    """An entry's parts, with no meaning given to them yet."""

    name: str
    words: list[str]
    values: dict[str, Any]
    path: str | None

    def __str__(self) -> str:
        settings = [*self.words, *(f"{key}={_written(value)}" for key, value in self.values.items())]
        return ":".join([self.name, *settings]) + ("" if self.path is None else f"={_quoted(self.path, '[^,]*')}")


def _quoted(value: str, bare: str) -> str:
    is_safe = re.fullmatch(bare, value) and value == value.strip() and not value.startswith(('"', "["))
    return value if is_safe else '"' + value.replace('"', '""') + '"'


def _unquoted(value: str) -> str:
    return value[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, value) else value.strip()


def _written(value: object) -> str:
    if not isinstance(value, Mapping):
        return _quoted(str(value), _BARE)
    text = format_label_map(value)
    return _quoted(text, _BARE) if text.startswith("{") else f"[{text}]"


def _entry(match: re.Match[str]) -> EntryText:
    name, words, values = match["name"].strip(), [], dict[str, Any]()
    for setting in re.finditer(_SETTING, match["settings"]):
        if not setting["key"]:
            words.append(setting["word"].strip().lower())
        elif (key := setting["key"].lower()) in values or not (value := _unquoted(setting["value"])):
            raise NerMtlError(f"{key} takes one value, as in NAME:{key}=VALUE=PATH")
        else:
            values[key] = parse_label_map(value.removeprefix("[").removesuffix("]")) if key == "labels" else value
    return EntryText(name, words, values, match["path"] and _unquoted(match["path"]))


def parse_entries(text: str) -> list[EntryText]:
    return [_entry(match) for match in re.finditer(_ENTRY, text) if match[0].strip().rstrip(",")]


def parse_options(text: str) -> ReadOptions:
    """From options alone: `field=body:spans=found`."""
    entry, *others = parse_entries(f"_:{text}" if text else "_")
    if others or entry.words or entry.path is not None or "weight" in entry.values:
        raise NerMtlError(f"cannot read {text!r:.100} as KEY=VALUE:KEY=VALUE; the keys are {', '.join(OPTION_NAMES)}")
    return ReadOptions(**entry.values)
