"""The options of a pretraining run. Each is a flag and a YAML key."""

# ruff: noqa: RUF009 (`_option` makes a field)
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from math import inf
from pathlib import Path
from typing import Any, Literal

import yaml
from jsonargparse import ArgumentParser

from ner_mtl._internal.old_options import options_parser, parse_flags
from ner_mtl.data.raw_text import RecordFormat, RecordReader
from ner_mtl.document import Language
from ner_mtl.errors import NerMtlError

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


def _option(default: Any, summary: str, low: float | None = None, high: float = inf) -> Any:
    return field(default=default, metadata={"help": summary, "low": low, "high": high})


@dataclass(frozen=True)
class PretrainOptions:
    model: str = _option("", f"a Hugging Face model or folder to go on from, or `{SCRATCH}` for a new BERT")
    output: str = _option("", "the run's folder; the encoder goes to OUTPUT/model")
    texts: tuple[str, ...] = _option((), "domain text, translated or not: text, JSON Lines or CSV files, or folders")
    general: tuple[str, ...] = _option((), "general text, in the same formats")
    format: RecordFormat | None = _option(None, "how to read the files; by their names if not given")
    field: str | None = _option(None, "the field or column with the text, if not text, content, body or текст")
    language: Language | None = _option(None, "how to split words; detected if not given")
    exclude_tasks: str | None = _option(None, "leave out texts that repeat these tasks' dev or test text")
    exclude_train: bool = _option(False, "leave out their training text too, as cross-validation needs")
    held_out: float = _option(0.05, "share of the texts, up to 1,000 of them, that measure perplexity", 0, 0.5)
    strategy: Strategy | None = _option(None, "which text trains; all that is given, mixed, if not named")
    vocabulary: Vocabulary | None = _option(None, "which text gives the pieces; the model's own stay if not named")
    vocabulary_size: int = _option(32_104, "most pieces in a vocabulary; concat joins two of this size", 32, 10**6)
    layers: int = _option(12, "of a new BERT", 1, 96)
    hidden_size: int = _option(768, f"of a new BERT, which has an attention head for each {HEAD_SIZE}", 16, 8192)
    local_start: bool = _option(False, "a new BERT starts out attending to neighbours, which speeds up short runs")
    epochs: int = _option(3, "passes over the text in each stage; 0 only changes the vocabulary", 0)
    max_steps: int | None = _option(None, "end each stage after this many steps", 1)
    buckets: tuple[int, ...] = _option((128, 256, 384, 512), "passage lengths; a batch draws on all buckets")
    batch_tokens: int = _option(2048, "average subwords in a batch on each device", 16)
    accumulate: int = _option(1, "batches in a step on each device", 1)
    mask_rate: float = _option(0.15, "share of the subwords to predict", 0.01, 0.9)
    learning_rate: float = _option(0.0001, "AdamW's highest; it falls linearly to zero", 0, 1)
    warmup: float = _option(0.06, "share of the steps over which the rate rises", 0, 1)
    weight_decay: float = _option(0.01, "decoupled, on matrices", 0, 1)
    dropout: float | None = _option(None, "on hidden states; the model's own if not given", 0, 0.99)
    attention_dropout: float = _option(0.0, "at 0, a CPU can use its fused attention kernel", 0, 0.99)
    freeze_embeddings: bool = _option(False, "leave the subword embeddings untrained")
    seed: int = _option(1, "for new weights, order, masks and dropout", 0, 2**32 - 1)
    precision: Literal["32-true", "bf16-mixed"] = _option("32-true", "bf16 needs a GPU, AVX-512 BF16 or AMX")
    accelerator: str = _option("auto", "cpu, gpu or auto")
    devices: int = _option(1, "on each machine; more than one uses DDP", 1)
    nodes: int = _option(1, "machines, which must share the output folder", 1)
    threads: int | None = _option(None, "CPU threads; torch's choice if not given", 1)
    checkpoint_minutes: float = _option(10.0, "time between checkpoints; a stop also writes one", 0)
    cache: str | None = _option(None, "keep tokenised text and vocabularies in this folder, for other runs")

    def essentials(self) -> dict[str, Any]:
        """The options that two runs share if they are the same experiment."""
        return {key: value for key, value in asdict(self).items() if key not in _INCIDENTAL}

    def as_yaml(self) -> str:
        """Every option but the folder, so that `--config` repeats the run elsewhere."""
        values = {key: value for key, value in asdict(self).items() if key != "output"}
        return yaml.safe_dump(values, allow_unicode=True, sort_keys=False)

    def check_ranges(self) -> None:
        for option in fields(self):
            value, low, high = getattr(self, option.name), option.metadata["low"], option.metadata["high"]
            if low is not None and value is not None and not low <= value <= high:
                allowed = f"at least {low}" if high == inf else f"from {low} to {high}"
                raise NerMtlError(f"{flag(option.name)} must be {allowed}, not {value}")
        if not (min(self.buckets, default=0) > 0 and _SHORTEST_WINDOW <= max(self.buckets) <= _LONGEST_WINDOW):
            raise NerMtlError(f"--buckets needs lengths above 0, the longest {_SHORTEST_WINDOW} to {_LONGEST_WINDOW}")
        if self.hidden_size % (HEAD_SIZE if self.hidden_size > 2 * HEAD_SIZE else 4):
            raise NerMtlError(f"--hidden-size must be a multiple of {HEAD_SIZE}, or of 4 up to {2 * HEAD_SIZE}")

    def check_files(self) -> None:
        RecordReader([*self.general, *self.texts])

    def settled(self) -> "PretrainOptions":
        """Checked, with every choice made, and with paths that hold in any working folder."""
        from ner_mtl.data.tasks import task_sources  # too slow for --help

        self.check_ranges()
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


def make_parser() -> ArgumentParser:
    description = "Train a masked language model on raw text, as an encoder for --encoder."
    parser = options_parser("pretrain", "--model NAME --texts FILE... --output DIR", description)
    for option in fields(PretrainOptions):
        settings = {"type": option.type, "default": option.default, "help": option.metadata["help"]}
        if isinstance(option.default, tuple):
            settings |= {"type": option.type.__args__[0], "nargs": "*", "default": list(option.default)}  # type: ignore[union-attr]
        elif option.type is bool:
            settings |= {"nargs": "?", "const": True}
        parser.add_argument(flag(option.name), **settings)
    return parser


def parse_options(flags: Sequence[str]) -> PretrainOptions:
    def built(values: dict[str, Any]) -> PretrainOptions:
        values = {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
        return PretrainOptions(**values)

    return built(parse_flags(make_parser(), flags, lambda values: built(values).check_ranges()))
