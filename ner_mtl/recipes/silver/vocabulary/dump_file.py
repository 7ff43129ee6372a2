"""Reading a dump, plain or compressed, from any place in its XML."""

import bz2
import gzip
import lzma
from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any

from ner_mtl.data.io.damage import damage_reported

CHUNK_BYTES = 1 << 20
_PACKED_CHUNK = 1 << 16

# Where a bzip2 stream starts in the XML and in the file. A "multistream" dump has one for each hundred pages.
Restart = tuple[int, int]


class DumpFile:
    def __init__(self, path: Path, restarts: list[Restart]) -> None:
        self.path = path
        self.restarts = restarts or [(0, 0)]  # grows as the file is read
        self.bytes_read = 0  # of the file as it is on disk

    def _restart_before(self, start: int) -> Restart:
        return self.restarts[bisect_right(self.restarts, start, key=lambda restart: restart[0]) - 1]

    def _bzip2(self, file: BufferedReader, start: int) -> Iterator[bytes]:
        place, packed_place = self._restart_before(start)
        file.seek(packed_place)
        stream = bz2.BZ2Decompressor()
        while True:
            if stream.eof:
                file.seek(-len(stream.unused_data), 1)
                if place > self.restarts[-1][0]:
                    self.restarts.append((place, file.tell()))
                stream = bz2.BZ2Decompressor()
            packed = file.read(_PACKED_CHUNK) if stream.needs_input else b""
            chunk = stream.decompress(packed, CHUNK_BYTES)
            if not (packed or chunk or stream.eof) and stream.needs_input and not file.peek(1):
                return
            place += len(chunk)
            if chunk and place > start:
                yield chunk[start - place :]

    def _other(self, file: BufferedReader, start: int) -> Iterator[bytes]:
        opener: Any = {".gz": gzip.open, ".xz": lzma.open}.get(self.path.suffix.lower())
        reader = opener(file) if opener else file
        try:
            reader.seek(start)
            while chunk := reader.read1(CHUNK_BYTES):
                yield chunk
        except EOFError:
            return

    def chunks(self, start: int) -> Generator[bytes]:
        """The XML from `start`. A file that is cut off just ends: only the XML can show that it is whole."""
        with damage_reported(self.path), self.path.open("rb") as file:
            for chunk in (self._bzip2 if self.path.suffix.lower() == ".bz2" else self._other)(file, start):
                self.bytes_read = file.tell()
                yield chunk

    def stretches(self, places: Iterable[tuple[int, int]]) -> Iterator[bytes]:
        """The bytes at each (start, size), which come in order. Jumps where it can, and else reads through."""
        is_plain = self.path.suffix.lower() not in (".bz2", ".gz", ".xz")
        chunks, held, end = None, bytearray(), 0  # `held` is the XML just before `end`
        for start, size in places:
            if chunks is None or (start if is_plain else self._restart_before(start)[0]) > end:
                chunks, held, end = self.chunks(start), bytearray(), start
            while end < start + size and (chunk := next(chunks, b"")):
                if end <= start:
                    held.clear()
                held += chunk
                end += len(chunk)
            del held[: max(0, len(held) - (end - start))]
            yield bytes(held[:size])
