"""brat standoff: NAME.txt beside NAME.ann."""

import re
from pathlib import Path

from ner_mtl.corpora.formats.standoff import make_span
from ner_mtl.corpora.reading import numbered_lines, read_text
from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import InputError

_ENTITY = re.compile(r"(T\S*)\s+(\S+)\s+(\d+\s+\d+(?:;\d+\s+\d+)*)(?:\s(.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+)\s+\S+:(\S+)\s+\S+:(\S+)")


def read_brat(path: Path) -> list[Document]:
    text = read_text(path.with_suffix(".txt"))
    spans: dict[str, Span] = {}
    links = []
    for number, line in numbered_lines(path):
        if entity := _ENTITY.fullmatch(line):
            pieces = [(int(start), int(end)) for start, end in map(str.split, entity[3].split(";"))]
            try:
                spans[entity[1]] = make_span(text, pieces, entity[2])
            except ValueError as error:
                raise InputError(path, str(error), number) from None
        elif relation := _RELATION.match(line):
            links.append(relation.groups())
    relations = {
        Relation(spans[head], spans[tail], label) for label, head, tail in links if head in spans and tail in spans
    }
    return [Document(path.stem, text, sorted(set(spans.values())), sorted(relations))]
