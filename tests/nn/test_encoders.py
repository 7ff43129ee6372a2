import shutil

import pytest
import torch

from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.encoders.bilstm.features import WordFeatures
from ner_mtl.encoders.bilstm.module import BiLstmEncoder
from ner_mtl.encoders.bilstm.options import BiLstmConfig
from ner_mtl.encoders.transformer.options import TransformerConfig
from ner_mtl.encoders.transformer.pretrained import load_pretrained
from ner_mtl.errors import NerMtlError
from ner_mtl.nn.dropout import Dropout
from ner_mtl.vectors.table import load_vectors

PASSAGES = [["Иван", "ждёт", "в", "Москве", "."], ["Да"], ["\u200b", "я" * 5000, "[SEP]", "ok"], ["банк", "её"] * 90]


@pytest.fixture(params=["bilstm", "deep", "tiny_bert", "tiny_distilbert"])
def encoder(request):
    torch.manual_seed(0)
    if request.param.startswith("tiny"):
        return load_pretrained(str(request.getfixturevalue(request.param)), TransformerConfig()).eval()
    config = BiLstmConfig() if request.param == "bilstm" else BiLstmConfig(layers=2, word_size=0, char_kernels=[3, 4])
    return BiLstmEncoder(config, WordFeatures(Alphabet.of([]), config.word_width, load_vectors("none"))).eval()


def test_a_passage_gets_one_vector_a_word_and_the_same_in_any_batch(encoder):
    together = encoder.read(PASSAGES)
    for row, words in enumerate(PASSAGES):
        alone = encoder.read([words])
        assert alone.shape == (len(words), 1, encoder.output_size)
        torch.testing.assert_close(together[: len(words), row], alone[:, 0], atol=1e-5, rtol=1e-4)


def test_a_word_sees_both_neighbours(encoder):
    passages = [["на", "банк", "по"], ["что", "банк", "по"], ["на", "банк", "что"]]
    plain, other_left, other_right = encoder.read(passages)[1]
    assert not torch.allclose(plain, other_left, atol=1e-6)
    assert not torch.allclose(plain, other_right, atol=1e-6)


def test_every_weight_gets_a_gradient(encoder):
    states = encoder.read(PASSAGES)
    (states * torch.randn_like(states)).sum().backward()
    assert [name for name, weights in encoder.named_parameters() if weights.grad is None and "pooler" not in name] == []


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.7)(torch.ones(333, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.7, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def test_windows_hold_each_word_with_context_on_both_sides(tiny_bert):
    features = load_pretrained(str(tiny_bert), TransformerConfig(window=64)).features
    words = list("абвгдежзик") * 30
    input_ids, _, places = features([words])
    assert input_ids.shape[1] == 64
    assert [features.tokenizer.id_to_token(piece) for piece in input_ids.flatten()[places[:, 0]]] == words
    columns = places[10:-10, 0] % 64
    assert columns.min() >= 7 and columns.max() <= 56


def test_short_i_yo_and_capitals_survive_a_tokenizer_without_config(tiny_bert, tmp_path):
    vocabulary = load_pretrained(str(tiny_bert), TransformerConfig()).features.tokenizer.get_vocab()
    for name in ("config.json", "model.safetensors"):
        shutil.copy(tiny_bert / name, tmp_path)
    with pytest.raises(NerMtlError, match=r"vocabulary|cannot open"):
        load_pretrained(str(tmp_path), TransformerConfig())
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)), encoding="utf-8")
    features = load_pretrained(str(tmp_path), TransformerConfig()).features
    pieces = [features.tokenizer.id_to_token(piece) for piece in features([["Мой", "ёж"]]).input_ids[0]]
    assert pieces == ["[CLS]", "М", "##о", "##й", "ё", "##ж", "[SEP]"]


@pytest.mark.parametrize("model", ["tiny_bert", "tiny_distilbert"])
def test_freezing_takes_the_embeddings_and_the_lowest_layers(request, model):
    encoder = load_pretrained(str(request.getfixturevalue(model)), TransformerConfig(frozen_layers=1))
    encoder.freeze_parts()
    for name, weights in encoder.named_parameters():
        assert weights.requires_grad == ("layer.1." in name or "pooler" in name), name
    encoder.config.frozen_layers = 3
    with pytest.raises(NerMtlError, match="has 2"):
        encoder.freeze_parts()
