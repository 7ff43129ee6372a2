"""Self-distillation on replayed text, which keeps a model from forgetting."""

import random
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ner_mtl.data.corpus_files import read_corpus
from ner_mtl.document import Document
from ner_mtl.heads.base import joined
from ner_mtl.text.sentences import passage_ends
from ner_mtl.text.tokens import tokenize
from ner_mtl.training.module import MultiTaskModule
from ner_mtl.training.network import Network
from ner_mtl.training.options import RunOptions
from ner_mtl.training.passages import TrainingBatch
from ner_mtl.vectors.navec import frequent_words

_TEMPERATURE, _WEIGHT = 2, 2
_MOST_TEXTS, _MOST_WORDS = 20_000, 100_000

Passage = tuple[str, ...]


class Replay:
    """Passages to hold a model to. Each source has the same share of the batches."""

    def __init__(
        self, network: Network, own: Sequence[str], other: Sequence[str], earlier: Sequence[str], fixes: Sequence[str]
    ) -> None:
        """The old training text of the corrected tasks and of the others, earlier corrections, and the new ones."""
        self._network = network
        corrected = set(self._passages(fixes))
        self._own, other_passages, self._earlier = (
            [one for one in self._passages(texts) if one not in corrected] for texts in (own, other, earlier)
        )
        if is_made_up := not self._own:
            sample = [one.text for name in ("sample_news", "sample_business") for one in read_corpus(name)]
            self._own = self._passages(sample)
        # Made-up text is also in the pattern of the corrections, which stand for the model's own kind of text.
        self._frames = sorted(corrected)
        self._sources = [source for source in (self._own, self._own, other_passages) if source]
        self._words = frequent_words(_MOST_WORDS) if is_made_up else []

    def _passages(self, texts: Sequence[str]) -> list[Passage]:
        found = []
        for text in random.Random(0).sample(texts, min(len(texts), _MOST_TEXTS)):
            tokens = tokenize(text, self._network.language)
            ends = passage_ends(tokens.sentence_ends, self._network.encoder.context)
            found += [tuple(tokens.words[first:end]) for first, end in pairwise([0, *ends])]
        return sorted(found, key=len)

    def _made_up(self, passage: Iterable[str], rng: random.Random, share: float) -> Passage:
        def word(old: str) -> str:
            if not old.isalnum() or rng.random() > share:
                return old
            if old.isdecimal():
                return str(rng.randrange(10 ** min(len(old), 9)))
            new = self._words[int(len(self._words) ** rng.uniform(0.3, 1)) - 1]
            return new.upper() if old.isupper() else new.title() if old.istitle() or rng.random() < 0.1 else new

        return tuple(map(word, passage))

    def batch(self, tokens: int, seed: int) -> list[Passage]:
        rng = random.Random(seed)
        source = rng.choice(self._sources)
        # They are sorted by length, so neighbours need little padding.
        middle = rng.randrange(len(source))
        count = max(1, tokens // len(source[middle]))
        reach = max(count, len(source) // 10)
        passages = rng.choices(source[max(0, middle - reach) : middle + reach], k=count)
        if self._words and source is self._own:
            passages = [self._made_up(passage, rng, rng.uniform(0, 0.8)) for passage in passages]
            passages += [self._made_up(passage, rng, 0.8) for passage in rng.choices(self._frames, k=count // 8)]
        return passages + rng.sample(self._earlier, min(len(self._earlier), 4))


def _freeze_unheld(network: Network) -> None:
    """Weights that a head's scores do not show, such as a CRF's transitions, would drift unchecked."""
    for head in network.heads.values():
        if weights := [one for one in head.parameters() if one.requires_grad]:
            gradients = torch.autograd.grad(head(torch.zeros(2, head.input_size)).sum(), weights, allow_unused=True)
            for one, gradient in zip(weights, gradients, strict=True):
                one.requires_grad_(gradient is not None)


class ReplayingModule(MultiTaskModule):
    """Each step's loss adds how far all heads have moved from their first scores. There is no dropout."""

    def __init__(
        self, network: Network, dev: Mapping[str, Sequence[Document]], options: RunOptions, replay: Replay
    ) -> None:
        super().__init__(network, dev, options)
        _freeze_unheld(network)
        # In a list, it is no part of the checkpoint or of the optimiser.
        self._replay, self._former = replay, [deepcopy(network).requires_grad_(False).eval()]

    def on_train_epoch_start(self) -> None:
        self._former[0].to(self.device)
        for module in self.network.eval().modules():
            if isinstance(module, nn.RNNBase):  # or else cuDNN gives no gradient
                module.train()

    def _loss(self, batch: TrainingBatch) -> Tensor:
        seed = hash((self.options.seed_everything, self.global_step, self.global_rank))
        passages, (former,) = self._replay.batch(self.options.data.batch_tokens, seed), self._former
        lengths = np.array(list(map(len, passages)))
        states = joined(self.network(passages), lengths)
        with torch.no_grad():
            former_states = joined(former(passages), lengths)
        # A relation head reads the states themselves.
        has_relations = any(head.relations for head in self.network.heads.values())
        drift = has_relations * (states - former_states).square().mean(1).sum()
        for task, head in self.network.heads.items():
            new, old = (
                (scores.float() / _TEMPERATURE).log_softmax(-1)
                for scores in (head(states), former.heads[task](former_states))
            )
            drift = drift + _TEMPERATURE**2 * functional.kl_div(new, old, reduction="sum", log_target=True)
        return super()._loss(replace(batch, pairs=None)) + _WEIGHT * drift
