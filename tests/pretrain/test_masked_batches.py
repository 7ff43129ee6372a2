from collections import Counter

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForMaskedLM

from ner_mtl.data.raw_text import RecordReader
from ner_mtl.encoders.transformer.pretrained import open_subwords
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain import batches, words
from ner_mtl.recipes.pretrain.data import Preparation
from ner_mtl.recipes.pretrain.masking import MaskedLoss, Masker
from ner_mtl.recipes.pretrain.options import PretrainOptions
from ner_mtl.recipes.pretrain.passages import Passages, write_passages

BUCKETS = (128, 256, 384, 512)


def test_passages_hold_the_pieces_that_fine_tuning_reads(tiny_bert, tmp_path):
    _, features = open_subwords(str(tiny_bert), 64)
    short, long = ["Ива́н", "[SEP]", "в", "Москве", "."], ["банк"] * 100
    write_passages([[short], [short, short, long, short]], features, tmp_path / "passages")
    first, *rest = Passages(tmp_path / "passages").every(1)
    assert first.tolist() == features([short]).input_ids[0].tolist()
    assert max(map(len, rest)) == 64 and len(rest[0]) == 2 * len(first) - 2
    expected = [piece for word in features.word_pieces(short + short + long + short) for piece in word]
    assert [piece for passage in rest for piece in passage[1:-1]] == expected


def test_an_epoch_reads_each_passage_once_in_even_batches_from_all_buckets(tmp_path):
    lengths = np.random.default_rng(0).integers(3, 513, 5000)
    np.repeat(np.arange(5000, dtype=np.int32), lengths).tofile(tmp_path / "ids")
    np.cumsum([0, *lengths]).tofile(tmp_path / "bounds")
    plan = batches.Plan([Passages(tmp_path)], BUCKETS, 16_000, 2, seed=1, round_size=2000)
    epochs = [
        [batch for step in plan.steps(number * plan.epoch_steps, (number + 1) * plan.epoch_steps) for batch in step]
        for number in range(2)
    ]
    orders = [[passage[0] for batch in epoch for group in batch for passage in group] for epoch in epochs]
    assert orders[0] != orders[1] and Counter(orders[0]) == Counter(orders[1]) == Counter(range(5000))
    for batch in epochs[0]:
        assert [{-(-len(passage) // 128) for passage in group} for group in batch] == [{4}, {3}, {2}, {1}]
        assert sum(len(passage) for group in batch for passage in group) == pytest.approx(16_000, rel=0.1)
    padded = sum(len(group) * max(map(len, group)) for batch in epochs[0] for group in batch)
    assert padded < 1.06 * lengths.sum()


def test_masks_follow_bert_and_spare_the_special_pieces(tiny_bert):
    tokenizer, _ = open_subwords(str(tiny_bert), 128)
    passages = [np.array([2, *[7] * length, 3]) for length in range(50, 250)]
    ((ids, attention, places, targets),) = Masker(tokenizer)([passages], 0.15, [0])
    assert len(places) == round(0.15 * sum(range(50, 250))) and set(targets.tolist()) == {7}
    shown = ids.flatten()[places]
    assert (shown == tokenizer.mask_token_id).float().mean() == pytest.approx(0.8, abs=0.02)
    assert (shown == 7).float().mean() == pytest.approx(0.1, abs=0.02)
    assert attention.sum(1).tolist() == list(map(len, passages))


@pytest.mark.parametrize("kind", ["bert", "distilbert", "xlm-roberta", "electra"])
def test_the_loss_and_its_gradients_equal_hugging_faces(tiny_bert, kind):
    tokenizer, _ = open_subwords(str(tiny_bert), 128)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    model, rng = AutoModelForMaskedLM.from_config(config).eval(), np.random.default_rng(0)
    batch = [[rng.integers(5, 100, length) for length in lengths] for lengths in ([30, 22], [9, 5, 7])]
    groups = Masker(tokenizer)(batch, 0.3, [0])
    ours, theirs = MaskedLoss(model)(groups), 0
    for ids, attention, places, targets in groups:
        labels = torch.full_like(ids, -100).put(places, targets)
        theirs += model(input_ids=ids, attention_mask=attention, labels=labels).loss * len(targets)
    torch.testing.assert_close(ours, theirs)
    gradients = (torch.autograd.grad(loss, list(model.parameters())) for loss in (ours, theirs))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)


def test_the_held_out_texts_are_few_and_do_not_depend_on_the_order(tmp_path):
    lines, chosen = [f"{'слово ' * (number % 9 * 1000)}{number}\n" for number in range(200)], []
    for order in lines, lines[::-1]:
        (tmp_path / "texts.txt").write_text("".join(order), "utf-8")
        chosen.append(words.choose_held_out(RecordReader([tmp_path / "texts.txt"]), 0.5)[0])
    assert chosen[0] == chosen[1] and 1_900_000 < sum(map(len, chosen[0])) <= 2_000_000


def test_copies_use_up_the_held_out_share(tmp_path):
    (tmp_path / "texts.txt").write_text("".join(f"text {number}\n" for number in range(40)) * 20)
    assert len(words.choose_held_out(RecordReader([tmp_path / "texts.txt"]), 0.05)[0]) == 2


def test_text_without_spaces_is_refused_and_not_cut(tiny_bert, tmp_path):
    with pytest.raises(NerMtlError, match="spaces between the words"):
        write_passages([[["абвгд" * 8, "."]]] * 60, open_subwords(str(tiny_bert), 64)[1], tmp_path / "passages")


def test_a_held_out_text_does_not_train_through_the_other_corpus(tmp_path):
    texts = [f"Текст номер {number} говорит о своём" for number in range(40)]
    (tmp_path / "general.txt").write_text("\n".join(texts), encoding="utf-8")
    (tmp_path / "texts.txt").write_text("\n".join(texts[:10]), encoding="utf-8")
    options = PretrainOptions(
        general=[str(tmp_path / "general.txt")], texts=[str(tmp_path / "texts.txt")], held_out=0.3
    )
    folders = list(map(Preparation(options, tmp_path / "cache")._words, ["general", "texts"]))
    train, held_out = (
        [text for one in folders for text in words.read_words(one, part)] for part in ("train", "held_out")
    )
    assert train and held_out and not any(text in train for text in held_out)
