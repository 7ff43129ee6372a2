"""A token and its BIO tag a line."""

from io import StringIO

from ner_mtl.data.raw_text import Record
from ner_mtl.output.job import Job
from ner_mtl.output.registry import OutputFormat
from ner_mtl.runtime.results import Doc


def _render(doc: Doc, record: Record, job: Job) -> list[str]:
    from ner_mtl.data.formats.conll import write_conll  # other formats need not wait for it

    write_conll([job.document(doc, record)], out := StringIO(), job.tags.kind)
    return [out.getvalue()]


CONLL = OutputFormat("conll", _render, (".conll", ".iob", ".bio"), holds=())
