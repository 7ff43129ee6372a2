from itertools import chain, pairwise

import pytest
from fuzzing import mutants, parsed_or_refused

from ner_mtl.text.sentences import MAX_SENTENCE_TOKENS
from ner_mtl.text.spelling import clean, fold
from ner_mtl.text.tokens import tokenize

TEXTS = {
    "general": 'В 1999 г. кто-то (А. С. Ли\u0301син) - "по-русски"...\r\n\r\n\x1b[1mМо\xadсква: 3,5%, 5-го!» Да',
    "ja": "本論文では，BERTを3．5倍に高速化する．「なぜ。」ｶﾞか\u3099、以上",
}


def check_tokens(text, language):
    with parsed_or_refused(text, naming="any text has tokens"):
        words, starts, ends, sentence_ends = tokenize(text, language)
        assert all(word and start < end for word, start, end in zip(words, starts, ends, strict=True))
        assert all(a <= b for a, b in pairwise([0, *chain(*zip(starts, ends, strict=True)), len(text)]))
        assert all(0 < end - first <= MAX_SENTENCE_TOKENS for first, end in pairwise([0, *sentence_ends]))
        assert [0, *sentence_ends][-1] == len(words)
        "".join(map(fold, words)).encode()


@pytest.mark.parametrize("language", TEXTS)
def test_fuzz_tokens(language):
    for text in mutants(TEXTS[language], 400):
        check_tokens(text, language)


def test_a_pile_of_combining_marks_is_cut_before_it_is_sorted():
    assert clean("я" + "\u0316\u0334" * 300_000 + "д") == "я" + "\u0334" * 50 + "\u0316" * 50 + "д"
