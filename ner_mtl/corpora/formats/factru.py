"""FactRuEval-2016: NAME.txt, with NAME.spans (parts of mentions) and NAME.objects (mentions)."""

from pathlib import Path

from ner_mtl.corpora.formats.standoff import make_span
from ner_mtl.corpora.reading import numbered_lines, read_text
from ner_mtl.document import Document

_LABELS = {"Person": "PER", "Org": "ORG", "Location": "LOC", "LocOrg": "LOC"}
_NAMES = {"PER": {"name", "surname", "patronymic", "nickname"}, "ORG": {"org_name", "loc_name"}}
_NAMES["LOC"] = _NAMES["ORG"]


def _rows(path: Path) -> list[list[str]]:
    return [line.partition("#")[0].split() for _, line in numbered_lines(path) if line.strip()]


def read_factru(path: Path) -> list[Document]:
    text = read_text(path.with_suffix(".txt"))
    parts = {row[0]: (int(row[2]), int(row[2]) + int(row[3]), row[1]) for row in _rows(path.with_suffix(".spans"))}
    spans = set()
    for _, kind, *ids in _rows(path):
        if label := _LABELS.get(kind):
            names = [parts[id] for id in ids if parts[id][2] in _NAMES[label]]
            if names:
                spans.add(make_span(text, [(min(names)[0], max(end for _, end, _ in names))], label))
    return [Document(path.stem, text, sorted(spans))]
