"""Opening a Hugging Face model, by name or folder, as an encoder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokenizers import Tokenizer
from tokenizers.normalizers import BertNormalizer
from transformers import AutoConfig, AutoModel, AutoTokenizer

from ner_mtl.encoders.transformer.module import TransformerEncoder
from ner_mtl.encoders.transformer.options import TransformerConfig
from ner_mtl.encoders.transformer.subwords import SubwordFeatures
from ner_mtl.errors import NerMtlError

ALIASES = {"rubert": "DeepPavlov/rubert-base-cased"}


def _keep_letters(tokenizer: Tokenizer) -> None:
    """Without a config, BERT's tokenizer lower-cases and turns й into и, even if its vocabulary tells them apart."""
    if isinstance(tokenizer.normalizer, BertNormalizer):
        if tokenizer.token_to_id("##й") is not None:
            tokenizer.normalizer.strip_accents = False
        if tokenizer.token_to_id("М") is not None:
            tokenizer.normalizer.lowercase = False


@contextmanager
def _opening(name: str) -> Iterator[str]:
    try:
        yield ALIASES.get(name, name)
    except (OSError, ValueError) as error:
        raise NerMtlError(
            f"cannot open the encoder {ALIASES.get(name, name)!r}. Give rubert, a Hugging Face model that this "
            f"machine can download, or a folder that holds one. Hugging Face says: {str(error).splitlines()[0]}"
        ) from error


def open_model(
    name: str, attention_dropout: float, auto_class: Any = AutoModel, layers: int | None = None, **options: Any
) -> Any:
    """`options` go to `auto_class.from_pretrained`."""
    with _opening(name) as source:
        settings = AutoConfig.from_pretrained(source, trust_remote_code=False)
        for key in ("attention_probs_dropout_prob", "attention_dropout"):
            if hasattr(settings, key):
                setattr(settings, key, attention_dropout)
        if layers:
            if layers > settings.num_hidden_layers:
                raise NerMtlError(f"cannot keep {layers} layers: the encoder has {settings.num_hidden_layers}")
            settings.num_hidden_layers = layers
        return auto_class.from_pretrained(source, config=settings, dtype="float32", trust_remote_code=False, **options)


def open_subwords(name: str, window: int) -> tuple[Any, SubwordFeatures]:
    """The Hugging Face tokenizer, and the features built on it. No weights are read."""
    with _opening(name) as source:
        settings = AutoConfig.from_pretrained(source, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(source, add_prefix_space=True, trust_remote_code=False)
    if settings.is_encoder_decoder or not tokenizer.is_fast or tokenizer.unk_token_id is None:
        raise NerMtlError(f"{source!r} is not an encoder with a `tokenizers` tokenizer that has an unknown token")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise NerMtlError(f"{source!r} has no vocabulary: its tokenizer.json or vocab.txt is missing")
    _keep_letters(tokenizer.backend_tokenizer)
    # RoBERTa's first two positions are not for tokens.
    window = min(window, getattr(settings, "max_position_embeddings", window + 2) - 2)
    backend = tokenizer.backend_tokenizer
    space = backend.token_to_id("▁")
    return tokenizer, SubwordFeatures(backend, window, tokenizer.pad_token_id or 0, tokenizer.unk_token_id, space)


def load_pretrained(name: str, config: TransformerConfig) -> TransformerEncoder:
    _, features = open_subwords(name, config.window)
    features.reads_last = config.subword == "last"
    return TransformerEncoder(config, features, open_model(name, config.attention_dropout, layers=config.layers))
