"""The options of `ner-mtl silver`. Each is a flag and a YAML key; the docstrings are their help."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from ner_mtl._internal.bounds import Count, OutOfRange, Positive, Range, Seed
from ner_mtl.data.raw_text import RecordFormat
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions

STAGES = ("vocabulary", "texts", "general", "match", "unify", "self_training", "corpus", "review")


def _check_label(label: str) -> None:
    if not (label.strip() and label.isprintable()) or label == "O":
        raise OutOfRange("must be a name, and not O")


@dataclass
class RawTextOptions:
    """The raw text. The summaries of Wikipedia's articles are added to it.

    Args:
        paths: Text, JSON Lines or CSV files, compressed or not, or folders of them.
        held_out: Corpora to leave out, as in --tasks, but for their training sets. Named corpora at hand always are.
        format: What one document is. By default each file's name decides, and plain text is a document a line.
        column: The field or column that has the text, or a list of several.
        encoding: The encoding of the text files, such as cp1251.
    """

    paths: list[str] = field(default_factory=list)
    held_out: str = ""
    format: RecordFormat | None = None
    column: str | list[str] | None = None
    encoding: str = "utf-8"


@dataclass
class GeneralOptions:
    """The model that finds people, places and other general entities.

    Args:
        model: A model folder, `default` for the one in the package, or `none`.
        task: The model's task to use, if not its default one.
    """

    model: str | None = "default"
    task: str | None = None


@dataclass
class UnifyOptions:
    """From two annotations to one. With `unknown` false, this is the paper's method.

    Args:
        label: For entries that have no label of their own.
        consistent: Give the mentions of one name its usual label.
        unknown: Mark doubtful stretches as unknown, where the paper has O.
        guess: With `unknown`, also label phrases like the entries, as far as hidden entries show that this works.
        reach: Guess at most this many times the matched words.
        trusted: Entries whose matches are never taken for everyday words, however frequent.
    """

    label: Annotated[str, _check_label] = "MISC"
    consistent: bool = True
    unknown: bool = True
    guess: bool = True
    reach: Annotated[float, Range(1)] | None = None
    trusted: list[str] = field(default_factory=list)


@dataclass
class SelfTrainingOptions:
    """A first model, trained on the partial labels, fills in the unknown stretches.

    Args:
        enabled: By default, only if another of these options is given.
        tokens: About how many tokens the first model trains on, over all its epochs.
        training: Further options of `python -m ner_mtl.train` for it, such as {threads: 1}.
    """

    enabled: bool | None = None
    tokens: Positive = 750_000
    training: dict[str, Any] = field(default_factory=dict)


@dataclass
class CorpusOptions:
    """The corpus that is written.

    Args:
        keep_empty: Keep the sentences that have no entity. By default, as `unify.unknown`.
        swaps: With `unify.unknown`, copy this many sentences for each rare entry, with it in place of a match.
            By default 3, and up to 15 if there are few.
        join: General corpora, as in --tasks, to add to it. Their labels should be those of the general model.
    """

    keep_empty: bool | None = None
    swaps: Count | None = None
    join: str = ""


@dataclass
class SilverOptions:
    """A labelled corpus from a vocabulary and raw text.

    Args:
        output: The folder for all stages' files. Run again with it to resume.
        seed: For swaps, for self-training, and for the sample on the review page.
        review_sentences: Sentences on the review page for each source of labels.
    """

    flags: ClassVar = "dotted"

    output: str = "runs/silver"
    seed: Seed = 1
    review_sentences: Positive = 40
    vocabulary: VocabularyOptions = field(default_factory=VocabularyOptions)
    texts: RawTextOptions = field(default_factory=RawTextOptions)
    general: GeneralOptions = field(default_factory=GeneralOptions)
    unify: UnifyOptions = field(default_factory=UnifyOptions)
    self_training: SelfTrainingOptions = field(default_factory=SelfTrainingOptions)
    corpus: CorpusOptions = field(default_factory=CorpusOptions)
