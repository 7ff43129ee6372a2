"""The options of a training run. Each is a flag and a YAML key; the docstrings are their help."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

from ner_mtl._internal.bounds import Count, NonNegative, Positive, Range, Seed, Share
from ner_mtl.data.splitting.splits import FOLDS
from ner_mtl.encoders.registry import ENCODERS, EncoderKind
from ner_mtl.errors import NerMtlError
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.registry import HEADS, HeadKind
from ner_mtl.text.sentences import MAX_SENTENCE_TOKENS


@dataclass
class DataOptions:
    """Sampling and augmentation.

    Args:
        batch_tokens: Average tokens in a batch on each device; for a transformer, subwords. A batch holds one task.
        smoothing: A task's share of batches follows its size to this power: 1 is by size, 0 is equal shares.
        weights: Factors on the shares of tasks, such as {pos: 0.5}.
        min_epoch_batches: An epoch has at least this many batches, so small corpora are read several times in it.
        context: In training only, join neighbouring sentences up to this many tokens, as text without stops is read.
        lowercase: Share of training passages put in lower case.
        uppercase: Share of training passages put in capitals.
        unpunctuated: Share of training passages that lose their punctuation. Not for word labels or relations.
        surname_first: Share of Russian full names put surname first, in full or with initials, as in official papers.
        swap_mentions: Share of training entities replaced by another mention with the same label and ending.
    """

    batch_tokens: Positive = 800
    smoothing: Share = 0.8
    weights: dict[str, Annotated[float, Range(1e-9)]] = field(default_factory=dict)
    min_epoch_batches: Count = 50
    context: Annotated[int, Range(0, MAX_SENTENCE_TOKENS)] = 0
    lowercase: Share = 0.0
    uppercase: Share = 0.0
    unpunctuated: Share = 0.0
    surname_first: Share = 0.0
    swap_mentions: Share = 0.25


@dataclass
class OptimizerOptions:
    """AdamW and its schedule.

    Args:
        learning_rate: For the BiLSTM and the heads.
        target_learning_rate: In place of learning_rate on the batches of --target.
        transformer_learning_rate: For a transformer's own weights.
        warmup: Share of the steps over which the rates rise from zero.
        decay: Let the rates fall linearly to zero at the last step.
        weight_decay: Decoupled weight decay on matrices.
        average: Score and keep a moving average of the weights.
    """

    learning_rate: Share = 0.0075
    target_learning_rate: Share | None = None
    transformer_learning_rate: Share = 0.0001
    warmup: Share = 0.05
    decay: bool = True
    weight_decay: NonNegative = 0.042
    average: bool = True


@dataclass
class RunOptions:
    """What to train.

    Args:
        tasks: Corpora, separated by commas: a name (gareev, persons1000, factru, pos, nerel, nerel_bio, mspt, ranis_ja,
            wikiner), or name=path. Heads other than the flat CRF follow the name, as in nerel:nested or
            mine:mlp+relations=path.
        target: The task that selects the best epoch and is the model's default. Without it, the mean of all selects.
        select: The dev F1 that selects the best epoch. With relations, it is averaged with theirs on gold entities.
        folds: Cross-validate by document, with this many runs. The --target is dealt into folds, or else every task.
        encoder: bilstm, rubert, or the name or folder of any Hugging Face encoder.
        vectors: The BiLSTM's word vectors: navec, none, or a word2vec or fastText file.
        grammar: Add to each word's vector its parts of speech, name types and cases from pymorphy's dictionary.
        init: A model folder to add the tasks to, or `shipped` for the package's model. It decides the encoder.
        old_tasks: The corpora of the --init model's tasks, as in --tasks, if it has left its run's folder.
        freeze_encoder: Train only the heads. By default, true when --init has tasks that --tasks does not.
        corrections: Learn all of the corpora, and otherwise keep the --init model's answers. By default, true for up to
            1,000 new sentences on its own tasks.
        output: The run's folder. By default, a new one under runs/.
        patience: Stop after this many epochs without a better dev score.
        test: Score the test sets at the end. Turn it off while tuning. A path gives the test set of the one task.
        threads: CPU threads. By default, torch's choice.
        skip_missing: Leave out a corpus that is sent only on request and is not here, and train the other tasks.
        seed_everything: The random seed.
    """

    flags: ClassVar = "dotted"

    tasks: str = ""
    target: str | None = None
    select: Literal["micro", "macro"] = "micro"
    folds: Annotated[int, Range(FOLDS[0], FOLDS[-1])] | None = None
    encoder: str = "bilstm"
    vectors: str = "navec"
    grammar: bool = True
    init: str | None = None
    old_tasks: str | None = None
    freeze_encoder: bool | None = None
    corrections: bool | None = None
    output: str | None = None
    resume: bool = False
    patience: Positive = 10
    test: bool | str = True
    threads: Positive | None = None
    skip_missing: bool = True
    seed_everything: bool | Seed = 1
    heads: HeadConfig = field(default_factory=HeadConfig)
    data: DataOptions = field(default_factory=DataOptions)
    optimizer: OptimizerOptions = field(default_factory=OptimizerOptions)
    sections: dict[str, Any] = field(default_factory=dict)  # no option itself: the dataclasses of `sections()`

    def of(self, kind: EncoderKind | HeadKind) -> Any:
        """The options that an encoder or a head is built with."""
        return self.heads if kind.options is HeadConfig else self.sections.get(kind.name) or kind.options()


def sections() -> dict[str, type]:
    """The options that registered encoders and heads bring, by the first part of their keys."""
    found: dict[str, type] = {}
    kinds: list[EncoderKind | HeadKind] = [*ENCODERS.values(), *HEADS.values()]
    for kind in (kind for kind in kinds if kind.options is not HeadConfig):
        if kind.name in (*found, *RunOptions.__annotations__, "trainer", "config"):
            raise NerMtlError(f"an encoder or a head cannot be named {kind.name}, as other options are")
        found[kind.name] = kind.options
    return found
