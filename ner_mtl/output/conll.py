"""A token and its BIO tag a line."""

from dataclasses import replace
from io import StringIO

from ner_mtl.data.raw_text import Record
from ner_mtl.output.job import Job
from ner_mtl.output.registry import OutputFormat
from ner_mtl.runtime.results import Doc


def _render(doc: Doc, record: Record, job: Job) -> list[str]:
    from ner_mtl.data.formats.conll import write_conll  # other formats need not wait for it

    document = replace(job.document(doc, record), sentences=None)  # so that words are spelt as a reader sees them
    write_conll([document], out := StringIO(), job.tags.kind)
    return [out.getvalue()]


CONLL = OutputFormat("conll", _render, (".conll", ".iob", ".bio"), holds=())
