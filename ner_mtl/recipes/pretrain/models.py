"""The masked LM that a run starts from: a new BERT, or a public model, which may lack a head or get new pieces."""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForMaskedLM, BertConfig, BertForMaskedLM

from ner_mtl.encoders.transformer.pretrained import open_model, open_subwords
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.options import HEAD_SIZE, SCRATCH, PretrainOptions
from ner_mtl.recipes.pretrain.passages import Passages
from ner_mtl.recipes.pretrain.transplant import transplant

log = logging.getLogger(__name__)


@torch.no_grad()
def _attend_to_neighbours(model: Any) -> None:
    """A random BERT is slow to find the pieces beside a mask. Here, a head starts on a piece and those to one side.

    Positions are waves, so a step to either side is a rotation, and a head's keys are its queries rotated by one step.
    """
    config, embeddings = model.config, model.bert.embeddings
    speeds = torch.pi / 2 * torch.logspace(0, -6, config.hidden_size // 2, base=2)
    waves = torch.exp(1j * torch.arange(config.max_position_embeddings)[:, None] * speeds)
    embeddings.position_embeddings.weight.copy_(
        torch.view_as_real(waves).flatten(1) * 2**0.5 * config.initializer_range
    )
    embeddings.token_type_embeddings.weight.zero_()
    heads = torch.arange(config.hidden_size) * config.num_attention_heads // config.hidden_size
    rotations = torch.exp(1j * (-1) ** heads[:, None] * speeds)
    for layer in model.bert.encoder.layer:
        query, key = layer.attention.self.query.weight, layer.attention.self.key.weight
        pairs = torch.view_as_complex(query.mul_(2).unflatten(1, (-1, 2)))
        key.copy_(torch.view_as_real(pairs * rotations).flatten(1))


def _new_bert(options: PretrainOptions, tokenizer: Any) -> BertForMaskedLM:
    dropout = 0.1 if options.dropout is None else options.dropout
    settings: dict[str, Any] = {
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "num_hidden_layers": options.layers,
        "hidden_size": options.hidden_size,
        "intermediate_size": 4 * options.hidden_size,
        "num_attention_heads": max(2, options.hidden_size // HEAD_SIZE),
        "max_position_embeddings": max(options.buckets) + 2,  # `--encoder` leaves two unused, for RoBERTa's sake
        "hidden_dropout_prob": dropout,
        "attention_probs_dropout_prob": options.attention_dropout,
    }
    if options.local_start:
        settings["initializer_range"] = 0.02 * (768 / options.hidden_size) ** 0.5  # BERT-base's, scaled to the width
    model = BertForMaskedLM(BertConfig(**settings))
    if options.local_start:
        _attend_to_neighbours(model)
    return model


@torch.no_grad()
def _guess_by_frequency(model: Any, corpora: Sequence[Passages]) -> None:
    """A new head starts at the pieces' frequencies, which the encoder would otherwise be bent to supply."""
    if (bias := model.get_output_embeddings().bias) is not None:
        counts = torch.tensor(sum(corpus.counts(len(bias)) for corpus in corpora) + 0.1)
        bias.copy_(counts.log() - counts.log().mean())


def starting_model(options: PretrainOptions, tokenizer: Any, corpora: Sequence[Passages]) -> Any:
    torch.manual_seed(options.seed)
    if options.model == SCRATCH:
        model, has_head = _new_bert(options, tokenizer), False
    else:
        model, report = open_model(
            options.model, options.attention_dropout, AutoModelForMaskedLM, output_loading_info=True
        )
        missing = sorted(report["missing_keys"])
        if lost := [key for key in missing if key.startswith(f"{model.base_model_prefix}.")]:
            raise NerMtlError(f"{options.model} lacks {len(lost)} of its encoder's weights, such as {lost[0]}")
        if not (has_head := not missing):
            log.info("%s has no masked-LM head, so its first perplexity is that of a new one", options.model)
        if options.vocabulary != "keep":
            transplant(model, open_subwords(options.model, max(options.buckets))[0], tokenizer)
        for name, part in model.named_modules():
            is_attention = name.endswith(("self.dropout", "attention.dropout"))
            if options.dropout is not None and isinstance(part, torch.nn.Dropout) and not is_attention:
                part.p = options.dropout
    if not has_head:
        _guess_by_frequency(model, corpora)
    model.get_input_embeddings().requires_grad_(not options.freeze_embeddings)
    return model
