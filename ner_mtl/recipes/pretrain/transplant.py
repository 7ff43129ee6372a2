"""Giving a trained model a new vocabulary."""

import logging
from itertools import accumulate
from typing import Any

import torch
from tokenizers import Tokenizer
from tokenizers.models import WordPiece

from ner_mtl.recipes.pretrain.vocabulary import SPACE

log = logging.getLogger(__name__)

_ROLES = ("pad_token_id", "unk_token_id", "cls_token_id", "sep_token_id", "mask_token_id")
_SPACES = f"{SPACE}Ġ"  # SentencePiece's, and byte-level BPE's


class _OldSpelling:
    """How the old tokenizer, of any kind, spells a piece at the start of a word or inside one."""

    def __init__(self, tokenizer: Tokenizer, unknown: str) -> None:
        self.tokenizer, self.ids = tokenizer, tokenizer.get_vocab()
        self.is_word_piece = isinstance(tokenizer.model, WordPiece)
        self.inner_model, self.inner_ids = tokenizer.model, self.ids
        if self.is_word_piece:
            prefix = tokenizer.model.continuing_subword_prefix
            inner = {piece: number for piece, number in self.ids.items() if piece.startswith(prefix)}
            self.inner_ids = {piece.removeprefix(prefix): number for piece, number in inner.items()}
            pieces = self.inner_ids | inner | {unknown: self.ids[unknown]}
            self.inner_model = WordPiece(pieces, unk_token=unknown, continuing_subword_prefix=prefix)

    def __call__(self, piece: str) -> list[int]:
        if not self.is_word_piece and piece in self.ids and (piece.isascii() or SPACE in self.ids):
            return [self.ids[piece]]
        text, is_inner, old = piece.removeprefix(SPACE), not piece.startswith(SPACE), self.tokenizer
        text = old.normalizer.normalize_str(text) if old.normalizer else text
        parts = [part for part, _ in old.pre_tokenizer.pre_tokenize_str(text)] if old.pre_tokenizer else [text]
        tokens = []
        # BERT makes a word of each Chinese character, wherever it stands.
        if is_inner and parts and not text.startswith(" "):
            tokens += self.inner_model.tokenize(parts.pop(0).lstrip(_SPACES))
        tokens += [token for part in parts for token in old.model.tokenize(part)]
        # As in fine-tuning, a punctuation mark has no bare space before it.
        return [token.id for token in tokens if token.value != SPACE or text.strip()[:1].isalnum()]


def old_pieces(old: Any, new: Any) -> list[list[int]]:
    """For each id of the new tokenizer, the ids that the old one has for its text."""
    spell = _OldSpelling(old.backend_tokenizer, old.unk_token)
    sources = [spell(piece) or [old.unk_token_id] for piece in new.convert_ids_to_tokens(range(len(new)))]
    for role in _ROLES:
        sources[getattr(new, role)] = [old.unk_token_id if getattr(old, role) is None else getattr(old, role)]
    return sources


@torch.no_grad()
def transplant(model: Any, old: Any, new: Any) -> None:
    """A shared piece keeps its rows, and a new one starts from the mean of its old pieces' rows."""
    sources = old_pieces(old, new)
    ids = torch.tensor([piece for pieces in sources for piece in pieces])
    offsets = torch.tensor([0, *accumulate(map(len, sources[:-1]))])

    def tables() -> list[torch.Tensor]:
        output = model.get_output_embeddings()
        every = model.get_input_embeddings().weight, output.weight, output.bias
        return [table.view(len(table), -1) for table in every if table is not None]

    rows = [torch.nn.functional.embedding_bag(ids, table, offsets, mode="mean") for table in tables()]
    model.resize_token_embeddings(len(new), mean_resizing=False)
    for table, values in zip(tables(), rows, strict=True):
        table.copy_(values)
    model.get_input_embeddings().padding_idx = model.config.pad_token_id = new.pad_token_id
    for role, value in ("bos_token_id", new.cls_token_id), ("eos_token_id", new.sep_token_id):
        if getattr(model.config, role, None) is not None:
            setattr(model.config, role, value)
    shared = sum(len(pieces) == 1 and pieces != [old.unk_token_id] for pieces in sources)
    log.info("%d of the %d pieces keep their embeddings", shared, len(new))
