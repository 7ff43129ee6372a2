"""SentencePiece vocabularies, as Hugging Face tokenizers."""

import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations
from math import exp, log
from pathlib import Path
from tempfile import TemporaryDirectory

import sentencepiece
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.words import Sentences
from ner_mtl.text.spelling import clean

# Each piece with its log probability.
Pieces = dict[str, float]
SPACE = "▁"
_SPECIAL = {"unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]", "mask_token": "[MASK]"}
_PADDING = "[PAD]"
_MOST_WORDS = 1_000_000
_LONGEST_WORD, _LONGEST_PIECE = 32, 16


def _count_words(texts: Iterable[Sentences]) -> Counter[str]:
    """As the tokenizer will see them. Past a million different words, the rarest are forgotten."""
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(chain.from_iterable(text))
        if len(counts) > 2 * _MOST_WORDS:
            counts = Counter(dict(counts.most_common(_MOST_WORDS)))
    normalise, split = normalizers.NFKC().normalize_str, pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    parts: Counter[str] = Counter()
    for word, count in counts.most_common(_MOST_WORDS):
        for part, _ in split(normalise(clean(word))):
            parts[part] += count
    return parts


def _candidates(counts: Counter[str], size: int) -> Counter[str]:
    """The parts of common words, by the letters that they cover.

    SentencePiece's own search misses most whole words in text that is already split: it gives Japanese 1.9 pieces a
    word where these give 1.15.
    """
    covered: Counter[str] = Counter()
    for word, count in counts.most_common(4 * size):
        for first, end in combinations(range(min(len(word), _LONGEST_WORD) + 2), 2):
            if 1 < end - first <= _LONGEST_PIECE:
                covered[f"{SPACE}{word}"[first:end]] += count * (end - first)
    return Counter({part: letters for part, letters in covered.most_common(_MOST_WORDS) if letters > len(part)})


def _write_table(counts: Counter[str], path: Path) -> str:
    path.write_text("".join(f"{text}\t{count}\n" for text, count in counts.most_common()), encoding="utf-8")
    return str(path)


def learn_pieces(texts: Iterable[Sentences], size: int) -> Pieces:
    """A unigram model of `size` pieces with the special ones, or fewer if the text has no more."""
    counts, model = _count_words(texts), io.BytesIO()
    letters = len(set(chain.from_iterable(counts)))
    with TemporaryDirectory() as scratch:
        try:
            sentencepiece.SentencePieceTrainer.train(
                input=[_write_table(counts, Path(scratch, "words"))],
                seed_sentencepieces_file=_write_table(_candidates(counts, size), Path(scratch, "candidates")),
                input_format="tsv",
                model_writer=model,
                vocab_size=size - len(_SPECIAL),  # its own unknown piece stands for the fifth
                hard_vocab_limit=False,
                # Rare letters are given up only where they would crowd out the words.
                character_coverage=1.0 if letters < size / 2 else 0.9995,
                normalization_rule_name="identity",
                bos_id=-1,
                eos_id=-1,
                num_threads=1,  # more would change the result from run to run
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            raise NerMtlError(
                f"cannot learn {size} pieces from text with {letters} different characters; see --vocabulary-size"
            ) from error
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return {learnt.id_to_piece(number): learnt.get_score(number) for number in range(1, len(learnt))}


def union(vocabularies: Sequence[Pieces]) -> Pieces:
    """Every piece of each, with the mean of its probabilities."""
    return {
        piece: log(sum(exp(each[piece]) for each in vocabularies if piece in each) / len(vocabularies))
        for piece in chain.from_iterable(vocabularies)
    }


def make_tokenizer(pieces: Mapping[str, float], padding_id: int, longest: int) -> PreTrainedTokenizerFast:
    """RoBERTa counts its positions from the padding's id, so a model's new tokenizer keeps that id."""
    entries = [(token, 0.0) for token in _SPECIAL.values()] + list(pieces.items())
    entries.insert(padding_id, (_PADDING, 0.0))
    ids = {piece: number for number, (piece, _) in enumerate(entries)}
    tokenizer = Tokenizer(models.Unigram(entries, ids["[UNK]"]))
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Metaspace()])
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"]))
    tokenizer.decoder = decoders.Metaspace()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=longest, pad_token=_PADDING, **_SPECIAL)
