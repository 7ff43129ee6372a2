"""What a worker does with a group of records: tag them and render them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePath

from ner_mtl._internal.gc_threshold import seldom_collecting
from ner_mtl._internal.logs import printable
from ner_mtl.data.raw_text import Record
from ner_mtl.document import Document
from ner_mtl.output.registry import OutputFormat
from ner_mtl.runtime.results import Doc
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.tags import TagSet


def characters(record: Record) -> int:
    return len(record.text) + (len(repr(record.fields)) if record.fields else 0)


@dataclass(frozen=True)
class Job:
    tagger: Tagger
    format: OutputFormat
    threshold: float | None = None
    normal: bool = False
    on_terminal: bool = False
    # Whether each text says which file and line it is from, and which of several fields.
    cites_source: bool = False
    cites_field: bool = False

    @cached_property
    def tags(self) -> TagSet:
        return self.tagger.tag_set(self.tagger.task)

    @property
    def opening(self) -> bytes:
        return self.format.opening(self).encode() if self.format.opening else b""

    @property
    def closing(self) -> bytes:
        return self.format.closing.encode()

    def _tagged(self, records: list[Record]) -> Iterator[tuple[Doc, Record]]:
        docs = self.tagger.pipe([record.text for record in records], threshold=self.threshold)
        return zip(docs, records, strict=True)

    def _encoded(self, text: str) -> bytes:
        text = self.format.escape(text)
        if self.on_terminal and "colours" not in self.format.holds:
            text = printable(text, keep_lines=True)
        # Half a surrogate pair, which JSON input may hold, goes back out as the same JSON escape.
        return text.encode(errors="backslashreplace")

    def blocks(self, records: list[Record]) -> Iterator[bytes]:
        render = self.format.render
        assert render
        parts = chain.from_iterable(render(doc, record, self) for doc, record in self._tagged(records))
        # A huge document's parts are large, so they are not joined.
        count = 1 if len(records[-1].text) > self.tagger.group_characters else 1024
        with seldom_collecting():
            while some := list(islice(parts, count)):
                yield self._encoded("".join(some))

    def documents(self, records: list[Record]) -> Iterator[Document]:
        return (self.document(doc, record) for doc, record in self._tagged(records))

    def document(self, doc: Doc, record: Record) -> Document:
        name = f"{PurePath(record.source).stem.strip('<>')}-{self.place(record)}"
        return replace(doc.to_document(name), language=self.tagger.language)

    def place(self, record: Record) -> str:
        """Where in its file the text is."""
        return f"{record.line}-{record.fields.get('field', '')}".rstrip("-") if self.cites_field else str(record.line)
