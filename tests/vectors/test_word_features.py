import pickle

import numpy as np
import pytest

from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.errors import InputError
from ner_mtl.text.spelling import fold
from ner_mtl.vectors.grammar import GRAMMEMES, with_grammar
from ner_mtl.vectors.table import WordVectors, load_vectors

TABLE = np.array([[1, 0], [0, 2], [-3, 1]], np.float32)


def lookup(vectors, *words):
    return vectors.vectors(vectors.rows([fold(word) for word in words]))


def keyed_vectors():
    keyed = pytest.importorskip("gensim.models").KeyedVectors(2)
    keyed.add_vectors(["Ёлка", "тверь_PROPN", "елка"], TABLE)
    return keyed


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.vec.gz", "vectors.bin", "vectors.bin.gz"])
def test_word2vec_files_are_looked_up_by_folded_word(tmp_path, name):
    keyed_vectors().save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    fir, tver, unknown = lookup(load_vectors(str(tmp_path / name)), "ЕЛКА", "Тве́рь", "сосна")
    np.testing.assert_allclose(np.array([fir, tver]) / fir[0], TABLE[:2], atol=1e-2)
    assert not unknown.any()


def test_a_text_file_saved_on_windows(tmp_path):
    (tmp_path / "vectors.txt").write_bytes("\ufeff2 2\r\nель 1 0\r\nдуб 0 1\r\n".encode())
    assert lookup(load_vectors(str(tmp_path / "vectors.txt")), "дуб", "ель").argmax(1).tolist() == [1, 0]


def test_a_fasttext_model(tmp_path):
    fasttext = pytest.importorskip("gensim.models.fasttext")
    model = fasttext.FastText([["ель", "и", "дуб"]] * 3, vector_size=4, min_count=1, bucket=50, workers=1)
    fasttext.save_facebook_model(model, str(tmp_path / "model.bin"))
    (oak,) = lookup(load_vectors(str(tmp_path / "model.bin")), "дуб")
    np.testing.assert_allclose(oak / oak[0], model.wv["дуб"] / model.wv["дуб"][0], rtol=1e-2)


@pytest.mark.parametrize("content", [b"", b"3 2\nword 1 2\n", b"1 2\nword nan 1\n", pickle.dumps(keyed_vectors())])
def test_bad_files_and_pickles_are_refused(tmp_path, content):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"vectors\.txt"):
        load_vectors(str(tmp_path / "vectors.txt"))


def test_navec_vectors_are_its_authors():
    from natasha import NewsEmbedding

    moscow, unknown = lookup(load_vectors("navec"), "Москва", "ъъъъ")
    np.testing.assert_array_equal(moscow[:300], NewsEmbedding()["москва"])
    assert not unknown.any()


def test_symbols_tell_case_and_keep_both_ends_of_a_long_word():
    alphabet = Alphabet.of(["λόγος", "λίθος", "日"])
    capital, small, long, digits, rare = alphabet.symbols(["Дλ", "дλ", "абвгдежз", "1907", "日😀"], 4)
    assert (capital - small).tolist() == [1, 0, 0, 0]
    assert long.tolist() == alphabet.symbols(["абжз"], 4)[0].tolist()
    assert len(set(digits)) == 1
    assert rare[0] == rare[1] != small[1]


@pytest.mark.parametrize("quantised", [False, True])
def test_grammar_is_added_to_the_vectors_and_cached(tmp_path, monkeypatch, quantised):
    monkeypatch.setenv("NER_MTL_CACHE", str(tmp_path))
    words = ["", "тверь", "бежал"]
    plain = WordVectors(words, np.array([[0], [1], [2]], np.float16))
    if quantised:
        plain = WordVectors(words, plain.table.astype(np.uint8), np.arange(768, dtype=np.float32).reshape(1, 256, 3))
    for vectors in (with_grammar(plain), with_grammar(plain)):
        found = lookup(vectors, "Тверь", "бежал", "ъъ")
        np.testing.assert_array_equal(found[:, : plain.size], lookup(plain, "Тверь", "бежал", "ъъ"))
        certain = [{GRAMMEMES[column] for column in np.flatnonzero(row > 0.99)} for row in found[:, plain.size :]]
        assert certain == [{"NOUN", "Geox", "sing", "femn"}, {"VERB", "sing", "masc"}, set()]
    assert len(list(tmp_path.iterdir())) == 1


def test_the_grammar_cache_is_whole_or_worked_out_again(tmp_path, monkeypatch, full_disk, caplog):
    monkeypatch.setenv("NER_MTL_CACHE", str(tmp_path))
    plain = WordVectors(["", "тверь"], np.array([[0], [1]], np.float16))
    with full_disk(150):
        expected = with_grammar(plain).table
    assert "cannot keep" in caplog.text and list(tmp_path.iterdir()) == []
    with_grammar(plain)
    (cached,) = tmp_path.iterdir()
    whole = cached.read_bytes()
    for size in 0, 50, 150:
        cached.write_bytes(whole[:size])
        np.testing.assert_array_equal(with_grammar(plain).table, expected)
        assert cached.read_bytes() == whole
