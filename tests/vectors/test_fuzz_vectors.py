import gzip
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from fuzzing import mutants, parsed_or_refused

from ner_mtl.errors import InputError
from ner_mtl.vectors.table import load_vectors

TEXT = "2 2\nель_NOUN 1 0.5\nдуб -1e-2 1\n".encode()
BINARY = b"2 2\n" + b"".join(
    word.encode() + struct.pack("<2f", 1, n) + b"\n" for n, word in enumerate(["ель ", "дуб "])
)
# Two words of two dimensions, and three buckets.
FASTTEXT = b"".join(
    [
        struct.pack("<14id3i2q", 793712314, 12, 2, 5, 5, 1, 5, 1, 2, 1, 3, 3, 6, 100, 1e-4, 2, 2, 0, 4, -1),
        *(word.encode() + struct.pack("<xqb", 2, 0) for word in ("ель", "дуб")),
        struct.pack("<?2q10f", False, 5, 2, *range(10)),
        struct.pack("<?2q4f", False, 2, 2, *range(4)),
    ]
)
FILES = {"a.vec": TEXT, "a.vec.gz": gzip.compress(TEXT, mtime=0), "a.bin": BINARY, "fast.bin": FASTTEXT}


def read_vectors(name, content):
    with TemporaryDirectory() as folder, parsed_or_refused(content, naming=name):
        Path(folder, name).write_bytes(content)
        vectors = load_vectors(str(Path(folder, name)))
        assert vectors.table.shape == (len(vectors.words), vectors.size) and np.isfinite(vectors.table).all()
        return vectors


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
def test_fuzz_vector_files(name):
    assert read_vectors(name, FILES[name]).words == ["", "ель", "дуб"]
    for content in mutants(FILES[name]):
        read_vectors(name, content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vec", b"2 2\na 1 2\nb 3", "a.vec:3: expected a word in UTF-8, a space and 2 numbers"),
        ("a.vec", b"500000 999999999\n", "a.vec:1: not a word2vec"),
        ("a.vec", b"500000 10000\n", "fewer words than its first line says"),
        ("a.vec", b"2 1\na 1\nb 1\n", "all the same"),
        ("a.vec", BINARY, "a.vec:2: .* must be named .bin"),
        ("a.bin", b"2 1\na 0.1\nb 0.2500\nc 0.3\n", "must not be named .bin"),
        ("a.vec.gz", FILES["a.vec.gz"][:20], "cannot be read"),
        ("fast.bin", FASTTEXT[:95], "cut short"),
        ("fast.bin", FASTTEXT[:40] + struct.pack("<i", 2**31 - 1) + FASTTEXT[44:], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_lie_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_vectors(str(tmp_path / name))
