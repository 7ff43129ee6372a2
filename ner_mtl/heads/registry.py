"""The kinds of head that find a task's spans, by name. Nothing here imports torch."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ner_mtl._internal.registry import Registry
from ner_mtl.heads.options import HeadConfig

if TYPE_CHECKING:
    from ner_mtl.heads.base import Head
    from ner_mtl.heads.runtime import HeadRuntime


@dataclass(frozen=True)
class HeadKind:
    """A way to find a task's spans in the encoder's vectors.

    Args:
        name: What tasks and model folders call it, in lower case.
        module: Its `Head` class. Given as "module:name", it is imported only to train, so tagging needs no torch.
        runtime: Its `HeadRuntime` class, or "module:name". The default runs any `TaggingHead`.
        options: A dataclass whose fields all have defaults. Each is the training option `NAME.FIELD`. By default, the
            head gets the `heads` options.
        takes: Which of the `heads` options it obeys, such as "hidden_size". The rest are refused.
        is_nested: Whether its spans may lie inside each other. Such a head cannot label words.
        reads_last_subword: Whether a new transformer should give it each word's last subword, and not the first.
    """

    name: str
    module: "type[Head] | str"
    runtime: "type[HeadRuntime] | str" = "ner_mtl.heads.runtime:TaggingRuntime"
    options: type = HeadConfig
    takes: Collection[str] = ()
    is_nested: bool = False
    reads_last_subword: bool = False


HEADS: Registry[HeadKind] = Registry(
    "head", "ner_mtl.heads", {name: f"ner_mtl.heads.{name}:KIND" for name in ("crf", "mlp", "nested")}
)


def register_head(kind: HeadKind) -> None:
    """Add a kind of head to training and tagging.

    Args:
        kind: The kind. An installed package can name it in the entry-point group `ner_mtl.heads` instead.
    """
    HEADS.register(kind.name, kind)


def is_nested(head: str) -> bool:
    return HEADS[head].is_nested
