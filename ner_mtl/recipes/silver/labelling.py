"""The unify stage: both annotations, usual labels, guesses and unknown stretches."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, islice
from math import ceil, inf
from pathlib import Path

from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.gazetteer.variants import entry_forms
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Annotated, Mention
from ner_mtl.recipes.silver.candidates import Candidates
from ner_mtl.recipes.silver.estimate import Estimate
from ner_mtl.recipes.silver.guessing import FEWEST_SEEN, Guesser
from ner_mtl.recipes.silver.options import UnifyOptions
from ner_mtl.recipes.silver.partial_labels import add_partial_labels
from ner_mtl.recipes.silver.phrases import Phrases
from ner_mtl.recipes.silver.rows import read_rows, write_rows
from ner_mtl.recipes.silver.splitting import write_with_splits
from ner_mtl.recipes.silver.unification import Found, UsualLabels, unify, yielding
from ner_mtl.text.tokens import tokenize
from ner_mtl.vectors.table import WordVectors, load_vectors

# Guesses are made for at most about so many characters at once, which bounds memory.
_BLOCK = 3_000_000
# A line of the general stage's file, and one of the match stage's.
_Tagged = dict[str, list[tuple[int, int, str, float]]]
_Matched = dict[str, list[Found]]
# A document, and all that the general model found in it.
_Unified = tuple[Annotated, list[Mention]]


@dataclass
class Labelling:
    texts: Path
    general: Path
    matches: Path
    entries: Sequence[Entry]
    options: UnifyOptions
    lexicon: Lexicon

    @cached_property
    def _vectors(self) -> WordVectors:
        return load_vectors("navec")

    @cached_property
    def _own_labels(self) -> dict[str, str]:
        """The user's spelling of each label, whatever its letter case."""
        labels = (self.options.label, *(entry.label for entry in self.entries if entry.label))
        return {label.casefold(): label for label in labels}

    def _spelt(self, label: str | None) -> str:
        label = label or self.options.label
        return self._own_labels.get(label.casefold(), label)

    @cached_property
    def _general_labels(self) -> set[str]:
        return {self._spelt(span[2]) for row in read_rows(self.general, _Tagged) for span in row["spans"]}

    def _is_match(self, mention: Mention) -> bool:
        """Whether the vocabulary gave its label."""
        return mention.source != "general" and mention.label in self._entry_labels

    @cached_property
    def _entry_labels(self) -> set[str]:
        return {self._spelt(entry.label) for entry in self.entries}

    def _unified(self, doing: str) -> Iterator[_Unified]:
        files = read_rows(self.general, _Tagged), read_rows(self.matches, _Matched)
        for document, general, matches in zip(read_rows(self.texts, Annotated, doing), *files, strict=True):
            tagged = [Mention(start, end, self._spelt(own), "general", p) for start, end, own, p in general["spans"]]
            found = [(start, end, own and self._spelt(own), doubt) for start, end, own, doubt in matches["spans"]]
            kept, overruled = yielding(tagged, found, self._general_labels) if self.options.unknown else (tagged, [])
            document.mentions, doubts = unify(kept, found, self._spelt(None))
            document.unknown = [*doubts, *overruled] if self.options.unknown else []
            yield document, tagged

    def _consistent(self, usual: UsualLabels, doing: str) -> Iterator[_Unified]:
        for document, tagged in self._unified(doing):
            if self.options.consistent:
                document.mentions = [usual.applied(document.text, mention) for mention in document.mentions]
            yield document, tagged

    def _candidates(self, block: Sequence[_Unified]) -> Candidates:
        return Candidates(block, self._is_match, self.lexicon, self._vectors)

    def _guesser(self, sample: Candidates) -> Guesser:
        forms = [(words, self.entries[n].label) for n, _, words in entry_forms(self.entries, self.lexicon) if words]
        phrases = Phrases.of([words for words, _ in forms], self.lexicon, self._vectors)
        trusted = Matcher([Entry(name) for name in self.options.trusted], self.lexicon)
        guesser = Guesser(phrases, [self._spelt(label) for _, label in forms], sample)
        everyday = guesser.estimate.everyday
        everyday[:] = [lemma for lemma in everyday if not trusted.find(tokenize(lemma))]
        return guesser

    def _guessed(self, block: Sequence[_Unified], candidates: Candidates | None, guesser: Guesser | None) -> None:
        guesses, options, doubted = defaultdict(list), self.options, set()
        if guesser and candidates:
            matched_words = candidates.phrases.lengths[candidates.is_match].sum()
            most = 0 if not options.guess else inf if options.reach is None else options.reach * matched_words
            for guess in guesser.guesses(candidates, most):
                guesses[guess.document].append(guess)
            doubted = candidates.matches_of(guesser.estimate.everyday)
        for number, (document, _) in enumerate(block):
            matches = [one for one in document.mentions if self._is_match(one) and (number, one.start) not in doubted]
            others = [one for one in document.mentions if not self._is_match(one)]
            add_partial_labels(document, matches, others, guesses[number], self._general_labels)

    def _documents(self, estimate: Estimate) -> Iterator[Annotated]:
        counts: Counter[tuple[str, str]] = Counter()
        sizes = []
        for document, _ in self._unified("counting"):
            counts.update([(document.text[start:end], label) for start, end, label, _, _ in document.mentions])
            sizes.append(len(document.text))
        usual = UsualLabels(counts, self.lexicon, self._spelt(None))
        if not self.options.unknown:
            yield from (document for document, _ in self._consistent(usual, "unifying"))
            return
        count = ceil((total := sum(sizes)) / _BLOCK)
        block = list(islice(self._consistent(usual, "sampling"), 0, None, count))
        sample = self._candidates(block)
        estimate.seen = int(sample.is_matched.sum())
        guesser = self._guesser(sample) if estimate.seen > FEWEST_SEEN else None
        vars(estimate).update(vars(guesser.estimate) if guesser else {})
        if count == 1:
            self._guessed(block, sample, guesser)
            yield from (document for document, _ in block)
            return
        numbered = zip(accumulate(sizes, initial=0), self._consistent(usual, "unifying"), strict=False)
        for _, part in groupby(numbered, lambda pair: pair[0] * count // total):
            block = [unified for _, unified in part]
            self._guessed(block, self._candidates(block) if guesser else None, guesser)
            yield from (document for document, _ in block)

    def write(self, path: Path, estimate_path: Path) -> None:
        estimate, sources = Estimate(), Counter[str]()

        def counted() -> Iterator[Annotated]:
            for document in self._documents(estimate):
                sources.update(mention.source for mention in document.mentions)
                yield document

        write_with_splits(counted(), path)
        estimate.spans = dict(sources.most_common())
        write_rows(estimate_path, [estimate])
