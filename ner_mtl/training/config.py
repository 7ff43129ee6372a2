"""A run's options from files, mappings and flags: checked, compared and written out."""

import json
import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonargparse import ActionYesNo, ArgumentParser

from ner_mtl._internal.options import (
    Config,
    Source,
    build_options,
    default_values,
    merge_sources,
    nested,
    parse_flags,
    parse_value,
)
from ner_mtl.data.label_map import parse_label_map
from ner_mtl.data.options import ReadOptions
from ner_mtl.data.task_spec import OPTION_NAMES, TaskEntry, Tasks, format_tasks, task_entries
from ner_mtl.encoders.registry import ENCODERS
from ner_mtl.heads.registry import HEADS
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.options import RunOptions, sections
from ner_mtl.training.unused_options import (
    DUMP_MARK,
    Unused,
    find_unused,
    inherited_options,
    is_from_dump,
    is_inherited,
    is_overridden,
)

log = logging.getLogger(__name__)

FULL_HELP = "--trainer.help"
PARSER_SETTINGS: dict[str, Any] = {
    "prog": "python -m ner_mtl.train",
    "usage": "%(prog)s [--config FILE] --tasks TASKS [options]",
    "description": "Train one encoder with a head for each task.",
    "exit_on_error": False,
    "allow_abbrev": False,
}
# Where and how a run happens, as against what it trains.
INCIDENTAL = "output", "resume", "threads", "skip_missing", "trainer.accelerator", "trainer.enable_progress_bar"
# `test` is among the run's own options, where it is also a switch.
CORPUS_KEYS = tuple(name for name in OPTION_NAMES if name != "test")
_TRAINER_DEFAULTS = {"gradient_clip_val": 1.0, "num_sanity_val_steps": 0, "enable_model_summary": False}


def add_run_options(parser: ArgumentParser) -> None:
    """Those that need no Lightning, which takes seconds to import."""
    parser.add_class_arguments(RunOptions, skip={"resume", "sections"})
    for name, options in sections().items():
        parser.add_class_arguments(options, name, instantiate=False)
    parser.add_argument("--resume", action=ActionYesNo, help="Go on with the run in --output from its last epoch.")
    group = parser.add_argument_group("How to read the tasks that are given by path; see `ner-mtl inspect --help`")
    for name in CORPUS_KEYS:
        kind = str | dict[str, str | None] if name == "labels" else str | int
        group.add_argument(f"--{name}", type=kind | None, metavar=name.upper())


def add_trainer_options(parser: ArgumentParser) -> None:
    from lightning.pytorch import Trainer

    parser.add_class_arguments(Trainer, "trainer", fail_untyped=False, instantiate=False, sub_configs=True)
    parser.set_defaults({f"trainer.{key}": value for key, value in _TRAINER_DEFAULTS.items()})


def _parser() -> ArgumentParser:
    return _parser_with(len(ENCODERS) + len(HEADS))


@cache
def _parser_with(kinds: int) -> ArgumentParser:
    """A kind that is registered later brings options of its own."""
    parser = ArgumentParser(**PARSER_SETTINGS)
    parser.add_argument("-c", "--config", action="config")
    add_run_options(parser)
    add_trainer_options(parser)
    return parser


def training_flags(flags: Sequence[str]) -> Config:
    """The options that flags of the training command give, for a command that passes them on."""
    return parse_flags(_parser(), flags)


def _is_object(value: Any) -> bool:
    try:
        json.dumps(value)
    except TypeError:
        return True
    return False


class TrainingConfig:
    """Every option of a run, with its type and bounds checked. `tasks` may still be empty.

    Attributes:
        given: The options that were stated, by dotted key. `fit` takes them as `options`.
        options: Ours, as dataclasses.
        values: Ours and the trainer's, by dotted key.
    """

    def __init__(self, given: Config) -> None:
        parser, self.given = _parser(), given
        self.options = build_options(RunOptions, parser, given)
        if isinstance(self.options.seed_everything, bool):
            self.options.seed_everything = 0  # as Lightning picks
        # A strategy or a profiler that was made in Python goes to the trainer as it is.
        self._objects = {key: given[key] for key in given if key.startswith("trainer.") and _is_object(given[key])}
        parsed = {key: parse_value(parser, given, key) for key in given if key not in self._objects}
        self._parsed = parser.parse_object(nested(parsed | {"seed_everything": self.options.seed_everything}))
        self.values = {key: value for key, value in self._parsed.items() if key != "config"}
        self.options.sections = {
            name: build_options(own, parser, given, f"{name}.") for name, own in sections().items()
        }
        for kind in ENCODERS.values():
            for key, problem in kind.conflicts(self.options.of(kind), self.options) if kind.conflicts else ():
                raise given.error(problem, f"{kind.name}.{key}")

    def __reduce__(self) -> tuple[Any, ...]:
        return TrainingConfig, (self.given,)

    def updated(self, changes: Mapping[str, Any], without: Sequence[str] = ()) -> "TrainingConfig":
        kept = Config({key: value for key, value in self.given.items() if key not in without}, self.given.origins)
        return resolve_options(kept, changes)

    def entries(self, tasks: Tasks | None = None) -> list[TaskEntry]:
        """`tasks`, or else the option's, with the corpus options as defaults for all but the named corpora."""
        if tasks is None and not self.options.tasks:
            advice = "such as --tasks persons1000,factru,pos or --tasks mine=path/to/corpus"
            raise self.given.error(f"say what to train on, {advice}", "tasks")
        stated = {key: self.values[key] for key in OPTION_NAMES if not isinstance(self.values[key], bool | None)}
        stated = {key: value if isinstance(value, dict) else str(value) for key, value in stated.items()}
        if isinstance(labels := stated.get("labels"), str):
            stated["labels"] = parse_label_map(labels)
        paths = {split: stated.pop(split) for split in ("train", "dev", "test") if split in stated}
        entries = task_entries(self.options.tasks if tasks is None else tasks, ReadOptions(**paths))
        if stated and all(entry.named for entry in entries):
            key = next(iter(stated))
            advice = f"For a named corpus, write {entries[0].name}:{key}=VALUE in --tasks"
            raise self.given.error(f"--{key} is for the tasks that are given by path, and there is none. {advice}", key)
        entries = [entry if entry.named else task_entries([entry], ReadOptions(**stated))[0] for entry in entries]
        for entry in entries:
            if entry.heads.entities not in HEADS:
                problem = f"{entry.name}: unknown head {entry.heads.entities!r:.60}; choose from {', '.join(HEADS)}"
                raise self.given.error(problem, "tasks")
        names = [entry.name for entry in entries]
        for key, name in [
            ("target", self.options.target),
            *(("data.weights", name) for name in self.options.data.weights),
        ]:
            if name is not None and name not in names:
                raise self.given.error(f"--{key} names {name!r}, which is not among the tasks: {', '.join(names)}", key)
        return entries

    def _unused(self, entries: Sequence[TaskEntry] | None = None) -> dict[str, Unused]:
        entries = entries or (self.entries() if self.options.tasks else None)
        return {each.key: each for each in find_unused(self.options, self.values, entries)}

    def applicable(self) -> Config:
        """`given`, without the options that this run would not use."""
        return self.updated({}, list(self._unused())).given

    def settled(self, entries: Sequence[TaskEntry]) -> "TrainingConfig":
        """As the run goes: with the settings of the `--init` model, and with no option that has no effect."""
        unused, dropped = self._unused(entries), defaultdict(list)
        for key in filter(unused.__contains__, self.given):
            if not is_overridden(self.given, unused[key]):
                raise self.given.error(f"--{key} does not apply, as {unused[key].reason}; leave it out", key)
            if self.values[key] != default_values(_parser())[key]:
                dropped[unused[key].reason].append(key)
        for reason, keys in dropped.items():
            log.warning("Not used, as %s: %s", reason, ", ".join(keys))
        inherited = {key: value for key, value in inherited_options(self.options).items() if key in self.values}
        return resolve_options(inherited, self.updated({}, list(unused)).given)

    def resumed(self, folder: Path) -> "TrainingConfig":
        """The options that the run in `folder` began with. Only the incidental ones may be given otherwise."""
        run = RunFolder(folder)
        saved = resolve_options(run.config)
        asked = resolve_options(saved.given, self.given).leaving_out(run.read_left_out())
        before = saved.essentials()
        for key, value in asked.essentials().items():
            if before[key] == value:
                continue
            unused = asked._unused().get(key)
            if not (unused and is_overridden(asked.given, unused)):
                problem = f"{folder} began with --{key} {before[key]}, which --resume cannot change"
                raise self.given.error(problem, key)
        return self.restored(folder)

    def restored(self, folder: Path) -> "TrainingConfig":
        """`resumed`, with no check."""
        file = merge_sources(_parser(), RunFolder(folder).config)
        saved = resolve_options(file)
        # 0.3.0 recorded settings of the encoder that it did not apply to an --init model.
        ignored = filter(is_inherited, saved.given) if saved.options.init and lists_everything(file) else ()
        changes = {key: value for key, value in self.given.items() if key in (*INCIDENTAL, *self._objects)}
        return saved.updated(changes, list(ignored))

    def leaving_out(self, tasks: Collection[str]) -> "TrainingConfig":
        entries = task_entries(self.options.tasks) if tasks else []
        if not any(entry.name in tasks for entry in entries):
            return self
        weights = {name: weight for name, weight in self.options.data.weights.items() if name not in tasks}
        kept = format_tasks(entry for entry in entries if entry.name not in tasks)
        return self.updated({"tasks": kept, "data.weights": weights})

    def run_options(self, entries: Sequence[TaskEntry]) -> RunOptions:
        """With the tasks as they are read, and their own weights."""
        data = self.options.data
        own = {entry.name: entry.weight * data.weights.get(entry.name, 1) for entry in entries if entry.weight}
        return replace(self.options, tasks=format_tasks(entries), data=replace(data, weights=data.weights | own))

    def trainer_options(self) -> dict[str, Any]:
        """With the callbacks, loggers and other classes that they name built."""
        objects = {key.removeprefix("trainer."): value for key, value in self._objects.items()}
        return vars(_parser().instantiate(self._parsed).trainer) | objects

    def essentials(self) -> dict[str, str]:
        """The options that two runs share if they are the same experiment."""
        return {key: str(value) for key, value in self.values.items() if key not in INCIDENTAL}

    def as_yaml(self) -> str:
        """Every option that applies but the folder, so that `--config` repeats the run elsewhere."""
        kept = self._parsed.clone()
        for key in "output", "resume", *self._unused(), *(key for key in CORPUS_KEYS if self.values[key] is None):
            kept.pop(key, None)
        values = yaml.safe_load(_parser().dump(kept, skip_unset=False, skip_validation=True))
        return yaml.safe_dump(
            {key: own for key, own in values.items() if own != {}}, allow_unicode=True, sort_keys=False
        )


def resolve_options(*sources: Source) -> TrainingConfig:
    """Check training options, and fill in the defaults. No task is needed, and nothing is read but the sources.

    Args:
        sources: YAML files, and mappings with dotted or nested keys. Later ones win. In each, `config` may name a
            file to start from, and `tasks` may be a list.
    """
    given = merge_sources(_parser(), *sources)
    if isinstance(given.get("tasks"), list):
        given["tasks"] = ",".join(map(str, given["tasks"]))
    if lists_everything(given):
        for key, default in default_values(_parser()).items():
            if key in given and given[key] == default and is_from_dump(given, key) and key != DUMP_MARK:
                del given[key]
    return TrainingConfig(given)


def lists_everything(given: Config) -> bool:
    """Whether these come from `--print_config` or a run of 0.3.0, which list defaults that nobody chose."""
    return DUMP_MARK in given and "trainer.use_distributed_sampler" in given
