import json

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer, PreTrainedTokenizerFast

from ner_mtl.encoders.transformer.pretrained import open_subwords
from ner_mtl.recipes.pretrain.transplant import old_pieces, transplant
from ner_mtl.recipes.pretrain.vocabulary import make_tokenizer
from ner_mtl.text.tokens import tokenize


def tokenizer_of(pieces, padding_id=0):
    return make_tokenizer(dict.fromkeys(pieces.split(), -1.0), padding_id, 128)


def spellings(old, pieces):
    return [" ".join(old.convert_ids_to_tokens(ids)) for ids in old_pieces(old, tokenizer_of(pieces))[5:]]


def test_each_vocabulary_comes_from_its_own_text(run_pretrain, general_file):
    pieces = {}
    for kind in "general", "trans", "mix", "concat":
        flags = "--general", general_file, f"--vocabulary={kind}", "--epochs=0", "--vocabulary-size=120"
        tokenizer = AutoTokenizer.from_pretrained(run_pretrain(*flags, name=kind) / "model")
        pieces[kind] = set(tokenizer.get_vocab())
    assert "▁театр" in pieces["general"] - pieces["trans"] and "▁полимер" in pieces["trans"] - pieces["general"]
    assert {"▁театр", "▁полимер"} <= pieces["mix"] and len(pieces["mix"]) <= 120
    assert pieces["concat"] == pieces["general"] | pieces["trans"]
    assert tokenizer.convert_ids_to_tokens(tokenizer("театр [MASK] полимер.").input_ids) == (
        ["[CLS]", "▁театр", "[MASK]", "▁полимер", "▁.", "[SEP]"]
    )


def test_japanese_is_learnt_by_word_and_its_two_sets_of_stops_are_one(run_pretrain, tmp_path):
    texts = [f"第{number}の手法は、言語を解析する。" for number in range(1000, 1040)]
    texts += [f"{number}語の言語、{number + 7}の手法。" for number in range(40)]
    (path := tmp_path / "ja.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    tokenizer, features = open_subwords(str(run_pretrain("--texts", path, "--epochs=0") / "model"), 64)
    ids = features([tokenize("手法は，言語．", "ja").words]).input_ids[0].tolist()
    assert tokenizer.convert_ids_to_tokens(ids[1:-1]) == ["▁手法", "▁は", "▁,", "▁言語", "▁."]


def test_pieces_are_spelt_by_each_kind_of_old_tokenizer(tiny_bert):
    word_piece, _ = open_subwords(str(tiny_bert), 128)
    expected = ["банк", "банк ##ов", "##ов", "##ов ##а", "##н ##а", ",", "[UNK]"]
    assert spellings(word_piece, "▁банк ▁банков ов ова на ▁, 字") == expected
    unigram = tokenizer_of("▁ ▁банк ов а ,")
    assert spellings(unigram, "▁банк ▁банков ов ова ▁,") == ["▁банк", "▁банк ов", "ов", "ов а", ","]
    merges = ByteLevelBPETokenizer(add_prefix_space=True)
    merges.train_from_iterator(["банк"] * 9, special_tokens=["<unk>"], show_progress=False)
    by_byte = PreTrainedTokenizerFast(tokenizer_object=merges._tokenizer, unk_token="<unk>")
    spelt = old_pieces(by_byte, tokenizer_of("▁банк ов é"))[5:]
    assert [by_byte.decode(ids) for ids in spelt] == [" банк", "ов", "é"] and len(spelt[0]) == 1


@pytest.mark.parametrize("kind", ["bert", "distilbert", "xlm-roberta"])
def test_shared_pieces_keep_their_rows_and_new_ones_take_the_mean(kind, tmp_path):
    old, new = tokenizer_of("▁ ▁банк ов а", padding_id=1), tokenizer_of("ова ▁банк ▁банков ов ▁а а", padding_id=1)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = AutoModelForMaskedLM.from_config(AutoConfig.for_model(kind, vocab_size=9, pad_token_id=1, **sizes)).eval()
    torch.nn.init.normal_(model.get_output_embeddings().bias)
    rows = model.get_input_embeddings().weight.clone()
    before = model(**old("банк [MASK]", return_tensors="pt")).logits
    transplant(model, old, new)
    model.save_pretrained(tmp_path)
    new.save_pretrained(tmp_path)
    model, new = AutoModelForMaskedLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    after = model(**new("банк [MASK]", return_tensors="pt")).logits
    torch.testing.assert_close(after[..., new.vocab["ов"]], before[..., old.vocab["ов"]])
    mean = (rows[old.vocab["▁банк"]] + rows[old.vocab["ов"]]) / 2
    torch.testing.assert_close(model.get_input_embeddings().weight[new.vocab["▁банков"]], mean)
