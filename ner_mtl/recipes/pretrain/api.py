"""Pretraining, and the comparison of its strategies, as one call each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ner_mtl._internal.locks import owning
from ner_mtl._internal.logs import printable
from ner_mtl._internal.options import Config, load_options
from ner_mtl.data.task_spec import Tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.fitting import check_not_stated
from ner_mtl.recipes.inputs import Seeds, StrPath, TaskSpec, Texts, as_config, given, load_plan, task_spec, text_files
from ner_mtl.recipes.pretrain.options import PretrainOptions
from ner_mtl.recipes.tables import Report
from ner_mtl.run_folder import RunFolder

_CORPUS_NAMES = {"general": "general text", "texts": "domain text"}


@dataclass(frozen=True)
class Pretrained:
    """A pretrained encoder. It prints as its perplexities.

    Args:
        model: The Hugging Face folder, which `fit` takes as `encoder`.
        metrics: The contents of `metrics.json`. With several devices, it is empty in all processes but the first.
    """

    model: Path
    metrics: dict[str, Any]

    def __str__(self) -> str:
        lines = []
        for corpus, figures in self.metrics.get("perplexity", {}).items():
            before, after = (f"{figure:.2f}" if figure else "unknown" for figure in figures.values())
            lines.append(f"Held-out perplexity on {_CORPUS_NAMES[corpus]}: {before} before, {after} after")
        lines.append(f"To train on this encoder: python -m ner_mtl.train --encoder {printable(self.model)} --tasks ...")
        return "\n".join(lines)


@dataclass
class StrategiesPlan:
    """What `compare_strategies` trains.

    Args:
        task: The corpus to score on, with a relation head. Text that is scored is kept out of pretraining.
        seeds: Seeds of fine-tuning. Each encoder is pretrained once.
        pretraining: Options of `pretrain`.
        training: Options of `fit`, for fine-tuning on one device.
    """

    task: TaskSpec = ""
    seeds: Seeds = field(default_factory=lambda: [1, 2, 3])
    pretraining: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)


def _text_files(texts: Texts | None, general: Texts | None, output: Path) -> dict[str, list[str]]:
    return {name: text_files(own, output) for name, own in given(texts=texts, general=general).items()}


def pretrain(
    plan: StrPath | Mapping[str, Any] | PretrainOptions | None = None,
    *,
    model: StrPath | None = None,
    texts: Texts | None = None,
    general: Texts | None = None,
    output: StrPath | None = None,
    resume: bool = False,
    **options: Any,
) -> Pretrained:
    """Train a masked language model on raw text, as an encoder for `fit`.

    Args:
        plan: `PretrainOptions`, or a mapping or a YAML file of them. The other arguments override it.
        model: A Hugging Face model or folder to go on from, or "scratch" for a new BERT.
        texts: Domain text: a file or folder, or a list of texts, documents and `Path`s.
        general: General text, likewise.
        output: The run's folder, which must be new or empty.
        resume: Go on with the run in `output`, or start it if there is none.
        options: Any other of `PretrainOptions`, such as `epochs=5`.
    """
    sources = [as_config(plan), given(model=model, output=output), options]
    if not (output := load_options(PretrainOptions, *sources).output):
        raise NerMtlError("give the run's folder as --output DIR")
    folder = RunFolder(Path(output))
    saved = folder.config if resume and folder.config.exists() else None
    settled = load_options(PretrainOptions, saved, *sources, _text_files(texts, general, folder.path)).settled()

    from ner_mtl.recipes.pretrain.run import run_pretraining  # after the checks, as it takes seconds

    return Pretrained(folder.model, run_pretraining(settled, resume))


def compare_strategies(
    plan: StrPath | Mapping[str, Any] | StrategiesPlan | None = None,
    *,
    texts: Texts | None = None,
    general: Texts | None = None,
    task: Tasks | None = None,
    seeds: Sequence[int] | None = None,
    pretraining: Mapping[str, Any] | None = None,
    training: Mapping[str, Any] | None = None,
    output: StrPath = "runs/strategies",
) -> Report:
    """Pretrain the ten models of Ishigaki et al., fine-tune each, and give the paper's table.

    Args:
        plan: A `StrategiesPlan`, or a mapping or a YAML file of its keys. The other arguments override it.
        texts: Domain text, as for `pretrain`.
        general: General text.
        task: One task with a relation head, as for `fit`.
        seeds: Seeds of fine-tuning.
        pretraining: Options of `pretrain`, over the plan's.
        training: Options of `fit`, over the plan's.
        output: The folder for all runs and tables. A second call with it does what is left.
    """
    config, output = as_config(plan), Path(output)
    with owning(output):
        planned = load_plan(StrategiesPlan, config, task=task and task_spec(task, output), seeds=seeds)
        for own in Config(planned.training), Config(training):
            check_not_stated(own, ["tasks", "encoder", "seed_everything", "output"], "the comparison")
        options = load_options(PretrainOptions, planned.pretraining, pretraining, _text_files(texts, general, output))
        if not (planned.task and options.general and options.texts):
            raise NerMtlError("give --general FILE, --texts FILE and --task, here or in the plan")
        if options.strategy or options.vocabulary or options.nodes > 1:
            raise NerMtlError("each model has its own strategy and vocabulary, and trains on one machine")
        options = replace(options, output=str(output), cache=options.cache or str(output / "cache"))
        options.check_files()

        from ner_mtl.recipes.pretrain.strategies import Comparison

        return Comparison(options, [planned.training, training], planned.task).run(planned.seeds)
