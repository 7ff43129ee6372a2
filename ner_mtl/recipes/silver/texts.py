"""The texts stage: raw documents, without repeated sentences and without any corpus's held-out text."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path

from ner_mtl._internal.progress import progress
from ner_mtl.data.raw_text import Record
from ner_mtl.data.splitting.dedup import RepeatIndex, text_key
from ner_mtl.document import Offsets
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.silver.annotation import Annotated
from ner_mtl.recipes.silver.rows import write_rows
from ner_mtl.text.tokens import Tokens, tokenize

log = logging.getLogger(__name__)


def _sentences(tokens: Tokens) -> list[Offsets]:
    return [(tokens.starts[first], tokens.ends[end - 1]) for first, end in pairwise([0, *tokens.sentence_ends])]


def _digest(sentence: str) -> bytes:
    return blake2b(text_key(sentence).encode(errors="replace"), digest_size=12).digest()


def _valid(text: str) -> str:
    """With ? for each lone surrogate, which JSON and file names can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _cleaned(records: Iterable[Record], held_out: Sequence[str], counts: Counter[str]) -> Iterator[Annotated]:
    """The index finds sentences that nearly repeat held-out text, and the digests those too short for it."""
    index = RepeatIndex(held_out)
    forbidden = {
        _digest(text[start:end])
        for text in progress(held_out, "indexing held-out text")
        for start, end in _sentences(tokenize(text))
    }
    seen: set[bytes] = set()
    ids: Counter[str] = Counter()
    for record in records:
        sentences, kept, leaked = _sentences(tokenize(record.text)), [], 0
        for start, end in sentences:
            digest = _digest(sentence := record.text[start:end])
            if is_new := digest not in seen:
                seen.add(digest)
                if held_out and index.find(sentence) is not None:
                    forbidden.add(digest)
            is_leak = digest in forbidden
            leaked += (end - start) * is_leak
            kept.append(is_new and not is_leak)
            counts["repeated" if not is_new else "held out" if is_leak else "kept"] += 1
        # The rest of a text that is mostly held out is likely to be so too, in other words.
        if leaked > len(record.text) / 2:
            counts.update({"held out": sum(kept), "kept": -sum(kept)})
        elif any(kept):
            counts["documents"] += 1
            ids[name := _valid(f"{record.source}:{record.line}")] += 1  # a line of JSON may hold many documents
            yield Annotated(name if ids[name] == 1 else f"{name}#{ids[name]}", record.text, sentences).only(kept)
    if not counts["documents"]:
        cause = "all of it repeats a corpus's dev or test text" if counts["held out"] else "the files are empty"
        raise NerMtlError(f"there is no text to label: {cause}")


def write_texts(records: Iterable[Record], held_out: Sequence[str], path: Path) -> None:
    counts: Counter[str] = Counter()
    documents = _cleaned(records, held_out, counts)
    write_rows(path, ({"id": one.id, "text": _valid(one.text), "sentences": one.sentences} for one in documents))
    log.info(
        "%d documents, %d sentences; left out %d repeated sentences, and %d from dev or test text",
        *(counts[key] for key in ("documents", "kept", "repeated", "held out")),
    )
