"""The MLP head."""

from ner_mtl.heads.registry import HeadKind

KIND = HeadKind("mlp", f"{__name__}.module:MlpHead", takes=("hidden_size",), reads_last_subword=True)
