"""The kinds of encoder, by name. Nothing here imports torch."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ner_mtl._internal.registry import Registry

if TYPE_CHECKING:
    from ner_mtl.encoders.base import Encoder
    from ner_mtl.encoders.runtime import EncoderRuntime


@dataclass(frozen=True)
class EncoderKind:
    """A way to turn the words of a passage into one vector each.

    Args:
        name: What `--encoder` and model folders call it.
        module: Its `Encoder` class. Given as "module:name", it is imported only to train, so tagging needs no torch.
        runtime: Its `EncoderRuntime` class, or "module:name".
        options: A dataclass whose fields all have defaults. Each is the training option `NAME.FIELD`.
        epochs: The default of `trainer.max_epochs`.
        takes: Which of `vectors`, `grammar` and `optimizer.transformer_learning_rate` it obeys. The rest are refused.
        adjustable: The fields that a run may change in an `init` model. For the others, another value is refused.
        per_run: The fields that a run never takes from an `init` model.
        conflicts: From its options and the run's, gives the key and the problem of each that cannot work.
        is_large: Whether, as a teacher, it labels text faster in torch than with its runtime.
    """

    name: str
    module: "type[Encoder] | str"
    runtime: "type[EncoderRuntime] | str"
    options: type
    epochs: int = 32
    takes: Collection[str] = ()
    adjustable: Collection[str] = ()
    per_run: Collection[str] = ()
    conflicts: Callable[[Any, Any], Iterable[tuple[str, str]]] | None = None
    is_large: bool = False


ENCODERS: Registry[EncoderKind] = Registry(
    "encoder", "ner_mtl.encoders", {name: f"ner_mtl.encoders.{name}:KIND" for name in ("bilstm", "transformer")}
)


def register_encoder(kind: EncoderKind) -> None:
    """Add a kind of encoder to training and tagging.

    Args:
        kind: The kind. An installed package can name it in the entry-point group `ner_mtl.encoders` instead.
    """
    ENCODERS.register(kind.name, kind)


def encoder_kind(option: str) -> EncoderKind:
    """A value of `--encoder` that is no kind's name is that of a Hugging Face model."""
    return ENCODERS[option if option in ENCODERS else "transformer"]
