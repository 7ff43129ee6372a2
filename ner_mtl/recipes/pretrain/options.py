"""The options of a pretraining run. Each is a flag and a YAML key."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import yaml

from ner_mtl._internal.bounds import Count, Dropout, NonNegative, OutOfRange, Positive, Range, Seed, Share
from ner_mtl.data.io.decoding import codec_name
from ner_mtl.data.raw_text import RecordFormat, RecordReader, TextOptions
from ner_mtl.data.tasks import task_sources
from ner_mtl.document import Language
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.inputs import TaskSpec, is_from_memory

SCRATCH = "scratch"
HEAD_SIZE = 64
_SHORTEST_WINDOW, _LONGEST_WINDOW = 64, 8192
Strategy = Literal["general", "trans", "mix", "pipeline"]
Vocabulary = Literal["keep", "general", "trans", "mix", "concat"]

# The corpora that each strategy and vocabulary reads, by the names of their options.
_CORPORA = {"keep": [], "general": ["general"], "trans": ["texts"]}
# Where and how a run happens, as against what it trains.
_INCIDENTAL = ("output", "cache", "threads", "accelerator", "checkpoint_minutes")


def corpora_of(choice: Strategy | Vocabulary | None) -> list[str]:
    return _CORPORA.get(choice or "keep", ["general", "texts"])


def _check_buckets(buckets: tuple[int, ...]) -> None:
    if not _SHORTEST_WINDOW <= max(buckets, default=0) <= _LONGEST_WINDOW:
        raise OutOfRange(f"needs a longest length of {_SHORTEST_WINDOW} to {_LONGEST_WINDOW}")


def _check_hidden_size(size: int) -> None:
    if size % (HEAD_SIZE if size > 2 * HEAD_SIZE else 4):
        raise OutOfRange(f"must be a multiple of {HEAD_SIZE}, or of 4 up to {2 * HEAD_SIZE}")


@dataclass(frozen=True)
class PretrainOptions:
    """What to pretrain, and how.

    Args:
        model: A Hugging Face model or folder to go on from, or `scratch` for a new BERT.
        output: The run's folder. The encoder goes to OUTPUT/model.
        texts: Domain text, translated or not: text, JSON Lines, CSV or Parquet files, or folders.
        general: General text, in the same formats.
        format: What one text is; by the files' names if not given. The flag is also --from.
        field: The key or column with the text, if not text, content, body or текст. There may be several.
        encoding: The encoding of the files, such as cp1251.
        language: How to split words; detected if not given.
        exclude_tasks: Leave out texts that repeat these tasks' dev or test text.
        exclude_train: Leave out their training text too, as cross-validation needs.
        held_out: Share of the texts, up to 1,000 of them, that measure perplexity.
        strategy: Which text trains; all that is given, mixed, if not named.
        vocabulary: Which text gives the pieces; the model's own stay if not named.
        vocabulary_size: Most pieces in a vocabulary; concat joins two of this size.
        layers: Of a new BERT.
        hidden_size: Of a new BERT, which has an attention head for each 64.
        local_start: A new BERT starts out attending to neighbours, which speeds up short runs.
        epochs: Passes over the text in each stage; 0 only changes the vocabulary.
        max_steps: End each stage after this many steps.
        buckets: Passage lengths. A batch draws on all buckets, and a longer text is cut between sentences.
        batch_tokens: Average subwords in a batch on each device.
        accumulate: Batches in a step on each device.
        mask_rate: Share of the subwords to predict.
        learning_rate: AdamW's highest; it falls linearly to zero.
        warmup: Share of the steps over which the rate rises.
        weight_decay: Decoupled, on matrices.
        dropout: On hidden states; the model's own if not given.
        attention_dropout: At 0, a CPU can use its fused attention kernel. The saved model keeps this value.
        freeze_embeddings: Leave the subword embeddings untrained, which are most of a multilingual model.
        seed: For new weights, order, masks and dropout.
        precision: bf16 needs a GPU, AVX-512 BF16 or AMX.
        accelerator: cpu, gpu or auto.
        devices: On each machine; more than one uses DDP.
        nodes: Machines, which must share the output and cache folders.
        threads: CPU threads; torch's choice if not given.
        checkpoint_minutes: Time between checkpoints; a stop also writes one.
        cache: Keep tokenised text and vocabularies in this folder, for other runs.
    """

    flags: ClassVar = "dashed"

    model: str = ""
    output: str = ""
    texts: tuple[str, ...] = ()
    general: tuple[str, ...] = ()
    format: RecordFormat | None = None
    field: str | list[str] | None = None
    encoding: Annotated[str, codec_name] = "utf-8"
    language: Language | None = None
    exclude_tasks: TaskSpec | None = None
    exclude_train: bool = False
    held_out: Annotated[float, Range(0, 0.5)] = 0.05
    strategy: Strategy | None = None
    vocabulary: Vocabulary | None = None
    vocabulary_size: Annotated[int, Range(32, 10**6)] = 32_104
    layers: Annotated[int, Range(1, 96)] = 12
    hidden_size: Annotated[int, Range(16, 8192), _check_hidden_size] = 768
    local_start: bool = False
    epochs: Count = 3
    max_steps: Positive | None = None
    buckets: Annotated[tuple[Positive, ...], _check_buckets] = (128, 256, 384, 512)
    batch_tokens: Annotated[int, Range(16)] = 2048
    accumulate: Positive = 1
    mask_rate: Annotated[float, Range(0.01, 0.9)] = 0.15
    learning_rate: Share = 0.0001
    warmup: Share = 0.06
    weight_decay: Share = 0.01
    dropout: Dropout | None = None
    attention_dropout: Dropout = 0.0
    freeze_embeddings: bool = False
    seed: Seed = 1
    precision: Literal["32-true", "bf16-mixed"] = "32-true"
    accelerator: str = "auto"
    devices: Positive = 1
    nodes: Positive = 1
    threads: Positive | None = None
    checkpoint_minutes: NonNegative = 10.0
    cache: str | None = None

    @property
    def reading(self) -> TextOptions:
        return TextOptions(self.format, self.field, self.encoding)

    def essentials(self) -> dict[str, Any]:
        """The options that two runs share if they are the same experiment."""
        return {key: value for key, value in asdict(self).items() if key not in _INCIDENTAL}

    def as_yaml(self) -> str:
        """Every option but the folder, so that `--config` repeats the run elsewhere."""
        values = {key: value for key, value in asdict(self).items() if key != "output"}
        return yaml.safe_dump(values, allow_unicode=True, sort_keys=False)

    def check_files(self) -> None:
        RecordReader([*self.general, *self.texts])

    def settled(self) -> "PretrainOptions":
        """Checked, with every choice made, and with paths that hold in any working folder."""
        if not (self.model and self.output and (self.texts or self.general)):
            raise NerMtlError(f"give --texts FILE, --output DIR, and --model with a name, a folder or `{SCRATCH}`")
        strategy = self.strategy or ("mix" if self.texts and self.general else "trans" if self.texts else "general")
        natural: Vocabulary = "concat" if strategy in ("mix", "pipeline") else strategy
        vocabulary = self.vocabulary or (natural if self.model == SCRATCH else "keep")
        if (self.model, vocabulary) == (SCRATCH, "keep"):
            raise NerMtlError("a new model has no vocabulary to keep; choose another --vocabulary")
        for name, choice in ("strategy", strategy), ("vocabulary", vocabulary):
            if missing := [corpus for corpus in corpora_of(choice) if not getattr(self, corpus)]:
                raise NerMtlError(f"--{name} {choice} needs --{missing[0]} FILE")
        if self.freeze_embeddings and vocabulary != "keep":
            raise NerMtlError("a new vocabulary's embeddings need training; leave out --freeze-embeddings")
        if self.exclude_train and not self.exclude_tasks:
            raise NerMtlError("--exclude-train needs the tasks, as --exclude-tasks")
        for path in (*self.texts, *self.general):
            if path == "-" or Path(path).is_fifo():
                raise NerMtlError("pretraining reads its text more than once, so it needs files and not a pipe")
            if is_from_memory(path) and self.reading != TextOptions():
                raise NerMtlError("format, field and encoding are for files, and some of these texts are in memory")
        self.check_files()
        return replace(
            self,
            model=_absolute(self.model) if self.model != SCRATCH and Path(self.model).is_dir() else self.model,
            texts=tuple(map(_absolute, self.texts)),
            general=tuple(map(_absolute, self.general)),
            cache=self.cache and _absolute(self.cache),
            exclude_tasks=self.exclude_tasks and ",".join(task_sources(self.exclude_tasks).values()),
            strategy=strategy,
            vocabulary=vocabulary,
            buckets=tuple(sorted(set(self.buckets))),
        )


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().resolve())


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
