"""Records of one source, such as the sentences of a contract or the messages of a chat, which stay in one split."""

import logging
from collections.abc import Iterable, Sequence

from ner_mtl.data.io.json_values import dotted_items
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)


def group_of(document: Document, key: str) -> str | None:
    """As text, since 7 in a JSON file is "7" in a table."""
    value = ({"id": document.id} | dict(dotted_items(document.meta))).get(key)
    return None if value is None else str(value).strip() or None


def check_group(documents: Sequence[Document], key: str, name: str) -> None:
    alone = [document for document in documents if group_of(document, key) is None]
    if len(alone) == len(documents):
        keys = ", ".join(sorted({"id", *(name for one in documents for name, _ in dotted_items(one.meta))}))
        raise NerMtlError(f"{name}: no record has a value for {key!r:.60} to group by; `group` can be {keys:.500}")
    if alone:
        log.warning("%s: records with no %s, each a group alone: %d, such as %s", name, key, len(alone), alone[0].id)


def grouped(documents: Iterable[Document], key: str) -> dict[str, list[Document]]:
    """A record with no value is grouped by its text."""
    groups: dict[str, list[Document]] = {}
    for document in documents:
        groups.setdefault(group_of(document, key) or document.text, []).append(document)
    return groups


def drop_shared_groups(train: Sequence[Document], held_out: Iterable[Document], key: str, name: str) -> list[Document]:
    """Splits that came with the corpus may share a group. Training gives way."""
    values = {group_of(document, key) for document in held_out} - {None}
    kept = [document for document in train if group_of(document, key) not in values]
    if train and not kept:
        raise NerMtlError(f"{name}: every training document shares its {key} with dev or test, so none is left")
    if dropped := len(train) - len(kept):
        log.warning("%s: dropped from training for sharing their %s with dev or test: %d", name, key, dropped)
    return kept
