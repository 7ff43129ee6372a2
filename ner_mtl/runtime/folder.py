"""The model folder: a manifest, and the files that it vouches for."""

import json
import os
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from operator import index
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from numpy.typing import NDArray
from safetensors import safe_open

from ner_mtl._internal.registry import UnknownComponent
from ner_mtl.document import Language
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.tags import RelationSet, TagSet

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FORMAT, VERSION = "ner_mtl model", 2
MANIFEST, WEIGHTS = "model.json", "weights.safetensors"
SHIPPED = Path(__file__).parent.with_name("shipped")
_has_location = re.compile(rb"location(?<=[\0\x08]location)").search  # after the last byte of its length


def file_record(path: Path) -> dict[str, int]:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return {"bytes": path.stat().st_size, "crc32": crc}


def _weight_files(message: bytes) -> Iterator[str]:
    """The files that an ONNX graph, or a part of one, says its weights lie in."""
    if not _has_location(message):
        return
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.unknown_fields import UnknownFieldSet

    # With no schema: each is the value, field 2, of an entry whose key, field 1, is "location".
    unknown: Any = UnknownFieldSet(Empty.FromString(message))
    fields = [(field.field_number, field.data) for field in unknown]
    is_entry = (1, b"location") in fields
    for number, data in fields:
        if isinstance(data, bytes):
            yield from [data.decode()] if is_entry and number == 2 else _weight_files(data)


def head_graph_name(task_number: int, part: str) -> str:
    return f"head{task_number}.{part}.onnx"


def _task_record(name: str, tags: TagSet, settings: dict[str, Any]) -> dict[str, Any]:
    relations = tags.relations and tags.relations._asdict()
    return {"name": name, **asdict(tags), "relations": relations, "settings": settings}


def _names(names: Collection[str]) -> tuple[str, ...]:
    if not all(isinstance(name, str) for name in names):
        raise TypeError("a name or a label is not text")
    return tuple(names)


def _tag_set(task: dict[str, Any]) -> TagSet:
    """Version 1 has only a kind and labels."""
    if relations := task.get("relations"):
        type_pairs = tuple(map(tuple, relations["type_pairs"]))
        relations = RelationSet(_names(relations["labels"]), type_pairs, index(relations["reach"]))
    head, max_width = task.get("head", "crf"), index(task.get("max_width", 0))
    return TagSet(task["kind"], _names(task["labels"]), head, max_width, relations)


def write_manifest(
    folder: Path,
    encoder: dict[str, Any],
    tasks: dict[str, TagSet],
    head_settings: dict[str, dict[str, Any]],
    default_task: str,
    language: Language,
) -> None:
    """Describe a folder whose other files are all written."""
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "default_task": default_task,
        "language": language,
        "tasks": [_task_record(name, tags, head_settings[name]) for name, tags in tasks.items()],
        "encoder": encoder,
        "files": {path.name: file_record(path) for path in sorted(folder.iterdir())},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


class ModelFolder:
    """A model's files, checked against its manifest. Encoders and heads load themselves from it.

    Attributes:
        tasks: Each task's labels and heads.
        encoder: What the manifest says of the encoder: its "kind", its "config", and what its `save` returned.
    """

    def __init__(self, path: str | PathLike[str] | None, manifest_only: bool = False) -> None:
        """With `manifest_only`, the other files are neither checked nor offered."""
        self.path = path = SHIPPED if path is None or (path == "shipped" and not Path(path).exists()) else Path(path)
        if not self.path.is_dir():
            raise InputError(path, "no such model folder")
        if not (self.path / MANIFEST).exists():
            hint = f" Did you mean {self.path / 'model'}?" if (self.path / "model" / MANIFEST).exists() else ""
            raise InputError(path, f"not a model folder: it has no {MANIFEST}.{hint}")
        with self.reading():
            content = self._inside(MANIFEST).read_bytes()
            manifest, self.fingerprint = json.loads(content), zlib.crc32(content)
            if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                raise InputError(path, f"not a model folder: its {MANIFEST} is another program's")
            if manifest["version"] > VERSION:
                raise InputError(
                    path,
                    f"the model folder has version {manifest['version']}, and this release reads up to {VERSION}. "
                    "Upgrade ner_mtl.",
                )
            self.tasks = {task["name"]: _tag_set(task) for task in manifest["tasks"]}
            self.head_settings = {task["name"]: task.get("settings", {}) for task in manifest["tasks"]}
            self.default_task: str = manifest["default_task"]
            self.language: Language = manifest.get("language", "general")
            if self.language not in get_args(Language) or not _names(self.tasks):
                raise self._damaged(f"{MANIFEST} has an unknown language, or no tasks")
            self.encoder: dict[str, Any] = manifest["encoder"]
            self.files: dict[str, dict[str, int]] = {} if manifest_only else manifest["files"]
            for name, record in self.files.items():
                if file_record(self._inside(name)) != record:
                    raise self._damaged(f"{name} is cut short or changed")

    def _damaged(self, problem: str) -> InputError:
        return InputError(self.path, f"the model folder is damaged: {problem}. Copy it again.")

    def _inside(self, name: str) -> Path:
        path = (self.path / name).resolve()
        if path.parent != self.path.resolve():
            raise InputError(self.path, f"{name} leads out of the model folder, which must hold its own files")
        if not path.is_file():
            raise self._damaged(f"{name} is missing")
        return path

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Blame the folder for what goes wrong in the block. Its parsers share no narrower kind of error."""
        try:
            yield
        except UnknownComponent as error:
            problem = f"the model needs a package that is not installed or not imported: {error}"
            raise InputError(self.path, problem.partition("; choose from")[0]) from error
        except NerMtlError, PermissionError, ImportError, MemoryError:
            raise
        except Exception as error:
            raise self._damaged(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}") from error

    def file(self, name: str) -> Path:
        if name not in self.files:
            raise self._damaged(f"{MANIFEST} does not list {name!r:.100}")
        return self._inside(name)

    def arrays(self, name: str, prefix: str = "") -> dict[str, NDArray]:
        """The tensors of a safetensors file whose names start with `prefix`, by the rest of their names."""
        with safe_open(self.file(name), "numpy") as file:
            keys = file.keys()
            return {key.removeprefix(prefix): file.get_tensor(key) for key in keys if key.startswith(prefix)}

    def encoder_weights(self) -> dict[str, NDArray]:
        """By their names in the encoder's torch module."""
        return self.arrays(WEIGHTS, "encoder.")

    def head_weights(self, task: str) -> dict[str, NDArray]:
        """By their names in the head's torch module."""
        return self.arrays(WEIGHTS, f"head_list.{list(self.tasks).index(task)}.")

    def head_session(self, task: str, part: str, threads: int) -> "InferenceSession":
        """The graph that the task's head exported is the part "spans"."""
        return self.session(head_graph_name(list(self.tasks).index(task), part), threads)

    def session(self, name: str, threads: int) -> "InferenceSession":
        """An ONNX graph of the folder, ready to run."""
        import onnxruntime

        if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
            onnxruntime.disable_telemetry_events()  # in case it was imported before this package
        for weights in set(_weight_files(self.file(name).read_bytes())):
            self.file(weights)  # ONNX Runtime 1.23 would read any file that the graph names
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it keeps a plan for every shape of batch
        return onnxruntime.InferenceSession(self.file(name), options, ["CPUExecutionProvider"], enable_fallback=False)
