"""A folder of brat standoff files."""

from ner_mtl.data.formats.brat import write_brat
from ner_mtl.output.registry import OutputFormat

BRAT = OutputFormat("brat", write_folder=write_brat)
