"""What a worker does with a group of records: tag them and lay them out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import chain, islice
from pathlib import PurePath

from ner_mtl._internal.gc_threshold import seldom_collecting
from ner_mtl.data.raw_text import Record
from ner_mtl.document import Document, Relation, Span
from ner_mtl.output.jsonl import escape_line_breaks, json_line, with_own_fields
from ner_mtl.output.marked import terminal_text
from ner_mtl.output.page import page_article, page_opening
from ner_mtl.runtime.results import Doc
from ner_mtl.runtime.tagger import Tagger


@dataclass(frozen=True)
class Job:
    tagger: Tagger
    threshold: float | None
    # One of the formats of `--to`.
    form: str
    coloured: bool
    # Whether JSON says which file and line each text is from.
    cites_source: bool
    normal: bool

    @property
    def opening(self) -> bytes:
        """What the output has before its first text."""
        return page_opening(self.tagger.language).encode() if self.form == "html" else b""

    def _tagged(self, records: list[Record]) -> Iterator[tuple[Record, Doc]]:
        docs = self.tagger.pipe([record.text for record in records], threshold=self.threshold)
        return zip(records, docs, strict=True)

    def _parts(self, record: Record, doc: Doc) -> Iterable[str]:
        if self.form == "jsonl":
            own = {"source": record.source, "line": record.line} if self.cites_source else {}
            return json_line(with_own_fields(record.fields, own, doc) if record.fields else own, doc, self.normal)
        tags = self.tagger.tasks[self.tagger.task]
        if self.form == "text":
            return terminal_text(doc, tags, self.coloured, self.normal)
        if self.form == "html":
            heading = f"{PurePath(record.source).name}:{record.line}"
            return page_article(heading, doc, tags, self.normal) if doc.text.strip() else ()
        from ner_mtl.data.formats.conll import write_conll

        write_conll([self._document(record, doc)], out := StringIO(), tags.kind)
        return [out.getvalue()]

    def _encoded(self, text: str) -> bytes:
        # Half a surrogate pair, which JSON input may hold, goes back out as the same JSON escape.
        return (escape_line_breaks(text) if self.form == "jsonl" else text).encode(errors="backslashreplace")

    def blocks(self, records: list[Record]) -> Iterator[bytes]:
        parts = chain.from_iterable(self._parts(record, doc) for record, doc in self._tagged(records))
        # A huge document's parts are large, so they are not joined.
        count = 1 if len(records[-1].text) > self.tagger.group_characters else 1024
        with seldom_collecting():
            while some := list(islice(parts, count)):
                yield self._encoded("".join(some))

    def documents(self, records: list[Record]) -> Iterator[Document]:
        return (self._document(record, doc) for record, doc in self._tagged(records))

    def _document(self, record: Record, doc: Doc) -> Document:
        spans = [Span(*entity[:3]) for entity in doc.entities]
        relations = [Relation(Span(*head[:3]), Span(*tail[:3]), label) for head, tail, label, _ in doc.relations]
        name = f"{PurePath(record.source).stem.strip('<>')}-{record.line}"
        return Document(name, doc.text, spans, relations, language=self.tagger.language)
