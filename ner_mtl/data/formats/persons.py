"""The original Persons-1000: a folder a document, with text.txt in Windows-1251 and anno.markup.xml."""

from pathlib import Path
from xml.etree import ElementTree

from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.formats.standoff import make_span
from ner_mtl.data.io.reading import located, read_text
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.document import Document
from ner_mtl.errors import InputError

_MARKUP_NAME, _TEXT_NAME = "anno.markup.xml", "text.txt"


def _read(path: Path, options: ReadOptions) -> list[Document]:
    text = read_text(
        path.with_name(_TEXT_NAME), "cp1251" if options.encoding == DEFAULTS.encoding else options.encoding
    )
    try:
        entries = ElementTree.parse(path).iter("entry")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(path, f"broken XML: {error!s:.200}") from None
    spans = set()
    for entry in entries:
        with located(path, None, f"entry {entry.findtext('id')} lacks an offset and a length within {_TEXT_NAME}"):
            start = int(entry.findtext("offset", ""))
            spans.add(make_span(text, [(start, start + int(entry.findtext("length", "")))], "PER"))
    return [Document(path.parent.name, text, sorted(spans))]


FORMAT = CorpusFormat(
    "persons1000",
    read=_read,
    claims=lambda path: path.name == _MARKUP_NAME,
    main_files=lambda path: [path.with_name(_MARKUP_NAME)] * (path.name == _TEXT_NAME),
    is_standoff=True,
)
