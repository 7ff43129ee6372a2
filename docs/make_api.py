"""Writes api.md from the docstrings of the names that `ner_mtl` exports."""

import dataclasses
import inspect
import re
from collections import defaultdict
from pathlib import Path

import ner_mtl

SECTIONS = {
    "Tagging": "runtime normal output.files",
    "Corpora": "document data",
    "Training and evaluation": "training evaluation",
    "Recipes": "recipes",
    "Serving": "integrations",
    "Components": "encoders heads output data.formats.registry runtime.folder",
    "Errors": "errors",
}
_IN_BRIEF = "Components", "Errors"
_SECTION_OF = {f"ner_mtl.{module}": title for title, modules in SECTIONS.items() for module in modules.split()}
_OPENING = """# API reference

All of these are `ner_mtl.NAME`, and typed. `help()` also shows their types,
each plan's options, and all about [components](extending.md).
This page is made from the docstrings by `docs/make_api.py`.
"""


def _arguments(function: object) -> str:
    shown = []
    for one in inspect.signature(function).parameters.values():
        if one.kind is one.KEYWORD_ONLY and not any(name.startswith("*") for name in shown):
            shown.append("*")
        if one.name != "self":
            stars = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "")
            is_plain = isinstance(one.default, str | int | None) and one.name != "threads"  # that may follow the cores
            default = repr(one.default) if is_plain else "…"
            shown.append(stars + one.name + f"={default}" * (one.default is not one.empty))
    return ", ".join(shown)


def _prose(thing: object, in_full: bool = True) -> str:
    text, _, fields = re.sub(r"\n(Args|Attributes):\n", "\0\n", inspect.getdoc(thing) or "", count=1).partition("\0")
    fields = re.sub(r"\n    (\S+): ", r"\n- `\1`: ", re.sub(r"\n {5,}", " ", fields))
    return f"{text.strip()}\n{fields if in_full else ''}".strip()


def _entry(name: str, thing: object) -> str:
    if not inspect.isclass(thing):
        return f"### {name}\n\n`{name}({_arguments(thing)})`\n\n{_prose(thing)}\n"
    fields = [one.name for one in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else None
    fields = [one for one in fields or getattr(thing, "_fields", ()) if not one.startswith("_")]
    prose = _prose(thing, in_full=not re.search("(Plan|Options|Source)$", name))
    lines = [f"### {name}\n", *([f"`{name}({', '.join(fields)})`\n"] if fields else []), prose]
    for key, member in vars(thing).items():
        function = getattr(member, "fget", None) or getattr(member, "func", None) or getattr(member, "__func__", member)
        if inspect.isfunction(function) and function.__doc__ and (key == "__call__" or not key.startswith("_")):
            call = f"({_arguments(getattr(thing, key))})" if callable(getattr(thing, key)) else ""
            lines.append(f"\n**`.{key}{call}`** {_prose(function, in_full=False)}")
    return "\n".join(lines) + "\n"


def reference() -> str:
    entries = defaultdict(list)
    for name in sorted(ner_mtl.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(ner_mtl, name)
        module = max((one for one in _SECTION_OF if thing.__module__.startswith(one)), key=len)
        title, summary = _SECTION_OF[module], _prose(thing).partition("\n")[0]
        entries[title].append(f"- `{name}`: {summary}" if title in _IN_BRIEF else _entry(name, thing))
    return "\n".join([_OPENING, *(f"## {title}\n\n" + "\n".join(entries[title]).strip() + "\n" for title in SECTIONS)])


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), encoding="utf-8")
