"""An option applies or is refused. This finds those that a run would not use."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from ner_mtl._internal.options import Config, read_config
from ner_mtl.data.task_spec import TaskEntry
from ner_mtl.encoders.registry import ENCODERS, encoder_kind
from ner_mtl.heads import relations
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.registry import HEADS
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.training.old_tasks import initial_model, starts_from_shipped
from ner_mtl.training.options import RunOptions

# Nobody writes this by hand, so it marks a config that was saved or printed.
DUMP_MARK = "trainer.barebones"
_TRAINER_REASONS = {
    "trainer.use_distributed_sampler": "the tasks' own sampler shares out the batches",
    "trainer.default_root_dir": "logs and checkpoints go to --output",
    "trainer.limit_test_batches": "a test set is scored whole, or with --test false not at all",
    "trainer.limit_predict_batches": "training predicts nothing",
}


class Unused(NamedTuple):
    key: str
    reason: str
    cause: str = ""  # the option that makes it so


def is_inherited(key: str) -> bool:
    """What to freeze is each run's own choice."""
    section, _, name = key.partition(".")
    return section in ENCODERS and name not in ENCODERS[section].per_run


def inherited_options(options: RunOptions) -> dict[str, Any]:
    """The settings of the `--init` model's encoder, by dotted key."""
    if not options.init:
        return {}
    model = initial_model(options)
    with model.reading():
        kind = model.encoder["kind"]
        settings = {f"{kind}.{name}": value for name, value in model.encoder["config"].items()}
    # The shipped model's dropout suits the millions of words that it learnt from, and no corpus of a user's.
    own = [f"{kind}.{name}" for name in ENCODERS[kind].adjustable if starts_from_shipped(options)]
    return {key: value for key, value in settings.items() if is_inherited(key) and key not in own}


def _made_with(model: ModelFolder, init: str) -> dict[str, Any]:
    """What is known of the options that a model was made with."""
    path = RunFolder(model.path.resolve().parent).config
    saved = read_config(path) if path.is_file() else {}
    known = vars(RunOptions()) if init == "shipped" else {} if saved.get("init") else saved
    return {"encoder": model.encoder["kind"], **known}


def _of_encoders(options: RunOptions, values: dict[str, Any], model: ModelFolder | None) -> Iterator[Unused]:
    kind, cause = encoder_kind(options.encoder), "encoder"
    if model:
        with model.reading():
            kind, cause = ENCODERS[model.encoder["kind"]], "init"
    others = {key for other in ENCODERS.values() for key in other.takes}.difference(kind.takes)
    for key in values:
        if key in others or ((section := key.partition(".")[0]) in ENCODERS and section != kind.name):
            yield Unused(key, f"the encoder is a {kind.name}", cause)
    if model:
        known = _made_with(model, str(options.init))
        for key in "encoder", "vectors", "grammar":
            if known.get(key) != values[key]:
                yield Unused(key, "the --init model has its own", cause)
        for key, value in inherited_options(options).items():
            if values.get(key, value) != value and key.partition(".")[2] not in kind.adjustable:
                yield Unused(key, f"the --init model has {value}, which cannot change", cause)


def _of_frozen_encoder(
    options: RunOptions, values: dict[str, Any], model: ModelFolder, entries: Sequence[TaskEntry]
) -> Iterator[Unused]:
    has_idle_tasks = not (options.corrections or starts_from_shipped(options)) and model.tasks.keys() - {
        entry.name for entry in entries
    }
    if has_idle_tasks if options.freeze_encoder is None else options.freeze_encoder:
        for key, value in inherited_options(options).items():
            if values.get(key, value) != value:
                yield Unused(key, "the --init model's encoder is frozen, without --freeze_encoder false", "init")


def _of_heads(values: dict[str, Any], model: ModelFolder | None, entries: Sequence[TaskEntry]) -> Iterator[Unused]:
    """A head that the `--init` model has keeps its settings, so only their own values may be given for it."""
    used, kept = set(), {}
    for entry in entries:
        kind = HEADS[entry.heads.entities]
        section = "heads" if kind.options is HeadConfig else kind.name
        parts = {"spans": (section, kind.takes if section == "heads" else [one.name for one in fields(kind.options)])}
        if entry.heads.relations:
            parts["relations"] = "heads", relations.TAKES
            used.add("heads.relation_weight")
        for part, (section, names) in parts.items():
            saved = model.head_settings.get(entry.name, {}).get(part, {}) if model else {}
            for name, key in ((name, f"{section}.{name}") for name in names):
                if saved.get(name, values[key]) == values[key]:
                    used.add(key)
                else:
                    kept[key] = Unused(key, f"the --init model has {saved[name]}, which cannot change", "init")
    for key in values.keys() - used:
        if "." in key and ((section := key.partition(".")[0]) == "heads" or section in HEADS):
            yield kept.get(key) or Unused(key, "no task has a head that takes it", "tasks")


def find_unused(options: RunOptions, values: dict[str, Any], entries: Sequence[TaskEntry] | None) -> Iterator[Unused]:
    """Each option that would have no effect, given or not. Without `entries`, any head is taken to be used."""
    model = initial_model(options) if options.init else None
    if model and entries:
        yield from _of_frozen_encoder(options, values, model, entries)
    yield from _of_encoders(options, values, model)
    if entries is not None:
        yield from _of_heads(values, model, entries)
    if options.optimizer.target_learning_rate and not options.target:
        yield Unused("optimizer.target_learning_rate", "there is no --target", "target")
    for key, reason in _TRAINER_REASONS.items():
        if values[key] is not False:
            yield Unused(key, reason)


def is_overridden(given: Config, unused: Unused) -> bool:
    """Whether it comes from a file that was written for other runs too, so that it is dropped and not refused.

    That is a saved config, or a file whose encoder or tasks were changed from outside it.
    """
    file = _file_of(given, unused.key)
    is_changed = (unused.cause in given or unused.cause == "target") and _file_of(given, unused.cause) != file
    return is_from_dump(given, unused.key) or (is_changed and file is not None)


def is_from_dump(given: Config, key: str) -> bool:
    return DUMP_MARK in given and _file_of(given, DUMP_MARK) == _file_of(given, key)


def _file_of(given: Config, key: str) -> Path | None:
    return origin.path if (origin := given.origin(key)) else None
