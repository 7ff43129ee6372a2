"""A fixed-width row of character symbols for each word."""

import string
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_ALWAYS_KNOWN = "абвгдежзийклмнопрстуфхцчшщъыьэюя" + string.ascii_lowercase + "0.,-"
_LAST_CODE = 0xFFFF
_PADDING, _UNKNOWN, _FIRST_LETTER = 0, 1, 2


class Alphabet:
    """A symbol is twice a letter's number, plus one for a capital. Letter 0 pads, and all digits are one letter."""

    def __init__(self, letters: str) -> None:
        self.letters = letters
        self._symbols = np.full(_LAST_CODE + 1, 2 * _UNKNOWN, np.int64)
        for number, letter in enumerate(letters, _FIRST_LETTER):
            if len(capital := letter.upper()) == 1 and capital.lower() == letter:
                self._symbols[ord(capital)] = 2 * number + 1
            self._symbols[ord(letter)] = 2 * number
        self._symbols[ord("1") : ord("9") + 1] = self._symbols[ord("0")]
        self._symbols[0] = _PADDING

    @classmethod
    def of(cls, folded_words: Iterable[str]) -> "Alphabet":
        """Russian, English, and what else occurs in more than one of the words. The rest teaches `unknown`."""
        counts = Counter(letter for word in folded_words for letter in set(word.lower()))
        seen = {letter for letter, count in counts.items() if count > 1 and ord(letter) < _LAST_CODE}
        return cls("".join(sorted(seen.union(_ALWAYS_KNOWN).difference("123456789"))))

    def __len__(self) -> int:
        return _FIRST_LETTER + len(self.letters)

    def symbols(self, folded_words: Sequence[str], width: int) -> NDArray[np.int64]:
        """[words, width]. A longer word loses its middle, as its stem and its ending say the most."""
        head = width // 2
        fitted = [word if len(word) <= width else word[:head] + word[head - width :] for word in folded_words]
        codes = np.array(fitted, f"U{width}").view(np.uint32).reshape(len(fitted), width)
        return self._symbols.take(codes, mode="clip")
