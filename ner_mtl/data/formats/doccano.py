"""JSON Lines for doccano's import. Its exports are read as any JSON records are."""

from collections.abc import Iterable
from itertools import count
from typing import TextIO

from ner_mtl.data.formats import jsonl
from ner_mtl.data.formats.extras import Record, with_fields
from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.formats.standoff import browser_offsets, cuts_word
from ner_mtl.document import Document, TaskKind


def _write(documents: Iterable[Document], out: TextIO, kind: TaskKind) -> None:
    """A corpus with relations is for the import "JSONL(Relation)", and any other for "JSONL"."""
    documents = list(documents)
    has_relations, numbers = any(document.relations for document in documents), count(1)
    for document in documents:
        ids = {span: next(numbers) for span in document.spans if not span.fragments}
        shown = browser_offsets(document.text)
        record: Record = {"id": document.id, "text": document.text}
        if has_relations:
            record["entities"] = [
                {"id": name, "start_offset": shown[span.start], "end_offset": shown[span.end], "label": span.label}
                for span, name in ids.items()
            ]
            record["relations"] = [
                {"id": next(numbers), "from_id": ids[head], "to_id": ids[tail], "type": label}
                for head, tail, label in document.relations
                if head in ids and tail in ids
            ]
        else:
            record["label"] = [[shown[span.start], shown[span.end], span.label] for span in ids]
        # doccano keeps this key, and with no quotes nothing else would vouch for such offsets.
        if any(shown[edge] != edge or cuts_word(document.text, edge) for span in ids for edge in span[:2]):
            record["offsets"] = "browser"
        out.write(jsonl.json_line(with_fields(record, document.meta, ["entities", "relations", "label"])))


FORMAT = CorpusFormat(
    "doccano",
    [".jsonl"],
    jsonl.read_json,
    _write,
    holds=["text", "nested", "relations", "meta", "spaced labels"],
    options=jsonl.FORMAT.options,
)
