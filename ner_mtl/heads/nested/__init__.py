"""The span head, for nested entities."""

from ner_mtl.heads.registry import HeadKind

KIND = HeadKind(
    "nested",
    f"{__name__}.module:NestedHead",
    f"{__name__}.runtime:NestedRuntime",
    takes=("hidden_size", "max_width"),
    is_nested=True,
)
