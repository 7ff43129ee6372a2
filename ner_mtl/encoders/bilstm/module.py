"""Character CNN and word vectors, under a bidirectional LSTM."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ner_mtl.encoders.base import Encoder, EncoderSetup
from ner_mtl.encoders.bilstm import KIND
from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.encoders.bilstm.features import WordFeatures
from ner_mtl.encoders.bilstm.options import BiLstmConfig
from ner_mtl.nn.dropout import Dropout
from ner_mtl.nn.padding import side_by_side
from ner_mtl.nn.recurrent import both_ways
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.text.spelling import fold
from ner_mtl.vectors.grammar import with_grammar
from ner_mtl.vectors.table import load_vectors


class CharCnn(nn.Module):
    def __init__(self, config: BiLstmConfig, letters: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, config.char_size)
        self.cases = nn.Embedding(2, config.case_size)
        # At torch's default spread of 1, characters would drown the word vectors.
        nn.init.normal_(self.letters.weight, std=0.3)
        nn.init.normal_(self.cases.weight, std=0.3)
        kernels = config.char_kernels
        shares = [len(range(n, config.char_filters, len(kernels))) for n in range(len(kernels))]
        self.convolutions = nn.ModuleList(
            nn.Conv1d(config.char_size + config.case_size, filters, kernel, padding=kernel // 2)
            for filters, kernel in zip(shares, kernels, strict=True)
        )

    def symbol_table(self) -> Tensor:
        """[symbols, char_size + case_size]. Padding is zero, like the margins of the convolution."""
        letters, cases = self.letters.weight[1:], self.cases.weight
        table = torch.cat([letters.repeat_interleave(2, 0), cases.repeat(len(letters), 1)], 1)
        return functional.pad(table, (0, 0, 2, 0))

    def forward(self, symbols: Tensor) -> Tensor:
        """[words, width] to [words, char_filters]"""
        # As channels-last images of height 1, convolution and pooling need no copies and are vectorised.
        characters = functional.embedding(symbols[:, None], self.symbol_table()).permute(0, 3, 1, 2)
        peaks = []
        for convolution in self.convolutions:
            weights, bias = convolution.get_parameter("weight"), convolution.get_parameter("bias")
            responses = functional.conv2d(characters, weights[:, :, None], bias, padding=(0, weights.shape[2] // 2))
            peaks.append(functional.max_pool2d(responses, (1, int(responses.shape[3]))).flatten(1))
        return torch.cat(peaks, 1).relu()


class WordEncoder(nn.Module):
    """All that depends on the word alone, so it runs once for each distinct word."""

    def __init__(self, config: BiLstmConfig, features: WordFeatures) -> None:
        super().__init__()
        self.characters = CharCnn(config, len(features.alphabet)) if config.char_filters else None
        self.vector_dropout = config.vector_dropout
        size = config.char_filters + features.vectors.size
        self.output_size = config.word_size or size
        self.projection: nn.Module = nn.Identity()
        if config.word_size:
            layers = Dropout(config.feature_dropout), nn.Linear(size, config.word_size), nn.Tanh()
            self.projection = nn.Sequential(*layers)

    def forward(self, symbols: Tensor, vectors: Tensor) -> Tensor:
        """[words, width] and [words, vector size] to [words, output_size]"""
        if self.training and self.vector_dropout:
            vectors = vectors * (torch.rand(len(vectors), 1, device=vectors.device) >= self.vector_dropout)
        parts = [vectors] if self.characters is None else [self.characters(symbols), vectors]
        return self.projection(torch.cat(parts, 1))


class BiLstmEncoder(Encoder):
    kind = KIND.name

    def __init__(self, config: BiLstmConfig, features: WordFeatures) -> None:
        super().__init__(config)
        self.features = features
        self.words = WordEncoder(config, features)
        self.output_size = 2 * config.hidden_size
        sizes = [self.words.output_size] + [self.output_size] * (config.layers - 1)
        self.rightward = nn.ModuleList(nn.LSTM(size, config.hidden_size) for size in sizes)
        self.leftward = nn.ModuleList(nn.LSTM(size, config.hidden_size) for size in sizes)
        self.dropout = Dropout(config.dropout)

    @classmethod
    def new(cls, config: BiLstmConfig, setup: EncoderSetup) -> Self:
        vectors = load_vectors(setup.vectors)
        if setup.grammar:
            vectors = with_grammar(vectors)
        return cls(config, WordFeatures(Alphabet.of(map(fold, setup.words)), config.word_width, vectors))

    @classmethod
    def load(cls, config: BiLstmConfig, folder: ModelFolder) -> Self:
        return cls(config, WordFeatures.load(folder))

    def save(self, folder: Path) -> dict[str, Any]:
        from ner_mtl.encoders.bilstm.export import save_graphs

        return {"precisions": save_graphs(self, folder), "features": self.features.save(folder)}

    def checksums(self) -> list[int]:
        return [zlib.crc32(self.features.vectors.table.tobytes())]

    def inputs(self, passages: Sequence[Sequence[str]]) -> tuple[Tensor, ...]:
        numbers: dict[str, int] = {}
        tokens = np.array([numbers.setdefault(word, len(numbers)) for words in passages for word in words])
        lengths = np.array([len(words) for words in passages])
        mirror = (lengths - 1 - np.arange(lengths.max())[:, None]) % lengths.max() * len(lengths) + range(len(lengths))
        # oneDNN compiles a kernel for each new shape, so the count of words is rounded up.
        distinct = [*numbers, *[""] * (-len(numbers) % 16)]
        return tuple(map(torch.from_numpy, (*self.features(distinct), side_by_side(tokens, lengths), mirror)))

    def forward(self, symbols: Tensor, vectors: Tensor, tokens: Tensor, mirror: Tensor) -> Tensor:
        states = self.words(symbols, vectors).index_select(0, tokens.flatten()).unflatten(0, tokens.shape)
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            states = both_ways(rightward, leftward, self.dropout(states), mirror)
        return self.dropout(states)
