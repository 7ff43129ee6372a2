"""Multi-task named-entity recognition for Russian."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ner_mtl.runtime.tagger import Tagger

# ONNX Runtime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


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
