"""A Hugging Face encoder, pooled to one vector a word."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ner_mtl.encoders.base import Encoder, EncoderSetup
from ner_mtl.encoders.transformer import KIND
from ner_mtl.encoders.transformer.options import TransformerConfig
from ner_mtl.encoders.transformer.subwords import SubwordFeatures
from ner_mtl.errors import NerMtlError
from ner_mtl.nn.recurrent import TopLstm
from ner_mtl.runtime.folder import ModelFolder


class TransformerEncoder(Encoder):
    """A word's vector is that of one of its subwords, and a passage's is that of its opening piece."""

    kind = KIND.name

    def __init__(self, config: TransformerConfig, features: SubwordFeatures, transformer: nn.Module) -> None:
        """`transformer` is a `transformers.PreTrainedModel`."""
        super().__init__(config)
        self.features, self.transformer = features, transformer
        self.output_size = transformer.config.hidden_size  # type: ignore[union-attr,assignment]
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = TopLstm(self.output_size, config.lstm_size, config.dropout) if config.lstm_size else None
        self.output_size = 2 * config.lstm_size or self.output_size
        self._remembered: dict[tuple[str, ...], Tensor] | None = None

    @classmethod
    def new(cls, config: TransformerConfig, setup: EncoderSetup) -> Encoder:
        from ner_mtl.encoders.transformer.pretrained import load_pretrained

        subword = config.subword or ("last" if setup.reads_last_subword else "first")
        return load_pretrained(setup.name, replace(config, subword=subword))

    @classmethod
    def load(cls, config: TransformerConfig, folder: ModelFolder) -> Encoder:
        from ner_mtl.encoders.transformer.export import load_transformer

        return load_transformer(config, folder)

    def save(self, folder: Path) -> dict[str, Any]:
        from ner_mtl.encoders.transformer.export import save_transformer

        return save_transformer(self, folder)

    def freeze_parts(self) -> None:
        """Models name their parts differently, but all keep their layers in their first list of modules."""
        stack = next((part for part in self.transformer.modules() if isinstance(part, nn.ModuleList)), nn.ModuleList())
        if (layers := self.config.frozen_layers) > len(stack):
            raise NerMtlError(f"cannot freeze {layers} layers: the encoder has {len(stack)}")
        stack[:layers].requires_grad_(False)
        for name, weights in self.transformer.named_parameters():
            if self.config.frozen or (self.config.freeze_embeddings and "embeddings" in name):
                weights.requires_grad_(False)
        self._remembered = {} if self.config.frozen else None

    def pretrained_parameters(self) -> Iterable[Tensor]:
        return self.transformer.parameters()

    def input_length(self, words: Sequence[str]) -> int:
        return self.features([words]).input_ids.size

    def inputs(self, passages: Sequence[Sequence[str]]) -> tuple[Tensor, ...]:
        return tuple(map(torch.from_numpy, self.features(passages, with_opening=True)))

    def read(self, passages: Sequence[Sequence[str]]) -> Tensor:
        return self.summarized(passages)[0]

    def summarized(self, passages: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        lengths = torch.tensor([len(words) for words in passages], device=next(self.parameters()).device)
        if self._remembered is None:
            states = self.run(self.inputs(passages))
        else:
            states = self._on_top(self._recall(passages, self._remembered, lengths.device), lengths + 1)
        return states[:-1], states[lengths, range(len(passages))]

    def _recall(
        self, passages: Sequence[Sequence[str]], known: dict[tuple[str, ...], Tensor], device: torch.device
    ) -> Tensor:
        if new := [words for words in map(tuple, passages) if words not in known]:
            self.transformer.eval()
            states = self._words(*(tensor.to(device) for tensor in self.inputs(new))).half().cpu()
            known.update((words, states[: len(words) + 1, row].clone()) for row, words in enumerate(new))
        return nn.utils.rnn.pad_sequence([known[tuple(words)] for words in passages]).to(device, torch.float32)

    def _words(self, input_ids: Tensor, attention_mask: Tensor, word_places: Tensor) -> Tensor:
        pieces = self.transformer(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return nn.functional.embedding(word_places, pieces.flatten(0, 1))

    def _on_top(self, states: Tensor, lengths: Tensor) -> Tensor:
        return self.dropout(states if self.lstm is None else self.lstm(states, lengths))

    def forward(self, input_ids: Tensor, attention_mask: Tensor, word_places: Tensor) -> Tensor:
        """After each passage's words comes the vector of its opening piece."""
        lengths = 2 + (word_places[1:] != word_places[-1]).sum(0)
        return self._on_top(self._words(input_ids, attention_mask, word_places), lengths)
