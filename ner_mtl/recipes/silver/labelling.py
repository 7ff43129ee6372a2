"""The unify stage: both annotations, usual labels, guesses and unknown stretches."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ner_mtl.document import Offsets
from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.gazetteer.variants import form_words
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Annotated, Mention
from ner_mtl.recipes.silver.grades import grade_words
from ner_mtl.recipes.silver.options import UnifyOptions
from ner_mtl.recipes.silver.partial_labels import Doubter
from ner_mtl.recipes.silver.rows import read_rows
from ner_mtl.recipes.silver.splitting import write_with_splits
from ner_mtl.recipes.silver.unification import Found, UsualLabels, unify
from ner_mtl.text.tokens import tokenize

log = logging.getLogger(__name__)

_EXAMPLES = 10
# A line of the general stage's file, and one of the match stage's.
_Tagged = dict[str, list[tuple[int, int, str, float]]]
_Matched = dict[str, list[Found]]


@dataclass
class Labelling:
    texts: Path
    general: Path
    matches: Path
    word_counts: Path
    entries: Sequence[Entry]
    options: UnifyOptions
    lexicon: Lexicon

    @cached_property
    def _general_labels(self) -> set[str]:
        return {span[2] for row in read_rows(self.general, _Tagged) for span in row["spans"]}

    @cached_property
    def _spellings(self) -> dict[str | None, str]:
        """Each entry's label, spelt as the general model or `unify.label` spells it. None stands for no label."""
        known = {label.casefold(): label for label in (self.options.label, *self._general_labels)}
        own = {entry.label or self.options.label for entry in self.entries} | {self.options.label}
        spellings: dict[str | None, str] = {label: known.get(label.casefold(), label) for label in own}
        return spellings | {None: spellings[self.options.label]}

    def _unified(self, doing: str) -> Iterator[tuple[Annotated, list[Offsets]]]:
        files = read_rows(self.general, _Tagged), read_rows(self.matches, _Matched)
        for document, general, matches in zip(read_rows(self.texts, Annotated, doing), *files, strict=True):
            tagged = [Mention(start, end, label, "general", score) for start, end, label, score in general["spans"]]
            found = [(start, end, own and self._spellings[own], doubt) for start, end, own, doubt in matches["spans"]]
            document.mentions, doubts = unify(tagged, found, self._spellings[None])
            yield document, doubts

    def _doubter(self, matched_words: int, general_labels: set[str]) -> Doubter:
        (words,) = read_rows(self.word_counts, dict[str, int])
        labelled = ((entry.name, self._spellings[entry.label]) for entry in self.entries)
        entries = [(form_words(name), label) for name, label in labelled if label not in general_labels]
        grades = grade_words(entries, words, self.options.reach * matched_words, self.lexicon)
        trusted = Matcher([Entry(name) for name in self.options.trusted], self.lexicon)
        grades.everyday = {token for token in grades.everyday if not trusted.find(tokenize(token))}
        return Doubter(grades, general_labels, self.options.guess)

    def _documents(self) -> Iterator[Annotated]:
        counts: Counter[tuple[str, str]] = Counter()
        matched: Counter[str] = Counter()
        for document, _ in self._unified("counting"):
            text, mentions = document.text, document.mentions
            counts.update([(text[start:end], label) for start, end, label, _, _ in mentions])
            matched.update([text[start:end] for start, end, _, source, _ in mentions if source == "vocabulary"])
        usual = UsualLabels(counts, self.lexicon, self._spellings[None])
        doubter = None
        if self.options.unknown:
            matched_words = sum(len(text.split()) * count for text, count in matched.items())
            doubter = self._doubter(matched_words, self._general_labels - {self._spellings[None]})
            self._tell_of_everyday([text for text, _ in matched.most_common() if text in doubter.grades.everyday])

        for document, doubts in self._unified("unifying"):
            if self.options.consistent:
                document.mentions = [usual.applied(document.text, mention) for mention in document.mentions]
            if doubter:
                document.mentions, document.unknown = doubter.mark(tokenize(document.text), document.mentions, doubts)
            yield document

    def _tell_of_everyday(self, matches: Sequence[str]) -> None:
        if lemmas := list(dict.fromkeys(self.lexicon[text].lemma for text in matches)):
            log.info(
                "entries taken for everyday words, so unknown unless listed in unify.trusted: %d, such as %s",
                len(lemmas),
                ", ".join(lemmas[:_EXAMPLES]),
            )

    def write(self, path: Path) -> None:
        write_with_splits(self._documents(), path)
