"""Any Hugging Face encoder."""

from ner_mtl.encoders.registry import EncoderKind
from ner_mtl.encoders.transformer.options import TransformerConfig, conflicts

KIND = EncoderKind(
    "transformer",
    f"{__name__}.module:TransformerEncoder",
    f"{__name__}.runtime:TransformerRuntime",
    TransformerConfig,
    epochs=4,
    takes=("optimizer.transformer_learning_rate",),
    adjustable=("dropout",),
    per_run=("frozen_layers", "freeze_embeddings", "frozen"),
    conflicts=conflicts,
    is_large=True,
)
