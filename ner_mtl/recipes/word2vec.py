"""Training word2vec on raw text, with the tokens and spelling that a model looks words up by."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence
from tqdm import tqdm

from ner_mtl._internal.files import atomic_path
from ner_mtl.errors import NerMtlError
from ner_mtl.text.spelling import fold
from ner_mtl.text.tokens import tokenize

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Word2VecSettings:
    size: int
    window: int
    min_count: int
    epochs: int
    skip_gram: bool
    threads: int
    seed: int


class _Progress(CallbackAny2Vec):
    def __init__(self, bar: tqdm) -> None:
        self.bar = bar

    def on_epoch_end(self, model: Word2Vec) -> None:
        self.bar.update()


def _write_sentences(texts: Iterable[str], path: Path) -> None:
    """A sentence a line: gensim reads such a file in C, so no epoch tokenises again."""
    spelling = lru_cache(1 << 18)(lambda word: fold(word).lower())
    with path.open("w", encoding="utf-8") as file:
        for text in texts:
            tokens = tokenize(text)
            words, first = list(map(spelling, tokens.words)), 0
            for end in tokens.sentence_ends:
                file.write(" ".join(words[first:end]) + "\n")
                first = end


def train_word2vec(texts: Iterable[str], output: Path, settings: Word2VecSettings) -> None:
    """Write word2vec's text format, or its binary one if `output` is named .bin."""
    model = Word2Vec(
        vector_size=settings.size,
        window=settings.window,
        min_count=settings.min_count,
        sg=settings.skip_gram,
        workers=settings.threads,
        seed=settings.seed % 2**32,
    )
    with atomic_path(output.absolute()) as draft:
        sentences = draft.with_name(f"{draft.name}.sentences")
        _write_sentences(texts, sentences)
        model.build_vocab(tqdm(LineSentence(str(sentences)), "counting words", unit="sentence", disable=None))
        tokens = model.corpus_total_words
        if not len(model.wv):
            raise NerMtlError(f"no word occurs {settings.min_count} times in these {tokens} tokens; see --min-count")
        with tqdm(desc="training", total=settings.epochs, unit="epoch", disable=None) as bar:
            model.train(
                corpus_file=str(sentences), total_words=tokens, epochs=settings.epochs, callbacks=[_Progress(bar)]
            )
        model.wv.save_word2vec_format(str(draft), binary=".bin" in map(str.lower, output.suffixes))
    log.info("wrote %s: %d words in %d dimensions, from %d tokens", output, len(model.wv), settings.size, tokens)
