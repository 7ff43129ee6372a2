"""Every short phrase of some documents that could be a name, and what speaks for it."""

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Annotated, Mention
from ner_mtl.recipes.silver.phrases import LONGEST, Phrases, WordClass, Words
from ner_mtl.recipes.silver.termhood import Termhood
from ner_mtl.text.tokens import tokenize
from ner_mtl.vectors.table import WordVectors

# A longer document counts as several, so that a name all over one book is a frequent one.
_PASSAGE_TOKENS = 1000


class Candidates:
    """The documents' tokens stand in one row, and a candidate is from `firsts` to `ends` in it.

    The candidates that are inflections of one phrase have one number in `types`.
    """

    def __init__(
        self,
        documents: Sequence[tuple[Annotated, Sequence[Mention]]],
        is_match: Callable[[Mention], bool],
        lexicon: Lexicon,
        vectors: WordVectors,
    ) -> None:
        """Each document comes with what the general model found in it."""
        numbers = {"|": 0}  # stands before and after every sentence
        rows: list[tuple[int, int, int, int, int]] = [(0, 0, 0, 0, 0)]
        matches, tagged = list[tuple[int, int, Mention]](), list[tuple[int, int, Mention]]()
        for number, (document, general) in enumerate(documents):
            tokens, places, first, passage = tokenize(document.text), list[int](), 0, rows[-1][4] + 1
            for end in tokens.sentence_ends:
                places += range(len(rows), len(rows) + end - first)
                own = zip(tokens.words[first:end], tokens.starts[first:end], tokens.ends[first:end], strict=True)
                where = number, passage + first // _PASSAGE_TOKENS
                rows += [(numbers.setdefault(word, len(numbers)), start, stop, *where) for word, start, stop in own]
                rows.append((0, 0, 0, *where))
                first = end
            for mentions, found in (filter(is_match, document.mentions), matches), (general, tagged):
                for mention in mentions:
                    first, end = tokens.touching(mention.start, mention.end)
                    found.append((places[first], places[end - 1] + 1, mention))
        columns = np.array(rows + rows[:1] * LONGEST, np.int32).T
        self.tokens, self.starts, self.stops, self.documents, passages = columns
        self.words = Words(numbers, lexicon, vectors)
        self.lemma_counts = np.bincount(self.words.lemma_of[self.tokens])
        self._classes = self.words.classes[self.tokens]
        is_glued = self.starts == np.roll(self.stops, 1)
        self._joins = (self._classes == WordClass.JOINER) & is_glued & np.roll(is_glued, -1)
        self._tagged = tagged

        match_ends, in_match = np.zeros(len(self.tokens), int), np.zeros(len(self.tokens), bool)
        for first, end, _ in matches:
            match_ends[first], in_match[first + 1 : end] = end, True
        self.firsts, self.ends, self.phrases = self._phrases(in_match)
        self.is_match = match_ends[self.firsts] == self.ends
        self.keys, examples, self.types = np.unique(self.phrases.keys, return_index=True, return_inverse=True)
        self.distinct = self.phrases[examples]
        self.counts = np.bincount(self.types)
        in_passages = np.unique(passages[self.firsts].astype(np.int64) * len(self.keys) + self.types)
        self.passage_counts = np.bincount(in_passages % max(len(self.keys), 1))
        self.is_matched = np.bincount(self.types, self.is_match) > 0

    def _phrases(self, in_match: NDArray) -> tuple[NDArray, NDArray, Phrases]:
        """Those that cut no match, with a content word, one function word at most, and signs only between words."""
        is_edge = self._classes <= WordClass.NUMBER
        is_inner = is_edge | self._joins | (self._classes == WordClass.FUNCTION)
        going, found = np.flatnonzero(is_edge & ~in_match), []
        for length in range(1, LONGEST + 1):
            going = going[is_inner[going + length - 1]]
            found.append(going[is_edge[going + length - 1] & ~in_match[going + length]])
        firsts, lengths = np.concatenate(found), np.repeat(np.arange(1, LONGEST + 1), list(map(len, found)))
        phrases = Phrases(self.words, self.tokens[firsts[:, None] + np.arange(LONGEST)], lengths)
        kept = (phrases.classes <= WordClass.ADJECTIVE).any(1) & ((phrases.classes == WordClass.FUNCTION).sum(1) < 2)
        return firsts[kept], (firsts + lengths)[kept], phrases[kept]

    def matches_of(self, lemmas: Collection[str]) -> set[tuple[int, int]]:
        """The document and start of each one-word match with one of these lemmas."""
        is_wanted = np.array([lemma in lemmas for lemma in self.words.lemmas])
        firsts = self.firsts[self.is_match & (self.phrases.lengths == 1) & is_wanted[self.phrases.head_lemmas]]
        return set(zip(self.documents[firsts].tolist(), self.starts[firsts].tolist(), strict=True))

    def mean(self, values: NDArray) -> NDArray[np.float32]:
        """For each type, from a value for each candidate."""
        return (np.bincount(self.types, values) / self.counts).astype(np.float32)

    def _own_evidence(self, termhood: Termhood, listed: NDArray) -> Iterator[NDArray]:
        """From a type's words."""
        phrases = self.distinct
        head, words, pattern, namesakes = termhood.scores(phrases)
        in_text = np.log(self.lemma_counts[phrases.head_lemmas] + 5)
        yield from (head, pattern, np.where(phrases.mask, words, np.inf).min(1))
        yield (words * phrases.mask).sum(1) / phrases.lengths
        yield from (np.log1p(namesakes), np.log(namesakes + 0.1) - in_text, in_text)
        yield np.log(self.words.ranks[phrases.head_lemmas] + 10)
        yield from (self.words.classes[phrases.head_tokens] == own for own in (WordClass.LATIN, WordClass.UNKNOWN))
        yield from (self.words.is_name[phrases.head_tokens], phrases.lengths, phrases.lengths == 1)
        yield np.log(self.counts / self.passage_counts)
        # Whether it starts with a shorter entry, and whether it ends with one.
        for is_suffix in False, True:
            found = np.zeros(len(self.keys), bool)
            for length in range(1, LONGEST):
                longer = np.flatnonzero(phrases.lengths > length)
                places = np.arange(LONGEST) + is_suffix * (phrases.lengths[longer, None] - length)
                tokens = np.take_along_axis(phrases.tokens[longer], places % LONGEST, 1)
                found[longer] |= np.isin(Phrases(self.words, tokens, np.full(len(longer), length)).keys, listed)
            yield found

    def _context_evidence(self) -> Iterator[NDArray]:
        """From each candidate's letter case, its neighbours, and what the general model made of it."""
        first, last, head = self.firsts, self.ends - 1, self.firsts + self.phrases.heads
        opens = np.roll(self.tokens == 0, 1)
        capital = self.words.is_capitalised[self.tokens] * np.where(opens, 0.5, 1)
        yield from (capital[first], capital[last] == 1, capital[first - 1] == 1, capital[last + 1])
        yield from (self.words.has_capitals[self.tokens[head]], self._joins[first - 1], self._joins[last + 1])
        before, after = self._classes[first - 1], self._classes[last + 1]
        yield from (before <= WordClass.UNKNOWN, before == WordClass.LATIN, before == WordClass.ADJECTIVE)
        yield (after == WordClass.GENITIVE) | (after == WordClass.UNKNOWN)
        yield from (after == own for own in (WordClass.LATIN, WordClass.ADJECTIVE, WordClass.NUMBER))
        yield (before == WordClass.QUOTE) & (after == WordClass.QUOTE)
        is_inside = np.zeros(len(self.tokens), bool)
        scores = {label: np.zeros(len(self.tokens)) for label in ("PER", "LOC", "other")}
        for start, end, mention in self._tagged:
            is_inside[start + 1 : end] = True
            scores.get(mention.label, scores["other"])[start:end] = mention.score
        yield from (is_inside[first], is_inside[last + 1], scores["PER"][last] > 0, scores["PER"][last + 1] > 0)
        yield from (score[head] for score in scores.values())
        yield (scores["LOC"][last] + scores["other"][last] > 0) & (sum(scores.values(), np.zeros(1))[head] == 0)

    def features(self, termhood: Termhood, listed: NDArray) -> NDArray[np.float32]:
        """[types, features]. None shows whether the type itself is among the `listed` keys."""
        own = (values.astype(np.float32) for values in self._own_evidence(termhood, listed))
        return np.column_stack([*own, *map(self.mean, self._context_evidence())])
