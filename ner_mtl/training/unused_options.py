"""An option applies or is refused. This finds those that a run would not use."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from ner_mtl._internal.options import Config, read_config
from ner_mtl.data.task_spec import TaskEntry
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.folder import MANIFEST, ModelFolder
from ner_mtl.training.options import RunOptions

# Nobody writes this by hand, so it marks a config that was saved or printed.
DUMP_MARK = "trainer.barebones"
_ADJUSTABLE = {"bilstm": (), "transformer": ("frozen_layers", "freeze_embeddings", "frozen")}
_HEAD_FIELDS = {
    "mlp": ("hidden_size",),
    "nested": ("hidden_size", "max_width"),
    "relations": ("hidden_size", "reach", "pair_structure", "relation_weight"),
}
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


def _initial_model(init: str) -> ModelFolder:
    is_shipped = init == "shipped" and not Path(init, MANIFEST).exists()
    return ModelFolder(None if is_shipped else init, manifest_only=True)


def is_inherited(key: str) -> bool:
    """What to freeze is each run's own choice."""
    section, _, name = key.partition(".")
    return section in _ADJUSTABLE and not name.startswith(("frozen", "freeze"))


def inherited_options(options: RunOptions) -> dict[str, Any]:
    """The settings of the `--init` model's encoder, by dotted key."""
    if not options.init:
        return {}
    model = _initial_model(options.init)
    with model.reading():
        kind = model.encoder["kind"]
        settings = {f"{kind}.{name}": value for name, value in model.encoder["config"].items()}
    return {key: value for key, value in settings.items() if is_inherited(key)}


def _made_with(model: ModelFolder, init: str) -> dict[str, Any]:
    """What is known of the options that a model was made with."""
    path = RunFolder(model.path.resolve().parent).config
    saved = read_config(path) if path.is_file() else {}
    known = vars(RunOptions()) if init == "shipped" else {} if saved.get("init") else saved
    return {"encoder": model.encoder["kind"], **known}


def find_unused(options: RunOptions, values: dict[str, Any], entries: Sequence[TaskEntry] | None) -> Iterator[Unused]:
    """Each option that would have no effect, given or not. Without `entries`, any head is taken to be used."""
    model = _initial_model(options.init) if options.init else None
    kind = model.encoder["kind"] if model else "bilstm" if options.encoder == "bilstm" else "transformer"
    cause = "init" if model else "encoder"
    keys = [key for key in values if key.partition(".")[0] in _ADJUSTABLE.keys() - {kind}]
    keys += ["optimizer.transformer_learning_rate"] if kind == "bilstm" else ["vectors", "grammar"]
    yield from (Unused(key, f"the encoder is a {kind}", cause) for key in keys)
    if model:
        known = _made_with(model, str(options.init))
        for key in "encoder", "vectors", "grammar":
            if known.get(key) != values[key]:
                yield Unused(key, "the --init model has its own", cause)
        for key, value in inherited_options(options).items():
            if values.get(key, value) != value and key.partition(".")[2] not in _ADJUSTABLE[kind]:
                yield Unused(key, f"the --init model has {value}, which cannot change", cause)
    if entries is not None:
        heads = {entry.heads.entities for entry in entries} | {"relations" for one in entries if one.heads.relations}
        used = {name for head in heads for name in _HEAD_FIELDS.get(head, ())}
        for field in fields(options.heads):
            if field.name not in used:
                yield Unused(f"heads.{field.name}", "no task has a head that takes it", "tasks")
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
