"""The options of `ner-mtl silver`. Each is a flag and a YAML key; the docstrings are their help."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions

STAGES = ("vocabulary", "texts", "general", "match", "unify", "self_training", "corpus", "review")


@dataclass
class TextOptions:
    """The raw text. The summaries of Wikipedia's articles are added to it.

    Args:
        paths: Text, JSON Lines or CSV files, compressed or not, or folders of them.
        held_out: Corpora, as in --tasks, whose dev and test text is left out. Named corpora on this machine always are.
        format: What one document is. By default each file's name decides, and plain text is a document a line.
        column: The field or column that has the text.
    """

    paths: list[str] = field(default_factory=list)
    held_out: str = ""
    format: Literal["lines", "whole", "jsonl", "csv"] | None = None
    column: str | None = None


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
        guess: With `unknown`, also label phrases whose words are like those of the entries.
        reach: Words like those of the entries are taken to be at most this many times the matched words.
        trusted: Entries whose matches are never taken for everyday words, however frequent.
    """

    label: str = "MISC"
    consistent: bool = True
    unknown: bool = True
    guess: bool = True
    reach: float = 2.5
    trusted: list[str] = field(default_factory=list)


@dataclass
class SelfTrainingOptions:
    """A first model, trained on the partial labels, fills in the unknown stretches.

    Args:
        enabled: False leaves the unknown stretches to the final model.
        tokens: About how many tokens the first model trains on, over all its epochs.
        training: Further options of `python -m ner_mtl.train` for it, such as {threads: 1}.
    """

    enabled: bool = True
    tokens: int = 750_000
    training: dict[str, Any] = field(default_factory=dict)


@dataclass
class CorpusOptions:
    """The corpus that is written.

    Args:
        keep_empty: Keep the sentences that have no entity.
        join: General corpora, as in --tasks, to add to it. Their labels should be those of the general model.
    """

    keep_empty: bool = False
    join: str = ""


@dataclass
class SilverOptions:
    """A labelled corpus from a vocabulary and raw text.

    Args:
        output: The folder for all stages' files. Run again with it to resume.
        seed: For self-training, and for the sample on the review page.
        review_sentences: Sentences on the review page for each source of labels.
    """

    output: str = "runs/silver"
    seed: int = 1
    review_sentences: int = 40
    vocabulary: VocabularyOptions = field(default_factory=VocabularyOptions)
    texts: TextOptions = field(default_factory=TextOptions)
    general: GeneralOptions = field(default_factory=GeneralOptions)
    unify: UnifyOptions = field(default_factory=UnifyOptions)
    self_training: SelfTrainingOptions = field(default_factory=SelfTrainingOptions)
    corpus: CorpusOptions = field(default_factory=CorpusOptions)

    def check(self) -> None:
        self.vocabulary.check()
        if not (re.fullmatch(r"\S+", self.unify.label) and self.unify.label.isprintable()) or self.unify.label == "O":
            raise NerMtlError("`unify.label` must be one word, and not O")
        if not isinstance(self.self_training.training.get("trainer", {}), dict):
            raise NerMtlError("`trainer` in `self_training.training` needs options of its own, as `key: value`")
        counts = {
            "unify.reach": self.unify.reach,
            "self_training.tokens": self.self_training.tokens,
            "review_sentences": self.review_sentences,
        }
        for name, count in counts.items():
            if not count >= 1:
                raise NerMtlError(f"`{name}` must be at least 1")
        if not 0 <= self.seed < 2**32:
            raise NerMtlError("`seed` must be from 0 to 2^32 - 1")
