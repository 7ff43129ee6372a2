import os

import pytest

from ner_mtl import read_corpus
from ner_mtl.errors import InputError


@pytest.mark.parametrize("line", ["в|PR|" * 3000 + " x", "a||||b " * 40 + "x"], ids=["bars", "words"])
def test_a_line_that_is_almost_wikiner_does_not_hang(write, line):
    with pytest.raises(InputError):
        read_corpus(write("a.txt", line))


def test_a_pipe_in_a_folder_is_refused(write, tmp_path):
    write("a.conll", "Анна B-PER\n")
    os.mkfifo(tmp_path / "b.conll")
    with pytest.raises(InputError, match=r"b\.conll: is a pipe"):
        read_corpus(tmp_path)


def test_binary_files_beside_text_ones_are_skipped(write, tmp_path, caplog):
    write("train.conll", "Анна B-PER\n")
    for name in "train.spacy", "hub/train-00000-of-00002.parquet":
        write(name, "never opened")
    assert len(read_corpus(tmp_path)) == 1
    assert "beside text ones: 2" in caplog.text
