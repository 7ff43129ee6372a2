"""What to distil, from a YAML file and the command line."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, get_type_hints

from ner_mtl._internal.yaml_files import YamlFile
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.recipes.distill.sources import TextSource
from ner_mtl.recipes.plans import as_flags, check_tasks, read_plan

_KEYS = {
    "teachers": list,
    "texts": list,
    "exclude_tasks": str,
    "calibrate_on": str,
    "gold_repeats": int,
    "student": dict,
    "finish": dict,
}


@dataclass
class Plan:
    # Model folders, or training configs to make them from.
    teachers: list[Path] = field(default_factory=list)
    texts: list[TextSource] = field(default_factory=list)
    exclude_tasks: str = ""
    calibrate_on: str = ""
    gold_repeats: int = 3
    student_flags: list[str] = field(default_factory=list)
    # What changes in a second run, which goes on from the student. Without any, there is none.
    finish_flags: list[str] = field(default_factory=list)
    file: YamlFile | None = None

    def check(self) -> None:
        """Before the slow imports, and before a teacher takes hours."""
        if not self.teachers or not self.texts:
            raise NerMtlError("give --plan FILE with `teachers` and `texts`, or --teacher and --texts")
        for path in chain(self.teachers, map(TextSource.local_path, self.texts)):
            if not path.exists():
                raise InputError(path, "no such file or folder")


def _source(plan: YamlFile, place: int, item: Any) -> TextSource:
    settings, types = item if isinstance(item, dict) else {"path": item}, get_type_hints(TextSource)
    for key, value in ({"path": None} | settings).items():
        if key not in types:
            raise plan.error(f"unknown key {key!r}; a text's keys are {', '.join(types)}", "texts", place, key)
        if not isinstance(value, types[key]) or (key == "tokens" and value is not None and value < 1):
            raise plan.error(f"a text's {key} cannot be {value!r}", "texts", place, key)
    source = TextSource(**settings)
    if not source.is_address:
        source.path = str(plan.path.parent / source.path)
    return source


def load_plan(path: Path) -> Plan:
    """Teachers, texts and the student's `config` are relative to the file."""
    plan = read_plan(path, _KEYS)
    found = dict(plan.values)
    if found.get("gold_repeats", 0) < 0:
        raise plan.error("gold_repeats cannot be below 0", "gold_repeats")
    for key in filter(found.get, ("exclude_tasks", "calibrate_on")):
        check_tasks(plan, found[key], key)
    return Plan(
        [path.parent / str(teacher) for teacher in found.pop("teachers", [])],
        [_source(plan, place, item) for place, item in enumerate(found.pop("texts", []))],
        student_flags=as_flags(found.pop("student", {}), path.parent),
        finish_flags=as_flags(found.pop("finish", {}), path.parent),
        file=plan,
        **found,
    )
