"""Raw text as files of words: split as fine-tuning splits it, with a part held out and leaks left out."""

import hashlib
import heapq
import json
import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO, Literal, NamedTuple

from ner_mtl._internal.progress import progress
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.data.splitting.dedup import RepeatIndex, text_key
from ner_mtl.document import Language
from ner_mtl.errors import NerMtlError
from ner_mtl.text.japanese import language_of
from ner_mtl.text.tokens import tokenize

log = logging.getLogger(__name__)

Part = Literal["train", "held_out"]
Sentences = list[list[str]]
_MOST_HELD_OUT, _MOST_HELD_OUT_CHARACTERS = 1_000, 2_000_000


class HeldOut(NamedTuple):
    texts: list[str]
    language: Language


def _texts(reader: RecordReader, work: str) -> Iterator[str]:
    return (record.text for record in reader.read_with_progress(work) if record.text.strip())


def choose_held_out(reader: RecordReader, share: float) -> HeldOut:
    """The texts with the lowest hashes, so that neither their order nor a seed counts. Copies use up the share too."""
    kept: list[tuple[int, str]] = []  # a heap, with the highest hash on top
    count, characters, ceiling = 0, 0, 2**64
    for text in _texts(reader, "sampling"):
        count += 1
        digest = hashlib.blake2b(text_key(text).encode(errors="replace"), digest_size=8).digest()
        if (number := int.from_bytes(digest)) < ceiling:
            heapq.heappush(kept, (-number, text))
            characters += len(text)
            while len(kept) > _MOST_HELD_OUT or (characters > _MOST_HELD_OUT_CHARACTERS and len(kept) > 1):
                negated, dropped = heapq.heappop(kept)
                characters, ceiling = characters - len(dropped), -negated
    kept.sort(reverse=True)
    chosen = dict(kept[: max(1, round(share * count))])
    return HeldOut(list(chosen.values()), language_of(text for _, text in kept))


def _open(folder: Path, part: Part, mode: str) -> IO[str]:
    return (folder / f"{part}.jsonl").open(mode, encoding="utf-8", errors="surrogatepass")


def _write(texts: Iterable[str], language: Language, folder: Path, part: Part) -> int:
    count = 0
    with _open(folder, part, "w") as file:
        for words, _, _, ends in (tokenize(text, language) for text in texts):
            if words:
                count += 1
                sentences = [words[first:end] for first, end in pairwise([0, *ends])]
                file.write(json.dumps(sentences, ensure_ascii=False, separators=(",", ":")) + "\n")
    return count


def write_words(
    reader: RecordReader, folder: Path, own: HeldOut, index: RepeatIndex, excluded: RepeatIndex | None
) -> None:
    """No training text repeats one in `excluded`, or in `index`, which has every corpus's held-out texts."""
    held_out, language = own
    leaks = set_aside = 0

    def training_texts() -> Iterator[str]:
        nonlocal leaks, set_aside
        for text in _texts(reader, "tokenising"):
            if excluded and excluded.find(text) is not None:
                leaks += 1
            elif index.find(text) is not None:
                set_aside += 1
            else:
                yield text

    folder.mkdir()
    sizes = _write(training_texts(), language, folder, "train"), _write(held_out, language, folder, "held_out")
    name = f"{reader.files[0].name}{' and others' if reader.files[1:] else ''}"
    if excluded:
        log.info("%s: left out texts that repeat the excluded tasks' text: %d", name, leaks)
    if not all(sizes):
        raise NerMtlError(f"{name}: too few different texts to train on one and hold out another; see --format")
    log.info("%s (%s): %d texts to train on, %d held out, %d with their repeats", name, language, *sizes, set_aside)


def read_words(folder: Path, part: Part) -> Iterator[Sentences]:
    with _open(folder, part, "r") as file:
        yield from progress(map(json.loads, file), "reading words", unit="text")
