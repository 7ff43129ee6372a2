"""Training word2vec on raw text, with the tokens and spelling that a model looks words up by."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence
from tqdm import tqdm

from ner_mtl._internal.files import atomic_path
from ner_mtl.data.raw_text import RecordFormat, RecordReader, TextOptions
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.data.splitting.leaks import held_out_texts
from ner_mtl.data.task_spec import Tasks
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.text.spelling import fold
from ner_mtl.text.tokens import tokenize

log = logging.getLogger(__name__)


_LARGEST_OPTION = 10_000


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


def _texts(reader: RecordReader, held_out: RepeatIndex | None) -> Iterator[str]:
    excluded = 0
    for record in reader.read_with_progress("tokenising"):
        if held_out and held_out.find(record.text) is not None:
            excluded += 1
        else:
            yield record.text
    if held_out:
        log.info("left out texts that repeat dev or test text: %d", excluded)


def train_vectors(
    files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    format: RecordFormat | None = None,
    field: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    exclude_tasks: Tasks | None = None,
    size: int = 100,
    window: int = 5,
    min_count: int = 5,
    epochs: int = 5,
    skip_gram: bool = False,
    threads: int = min(8, os.cpu_count() or 1),
    seed: int = 0,
) -> None:
    """Train word2vec vectors on raw text, for the `vectors` option of training.

    Args:
        files: Files or folders of raw text, read as `TextOptions` describes.
        output: A new file in word2vec's text format, or in its binary one if named .bin.
        exclude_tasks: Leave out texts that repeat these tasks' dev or test text.
        size: Dimensions. It and the later options are those of gensim.
    """
    counts = {"size": size, "window": window, "min-count": min_count, "epochs": epochs, "threads": threads}
    if wrong := [name for name, count in counts.items() if not 0 < count <= _LARGEST_OPTION]:
        raise NerMtlError(f"--{wrong[0]} takes a whole number from 1 to {_LARGEST_OPTION}")
    if (output := Path(output)).exists():
        raise InputError(output, "already exists; remove it or choose another name")
    paths = [files] if isinstance(files, str | os.PathLike) else files
    reader = RecordReader(paths, TextOptions(format, field, encoding))
    texts = _texts(reader, RepeatIndex(held_out_texts(load_tasks(exclude_tasks))) if exclude_tasks else None)
    model = Word2Vec(
        vector_size=size, window=window, min_count=min_count, sg=skip_gram, workers=threads, seed=seed % 2**32
    )
    with atomic_path(output.absolute()) as draft:
        sentences = draft.with_name(f"{draft.name}.sentences")
        _write_sentences(texts, sentences)
        model.build_vocab(tqdm(LineSentence(str(sentences)), "counting words", unit="sentence", disable=None))
        tokens = model.corpus_total_words
        if not len(model.wv):
            raise NerMtlError(f"no word occurs {min_count} times in these {tokens} tokens; see --min-count")
        with tqdm(desc="training", total=epochs, unit="epoch", disable=None) as bar:
            model.train(corpus_file=str(sentences), total_words=tokens, epochs=epochs, callbacks=[_Progress(bar)])
        model.wv.save_word2vec_format(str(draft), binary=".bin" in map(str.lower, output.suffixes))
    log.info("wrote %s: %d words in %d dimensions, from %d tokens", output, len(model.wv), size, tokens)
