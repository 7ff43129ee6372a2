"""Multi-task named-entity recognition for Russian."""

import os
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ner_mtl.runtime.tagger import Tagger

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# The public names, by the module that each is imported from when it is first used.
_EXPORTS = {
    "errors": "NerMtlError InputError",
    "document": "Document Span Relation",
    "runtime.tagger": "Tagger",
    "runtime.results": "Doc Entity",
    "runtime.chunks": "Tokenized",
    "data.raw_text": "TextOptions",
    "data.options": "ReadOptions",
    "data.task_spec": "Task",
    "data.tasks": "CorpusOnRequestError",
    "data.corpus_files": "read_corpus read_splits write_corpus",
    "data.conversion": "from_dataset from_docbin to_dataset to_docbin",
    "data.formats.registry": "CorpusFormat register_format",
    "data.inspection": "inspect_corpora Inspection",
    "output.registry": "OutputFormat register_output",
    "output.files": "tag_files",
    "encoders.registry": "EncoderKind register_encoder",
    "encoders.base": "Encoder EncoderSetup",
    "encoders.runtime": "EncoderRuntime",
    "heads.registry": "HeadKind register_head",
    "heads.base": "Head TaggingHead",
    "heads.runtime": "HeadRuntime",
    "runtime.folder": "ModelFolder",
    "evaluation.api": "evaluate",
    "evaluation.result": "Evaluation",
    "evaluation.factru": "write_factru_answers",
    "training.api": "fit Run",
    "recipes.silver.api": "silver Silver build_vocabulary",
    "recipes.silver.vocabulary.options": "VocabularyOptions",
    "recipes.distill.api": "distill DistillPlan",
    "recipes.distill.sources": "TextSource",
    "recipes.pretrain.api": "pretrain Pretrained compare_strategies StrategiesPlan",
    "recipes.pretrain.options": "PretrainOptions",
    "recipes.translate.api": "translate",
    "recipes.sweep.api": "sweep SweepPlan SweepReport",
    "recipes.benchmark.api": "benchmark BenchmarkPlan FailedRuns",
    "recipes.tables": "Report",
    "recipes.word2vec": "train_vectors",
    "integrations.http.api": "serve",
    "integrations.ray.api": "tag_dataset ray_connection",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def load(
    path: str | os.PathLike[str] | None = None,
    task: str | Sequence[str] | None = None,
    threads: int = 1,
    precision: Literal["int8", "fp32"] | None = None,
) -> "Tagger":
    """Open a model for tagging.

    Args:
        path: The `model` folder that training wrote. By default, the Russian model in this package.
        task: The task whose results are `doc.entities`, or several, of which that is the first.
        threads: Threads that run the network.
        precision: "fp32" gives exactly the trained network's tags. The default is "int8", where the model has it.
    """
    from ner_mtl.runtime.folder import ModelFolder
    from ner_mtl.runtime.tagger import Tagger

    return Tagger(ModelFolder(path), task, threads, precision)


def normalize(text: str, start: int = 0, end: int | None = None, label: str = "") -> str:
    """The nominative of `text[start:end]`. The rest of the text, and a label such as PER, help to settle it."""
    from ner_mtl.normal import normal_forms

    return normal_forms(text, [(start, len(text) if end is None else end, label)])[0]
