"""WebAnno TSV, which INCEpTION also exports. It is told apart only to say what to export instead."""

from pathlib import Path

from ner_mtl.data.formats.registry import CorpusFormat
from ner_mtl.data.options import ReadOptions
from ner_mtl.document import Document
from ner_mtl.errors import InputError


def _refuse(path: Path, options: ReadOptions) -> list[Document]:
    raise InputError(path, "this is WebAnno TSV, which is not read; in INCEpTION or WebAnno, export CoNLL 2002", 1)


FORMAT = CorpusFormat(
    "webanno", read=_refuse, recognizes=lambda lines: any("#FORMAT=WebAnno" in line for line in lines[:1])
)
