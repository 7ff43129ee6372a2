"""A character CNN and word vectors under a BiLSTM."""

from ner_mtl.encoders.bilstm.options import BiLstmConfig, conflicts
from ner_mtl.encoders.registry import EncoderKind

KIND = EncoderKind(
    "bilstm",
    f"{__name__}.module:BiLstmEncoder",
    f"{__name__}.runtime:BiLstmRuntime",
    BiLstmConfig,
    takes=("vectors", "grammar"),
    adjustable=("dropout", "feature_dropout", "vector_dropout"),
    conflicts=conflicts,
)
