"""BERT's masking, and its loss with the vocabulary's softmax at the masked places only."""

from collections.abc import Sequence
from math import exp
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ner_mtl._internal.progress import progress
from ner_mtl.recipes.pretrain.batches import Batch, Group, deal
from ner_mtl.recipes.pretrain.passages import Passages

_HELD_OUT_RATE, _HELD_OUT_BATCH_TOKENS = 0.15, 2048


class Masked(NamedTuple):
    input_ids: Tensor  # [passages, pieces]
    attention_mask: Tensor  # [passages, pieces]
    places: Tensor  # [masked], counted through all passages
    targets: Tensor  # [masked]


class Masker:
    def __init__(self, tokenizer: Any) -> None:
        self.mask_id, self.padding_id = tokenizer.mask_token_id, tokenizer.pad_token_id or 0
        self._is_ordinary = ~np.isin(np.arange(len(tokenizer)), tokenizer.all_special_ids)
        self._ordinary = np.flatnonzero(self._is_ordinary)

    def _group(self, passages: Group, rate: float, rng: np.random.Generator) -> Masked:
        lengths = np.array(list(map(len, passages)))
        is_real = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(is_real.shape, self.padding_id, np.int64)
        ids[is_real] = np.concatenate(passages)
        candidates = np.flatnonzero(is_real & self._is_ordinary[ids])
        places = np.sort(rng.permutation(candidates)[: max(1, round(rate * len(candidates)))])
        targets, draws = ids.flat[places], rng.random(len(places))
        ids.flat[places] = np.select(
            [draws < 0.8, draws < 0.9], [self.mask_id, rng.choice(self._ordinary, len(places))], targets
        )
        return Masked(*map(torch.from_numpy, (ids, is_real.astype(np.int64), places, targets)))

    def __call__(self, batch: Batch, rate: float, seed: Sequence[int]) -> list[Masked]:
        """Of the chosen pieces, 80% are hidden, 10% replaced at random and 10% left."""
        rng = np.random.default_rng(seed)
        return [self._group(passages, rate, rng) for passages in batch]


class MaskedLoss(nn.Module):
    """The summed cross entropy of any Hugging Face masked LM."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, groups: Sequence[Masked]) -> Tensor:
        device, encoder = self.model.device, self.model.base_model
        groups = [Masked(*(tensor.to(device, non_blocking=True) for tensor in group)) for group in groups]
        # One look-up and one softmax serve all groups, as each makes a gradient the size of the vocabulary.
        ids = [group.input_ids.flatten() for group in groups]
        embedded = self.model.get_input_embeddings()(torch.cat(ids)).split(list(map(len, ids)))
        inputs = [
            {"inputs_embeds": vectors.unflatten(0, group.input_ids.shape), "attention_mask": group.attention_mask}
            for group, vectors in zip(groups, embedded, strict=True)
        ]
        states = [encoder(**each).last_hidden_state for each in inputs[:-1]]

        def keep_masked(_: Any, __: Any, output: Any) -> None:
            every = zip(groups, [*states, output.last_hidden_state], strict=True)
            kept = [hidden.flatten(0, 1).index_select(0, group.places) for group, hidden in every]
            output.last_hidden_state = torch.cat(kept)[None]

        # Models build their heads differently, but all apply them to what the encoder returns.
        with encoder.register_forward_hook(keep_masked):
            logits = self.model(**inputs[-1]).logits.squeeze(0)
        return nn.functional.cross_entropy(logits, torch.cat([group.targets for group in groups]), reduction="sum")


@torch.no_grad()
def perplexity(loss: MaskedLoss, held_out: Passages, masker: Masker) -> float | None:
    """On masks that depend on the passages alone. None if they hold no known piece."""
    count = 1 + len(held_out.ids) // _HELD_OUT_BATCH_TOKENS
    total, masked = 0.0, 0
    loss.eval()
    batches = deal(held_out.every(1), [64, 128, 256, len(held_out.ids) + 512], count, np.random.default_rng(0))
    for number, batch in enumerate(progress(list(filter(None, batches)), "perplexity")):
        groups = masker(batch, _HELD_OUT_RATE, [number])
        total += loss(groups).item()
        masked += sum(len(group.targets) for group in groups)
    return exp(min(total / masked, 700)) if masked else None
