"""From a run's files to its tokenizer and passages. Each step leaves a folder, named for all that went into it."""

import hashlib
import json
import logging
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from transformers import BertConfig

from ner_mtl._internal.files import file_sha256
from ner_mtl._internal.stage_cache import shared_stage
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.data.splitting.leaks import held_out_texts
from ner_mtl.data.tasks import load_tasks
from ner_mtl.encoders.transformer.pretrained import open_subwords
from ner_mtl.encoders.transformer.subwords import SubwordFeatures
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.options import SCRATCH, PretrainOptions, corpora_of
from ner_mtl.recipes.pretrain.passages import write_passages
from ner_mtl.recipes.pretrain.vocabulary import Pieces, learn_pieces, make_tokenizer, union
from ner_mtl.recipes.pretrain.words import HeldOut, Part, choose_held_out, read_words, write_words

log = logging.getLogger(__name__)


class Prepared(NamedTuple):
    # A model's name, or a folder.
    tokenizer: str
    # Folders of passages, by corpus.
    train: dict[str, Path]
    held_out: dict[str, Path]


class Preparation:
    def __init__(self, options: PretrainOptions, cache: Path) -> None:
        self.options, self.cache = options, cache
        self.readers = {
            corpus: RecordReader(paths, options.reading)
            for corpus in ("general", "texts")
            if (paths := getattr(options, corpus))
        }

    @cached_property
    def _excluded(self) -> list[str]:
        corpora = load_tasks(self.options.exclude_tasks) if self.options.exclude_tasks else []
        training = [document for corpus in corpora for document in corpus.train if self.options.exclude_train]
        return held_out_texts(corpora) + [each.text for each in training]

    def digest(self) -> str:
        """Changes when the text to read or to leave out does."""
        digest = hashlib.sha256(repr(self._excluded).encode())
        for path in (path for reader in self.readers.values() for path in reader.files):
            digest.update(bytes.fromhex(file_sha256(path)))
        return digest.hexdigest()

    @cached_property
    def _held_out(self) -> dict[str, HeldOut]:
        return {corpus: choose_held_out(reader, self.options.held_out) for corpus, reader in self.readers.items()}

    def _words(self, corpus: str) -> Path:
        reader, options, excluded = self.readers[corpus], self.options, self._excluded
        files = {
            name: [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in each.files]
            for name, each in self.readers.items()
        }

        def write(folder: Path) -> None:
            texts, detected = self._held_out[corpus]
            index = RepeatIndex(text for each in self._held_out.values() for text in each.texts)
            own = HeldOut(texts, options.language or detected)
            write_words(reader, folder, own, index, RepeatIndex(excluded) if excluded else None)

        settings: tuple[object, ...] = options.format, options.field, options.held_out, options.language
        settings += () if options.encoding == "utf-8" else (options.encoding,)
        return shared_stage(self.cache, "words", (corpus, files, excluded, settings), write)

    def _pieces(self, corpora: list[str]) -> Pieces:
        folders, size = list(map(self._words, corpora)), self.options.vocabulary_size

        def learn(file: Path) -> None:
            log.info("learning up to %d pieces", size)
            texts = (text for folder in folders for text in read_words(folder, "train"))
            file.write_text(json.dumps(learn_pieces(texts, size)))

        path = shared_stage(self.cache, "pieces", ([folder.name for folder in folders], size), learn)
        return json.loads(path.read_text())

    def _new_tokenizer(self, padding_id: int, longest: int) -> Path:
        corpora = corpora_of(self.options.vocabulary)
        parts = [[corpus] for corpus in corpora] if self.options.vocabulary == "concat" else [corpora]
        recipe = union(list(map(self._pieces, parts))), padding_id, longest

        def save(folder: Path) -> None:
            make_tokenizer(*recipe).save_pretrained(folder)
            BertConfig(max_position_embeddings=longest + 2).save_pretrained(folder)  # to open as an encoder's does

        return shared_stage(self.cache, "tokenizer", recipe, save)

    def _passages(self, corpus: str, part: Part, features: SubwordFeatures) -> Path:
        words = self._words(corpus)
        return shared_stage(
            self.cache,
            "passages",
            (words.name, part, features.tokenizer.to_str(), features.window),
            lambda folder: write_passages(read_words(words, part), features, folder),
        )

    def run(self) -> Prepared:
        name, window, padding_id = self.options.model, max(self.options.buckets), 0
        if name != SCRATCH:
            tokenizer, features = open_subwords(name, window)
            window, padding_id = features.window, features.padding_id
            if tokenizer.mask_token_id is None:
                raise NerMtlError(f"{name} is not a masked language model: its tokenizer has no mask token")
        if self.options.vocabulary != "keep":
            name = str(self._new_tokenizer(padding_id if padding_id < 5 else 0, window))
            features = open_subwords(name, window)[1]
        return Prepared(
            name,
            {corpus: self._passages(corpus, "train", features) for corpus in corpora_of(self.options.strategy)},
            {corpus: self._passages(corpus, "held_out", features) for corpus in self.readers},
        )
