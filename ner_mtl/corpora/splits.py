"""A stable split by document, for corpora that lack one."""

import hashlib
from collections.abc import Sequence

from ner_mtl.corpora.repeats import text_key
from ner_mtl.document import Document


def set_aside(documents: Sequence[Document], salt: str) -> tuple[list[Document], list[Document]]:
    """The rest, and a tenth of the distinct texts. Only the texts decide, not their order, names or labels."""
    keys = [text_key(document.text) for document in documents]
    ranked = sorted(set(keys), key=lambda key: hashlib.sha256((salt + key).encode(errors="replace")).digest())
    chosen = set(ranked[: max(1, round(len(ranked) / 10))])
    rest = [document for document, key in zip(documents, keys, strict=True) if key not in chosen]
    return rest, [document for document, key in zip(documents, keys, strict=True) if key in chosen]
