"""The CRF head."""

from ner_mtl.heads.registry import HeadKind

KIND = HeadKind("crf", f"{__name__}.module:CrfHead", f"{__name__}.runtime:CrfRuntime")
