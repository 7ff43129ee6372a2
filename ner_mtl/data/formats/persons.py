"""The original Persons-1000: a folder a document, with text.txt in Windows-1251 and anno.markup.xml."""

from pathlib import Path
from xml.etree import ElementTree

from ner_mtl.data.formats.standoff import make_span
from ner_mtl.data.io.reading import located, read_text
from ner_mtl.document import Document
from ner_mtl.errors import InputError

MARKUP_NAME, TEXT_NAME = "anno.markup.xml", "text.txt"


def read_persons(path: Path) -> list[Document]:
    text = read_text(path.with_name(TEXT_NAME), "cp1251")
    try:
        entries = ElementTree.parse(path).iter("entry")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(path, f"broken XML: {error!s:.200}") from None
    spans = set()
    for entry in entries:
        with located(path, None, f"entry {entry.findtext('id')} lacks an offset and a length within {TEXT_NAME}"):
            start = int(entry.findtext("offset", ""))
            spans.add(make_span(text, [(start, start + int(entry.findtext("length", "")))], "PER"))
    return [Document(path.parent.name, text, sorted(spans))]
