"""The words and vectors of a word2vec or fastText file, whose stated sizes are not trusted."""

import lzma
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.files import open_input
from ner_mtl._internal.progress import progress
from ner_mtl.errors import InputError

# Vector files list frequent words first; the rest is left to the character encoder.
MAX_WORDS = 500_000
_LARGEST_SIZE, _LONGEST_WORD, _LONGEST_LINE = 10_000, 10_000, 1_000_000
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,12})\s+(\d{1,12})\s*")
_FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
# Of its fields, these are read: dimensions, buckets, vocabulary entries, and words among them.
_FASTTEXT_HEADER = struct.Struct("<8x i 28x i 20x 2i 20x")
# Whether it is quantised, and its rows and columns.
_FASTTEXT_MATRIX = struct.Struct("<?2q")

_Vector = NDArray[np.float32]


def _take(file: BinaryIO, size: int) -> bytes:
    if len(content := file.read(size)) < size:
        raise EOFError("it is cut short")
    return content


def _word_before(end: bytes, file: BinaryIO) -> bytes:
    word = b""
    while (byte := _take(file, 1)) != end:
        if len(word := word + byte) > _LONGEST_WORD:
            raise ValueError("a word has no end")
    return word


def _text_rows(path: Path, file: BinaryIO, size: int) -> Iterator[tuple[str, _Vector]]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 2):
        if line.isspace():
            continue
        word, _, numbers = line.partition(b" ")
        try:
            yield word.decode("utf-8-sig"), np.array(numbers.split(), np.float32).reshape(size)
        except ValueError:
            problem = f"expected a word in UTF-8, a space and {size} numbers. A binary file must be named .bin"
            raise InputError(path, problem, number) from None
    raise EOFError("it has fewer words than its first line says")


def _binary_rows(file: BinaryIO, size: int) -> Iterator[tuple[str, _Vector]]:
    while True:
        yield _word_before(b" ", file).decode("utf-8-sig").lstrip("\n"), np.frombuffer(_take(file, 4 * size), "<f4")


def _read_word2vec(path: Path, file: BinaryIO) -> tuple[list[str], _Vector]:

    header = _HEADER.fullmatch(file.readline(100))
    if not header or not int(header[1]) or not 0 < int(header[2]) <= _LARGEST_SIZE:
        problem = (
            f"not a word2vec or fastText file: expected a count of words and of dimensions, up to {_LARGEST_SIZE}. "
            "Pickled gensim models are not loaded; write one out with save_word2vec_format."
        )
        raise InputError(path, problem, 1)
    count, size = map(int, header.groups())
    is_binary = ".bin" in map(str.lower, path.suffixes)
    rows = _binary_rows(file, size) if is_binary else _text_rows(path, file, size)
    words: dict[str, None] = {}
    table = bytearray()
    for _ in progress(range(min(count, MAX_WORDS)), f"reading {path.name}", unit="word"):
        word, vector = next(rows)
        if word not in words:
            words[word] = None
            table += vector.data
    if is_binary and count <= MAX_WORDS and file.read(100).strip():
        raise ValueError("it goes on after its last word. A text file must not be named .bin")
    return list(words), np.frombuffer(table, np.float32).reshape(-1, size)


def _read_fasttext(path: Path, file: BinaryIO) -> tuple[list[str], _Vector]:
    """Checked first, as gensim allocates what a header asks for, and never returns from a vocabulary cut short."""
    from gensim.models.fasttext import load_facebook_vectors

    size, buckets, entries, words = _FASTTEXT_HEADER.unpack(_take(file, _FASTTEXT_HEADER.size))
    for _ in range(entries):
        _word_before(b"\0", file)
        _take(file, 9)
    matrix = _FASTTEXT_MATRIX.unpack(_take(file, _FASTTEXT_MATRIX.size))
    if matrix != (False, words + buckets, size) or words != entries or buckets < 0 or not 0 < size <= _LARGEST_SIZE:
        raise ValueError("it is a damaged, quantised or supervised fastText model")
    for left in range(4 * (words + buckets) * size, 0, -(1 << 20)):
        _take(file, min(left, 1 << 20))
    try:
        keyed = load_facebook_vectors(str(path))
    except (AssertionError, ArithmeticError, LookupError, NotImplementedError, struct.error) as error:
        raise ValueError(f"it is a damaged or supervised fastText model: {error!r:.200}") from None
    return [word or "" for word in keyed.index_to_key[:MAX_WORDS]], keyed.vectors[:MAX_WORDS]


def read_vectors(path: Path) -> tuple[list[str], _Vector]:
    """The file may be compressed. Numbers that overflow are left for the caller to find."""
    try:
        with open_input(path) as file, np.errstate(all="ignore"):
            is_fasttext = file.read(len(_FASTTEXT_MAGIC)) == _FASTTEXT_MAGIC
            file.seek(0)
            return (_read_fasttext if is_fasttext else _read_word2vec)(path, file)
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise InputError(path, f"cannot be read as word vectors: {error}") from None
