"""A domain's vocabulary, from Wikipedia and from glossaries. `build.build_vocabulary` makes it."""

from ner_mtl.recipes.silver.vocabulary.entries import Entry
from ner_mtl.recipes.silver.vocabulary.glossary import read_vocabulary, write_vocabulary
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions

VOCABULARY_FILE = "vocabulary.csv"
SUMMARIES_FILE = "summaries.jsonl"

__all__ = ["SUMMARIES_FILE", "VOCABULARY_FILE", "Entry", "VocabularyOptions", "read_vocabulary", "write_vocabulary"]
