"""Words and phrases as arrays, so that a million candidate names can be scored at once."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from ner_mtl.morphology.dictionary import is_known
from ner_mtl.morphology.lexicon import Lexicon, is_abbreviation
from ner_mtl.vectors.table import WordVectors

LONGEST = 6  # tokens in a phrase
# Each phrase is in one fold, and is judged only by the entries of the others.
FOLDS = 5
_UNKNOWN_RANK = 500_000
_character_ngrams = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), n_features=2**15, alternate_sign=False)


class WordClass(IntEnum):
    NOUN = 0
    GENITIVE = 1  # a noun that may be in that case
    UNKNOWN = 2  # to the dictionary, or an abbreviation
    LATIN = 3
    ADJECTIVE = 4
    NUMBER = 5
    FUNCTION = 6
    JOINER = 7  # a sign that names have inside
    VERB = 8
    QUOTE = 9
    SIGN = 10
    PADDING = 11


def _class_of(token: str, lexicon: Lexicon) -> WordClass:
    word = lexicon[token]
    if token[0].isdigit():
        return WordClass.NUMBER
    if not token[0].isalnum():
        return WordClass.JOINER if token in "-./&+_:'" else WordClass.QUOTE if token in '«»"' else WordClass.SIGN
    if not "а" <= word.spelling[:1] <= "я":
        return WordClass.LATIN
    if is_abbreviation(token) or (word.kind != "function" and not is_known(word.spelling)):
        return WordClass.UNKNOWN
    if word.kind == "term":
        return WordClass.GENITIVE if word.is_genitive else WordClass.NOUN
    return {"function": WordClass.FUNCTION, "adjective": WordClass.ADJECTIVE, "other": WordClass.VERB}[word.kind]


def _lemma_of(token: str, lexicon: Lexicon) -> str:
    word = lexicon[token]
    if is_abbreviation(token):
        return word.spelling
    return word.nominal_lemmas[0] if word.kind != "function" and word.nominal_lemmas else word.lemma


class Words:
    """Distinct tokens, by number. Those with one lemma share its number, rank and features."""

    def __init__(self, tokens: Iterable[str], lexicon: Lexicon, vectors: WordVectors) -> None:
        self.tokens, self._vectors = list(tokens), vectors
        numbers: dict[str, int] = {}
        self.lemma_of = np.array([numbers.setdefault(_lemma_of(one, lexicon), len(numbers)) for one in self.tokens])
        self.lemmas = list(numbers)
        self.classes = np.array([_class_of(token, lexicon) for token in self.tokens], np.int8)
        self.is_capitalised = np.array([token[0].isupper() for token in self.tokens])
        self.has_capitals = np.array([sum(map(str.isupper, token)) > 1 for token in self.tokens])
        self.is_name = np.array([lexicon[token].is_name for token in self.tokens])
        digests = b"".join(blake2b(lemma.encode(), digest_size=8).digest() for lemma in self.lemmas)
        self.hashes = np.frombuffer(digests, "<u8")[self.lemma_of]
        self._rows = vectors.rows([lemma.rstrip("+") for lemma in self.lemmas])
        self.ranks = np.where(self._rows, self._rows, _UNKNOWN_RANK)  # among the words of news
        self.lemma_classes = np.zeros(len(self.lemmas), np.int8)
        self.lemma_classes[self.lemma_of] = np.where(self.classes == WordClass.GENITIVE, WordClass.NOUN, self.classes)

    def features(self, lemmas: NDArray) -> Any:
        """A sparse row for each lemma: its vector, class, frequency and spelling."""
        table = self._vectors.vectors(self._rows[lemmas])
        table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-9
        classes, rarity = np.eye(len(WordClass))[self.lemma_classes[lemmas]], np.log(self.ranks[lemmas] + 10) - 10
        dense = np.column_stack([table, classes, self._rows[lemmas] == 0, rarity / 3])
        spelling = _character_ngrams.transform([self.lemmas[lemma].rstrip("+") for lemma in lemmas])
        return sparse.hstack([sparse.csr_matrix(dense), 1.5 * spelling], "csr")


class Phrases:
    def __init__(self, words: Words, tokens: NDArray, lengths: NDArray) -> None:
        """`tokens` [phrases, LONGEST] are numbers in `words`. Those past a phrase's length mean nothing."""
        self.words, self.tokens, self.lengths = words, tokens, lengths
        self.mask = np.arange(LONGEST) < lengths[:, None]
        self.classes = np.where(self.mask, words.classes[tokens], np.int8(WordClass.PADDING))
        # The place of the first noun, or else of the first word.
        self.heads = (self.classes <= WordClass.LATIN).argmax(1)
        self.head_tokens = tokens[np.arange(len(tokens)), self.heads]
        self.head_lemmas = words.lemma_of[self.head_tokens]

    @classmethod
    def of(cls, names: Sequence[Sequence[str]], lexicon: Lexicon, vectors: WordVectors) -> "Phrases":
        """A name that is too long loses its end."""
        numbers: dict[str, int] = {}
        rows = [[numbers.setdefault(token, len(numbers)) for token in name[:LONGEST]] for name in names]
        tokens = np.array([row + [0] * (LONGEST - len(row)) for row in rows])
        return cls(Words(numbers, lexicon, vectors), tokens, np.array(list(map(len, rows))))

    def __getitem__(self, chosen: NDArray) -> "Phrases":
        return Phrases(self.words, self.tokens[chosen], self.lengths[chosen])

    @cached_property
    def keys(self) -> NDArray[np.uint64]:
        """Equal for all inflections of a phrase."""
        keys = np.zeros(len(self.tokens), np.uint64)
        for tokens, mask in zip(self.tokens.T, self.mask.T, strict=True):
            keys = np.where(mask, keys * np.uint64(1_000_003) + self.words.hashes[tokens], keys)
        return keys

    @cached_property
    def folds(self) -> NDArray[np.int64]:
        return (self.keys >> np.uint64(20)).astype(np.int64) % FOLDS

    def patterns(self) -> NDArray[np.int16]:
        """[phrases, LONGEST + 1]: a number for each pair of neighbouring word classes, with the two ends."""
        # The case of the head is that of its sentence, so only later genitives are part of the name.
        is_inflected = (self.classes == WordClass.GENITIVE) & (np.arange(LONGEST) <= self.heads[:, None])
        classes = np.where(is_inflected, WordClass.NOUN, self.classes).astype(np.int16)
        classes = np.pad(classes, ((0, 0), (1, 1)), constant_values=WordClass.PADDING)
        return classes[:, :-1] * len(WordClass) + classes[:, 1:]
