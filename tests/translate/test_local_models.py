import json
import shutil

import pytest
import sentencepiece
import torch
import transformers

from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.translate.local import LocalBackend

PREFIX = "to German: "
LESSONS = {
    "The film melts.": "Der Film schmilzt.",
    "It is hot.": "Es ist warm.",
    "Say nothing.": "",
    "Go on and on.": "und " * 12,
    "Tin < lead.": "Zinn < Blei.",
}
LETTERS = sorted(set("".join([PREFIX, *LESSONS, *LESSONS.values()])) - set(" <"))
SIZES = {"d_model": 16, "max_position_embeddings": 128} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in [("layers", 1), ("attention_heads", 2), ("ffn_dim", 16)]
}


def save(folder, tokenizer, config):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return model


@pytest.fixture(scope="module")
def tiny_t5(tmp_path_factory):
    """A model that has learnt LESSONS by heart. It has no "<"."""
    folder = tmp_path_factory.mktemp("tiny_t5")
    words = sorted({f"▁{word}" for text in LESSONS.values() for word in text.split() if word != "<"})
    pieces = ["<pad>", "</s>", "<unk>", "▁", *LETTERS, *words]
    tokenizer = transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0}
    config = transformers.T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **sizes)
    config.task_specific_params = {"translation_en_to_de": {"prefix": PREFIX}}
    model = save(folder, tokenizer, config)
    sources = [PREFIX + text for text in LESSONS]
    batch = tokenizer(sources, text_target=list(LESSONS.values()), padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == 0] = -100
    batch["labels"][3, -1] = -100  # The loop never ends.
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(120):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    """Random models with the real tokenizer classes of each family."""
    root = tmp_path_factory.mktemp("families")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LESSONS), model_prefix=root / "pieces", model_type="char", minloglevel=2
    )
    pieces, words = str(root / "pieces.model"), root / "vocab.json"
    vocab = {piece: number for number, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", "▁", *LETTERS])}
    for name, target, codes in ("marian", "de", {}), ("marian_many", "mul", {">>deu<<": len(vocab)}):
        words.write_text(json.dumps(vocab | codes))
        tokenizer = transformers.MarianTokenizer(pieces, pieces, str(words), source_lang="en", target_lang=target)
        ids = {"pad_token_id": 1, "decoder_start_token_id": 1, "eos_token_id": 2, "forced_eos_token_id": 2}
        save(root / name, tokenizer, transformers.MarianConfig(vocab_size=len(vocab) + 1, **ids, **SIZES))
    config = transformers.M2M100Config(vocab_size=300, **SIZES)
    save(root / "m2m", transformers.M2M100Tokenizer(str(words), pieces), config)
    save(root / "nllb", transformers.NllbTokenizer(vocab=vocab), config)
    return root


@pytest.fixture
def calls(monkeypatch):
    """The input and output tokens of each batch."""
    seen, generate = [], transformers.GenerationMixin.generate

    def watched(model, **inputs):
        seen.append((inputs["input_ids"], rows := generate(model, **inputs)))
        return rows

    monkeypatch.setattr(transformers.GenerationMixin, "generate", watched)
    return seen


@pytest.mark.parametrize("option", ["--batch-size=1", "--batch-size=32", "--beams=2"])
def test_sentences_are_translated_and_flawed_ones_dropped(translate, tiny_t5, option, capsys):
    texts = ["It is hot. Go on and on. The film melts.", "Say nothing.", "Tin < lead. It is hot."]
    assert translate(texts, "--model", tiny_t5, option) == ["Es ist warm. Der Film schmilzt.", "Es ist warm."]
    report = capsys.readouterr().err
    assert "looping 1, empty 1, unknown characters 1" in report and "newly translated: 5 segments" in report


def test_a_loop_is_stopped_early(tiny_t5, calls):
    LocalBackend(str(tiny_t5), "en", "de").translate(["Go on and on."], lambda found: None)
    assert calls[0][1].shape[1] == 16


def test_results_are_reused_only_for_the_same_weights_and_settings(translate, tiny_t5, tmp_path, calls):
    folder = shutil.copytree(tiny_t5, tmp_path / "model")

    def is_translated_anew(*options):
        calls.clear()
        translate(["It is hot."], "--model", folder, *options)
        return bool(calls)

    assert is_translated_anew() and not is_translated_anew("--batch-size=2")
    assert is_translated_anew("--beams=2") and is_translated_anew("--prefix=to German::")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny_t5)
    model.shared.weight.data *= 1.001
    model.save_pretrained(folder)
    assert is_translated_anew()


def test_batches_shrink_when_memory_runs_out(translate, tiny_t5, monkeypatch):
    generate = transformers.GenerationMixin.generate

    def with_little_memory(model, **inputs):
        if len(inputs["input_ids"]) > 1:
            raise torch.OutOfMemoryError
        return generate(model, **inputs)

    monkeypatch.setattr(transformers.GenerationMixin, "generate", with_little_memory)
    assert translate(["It is hot.", "The film melts."], "--model", tiny_t5) == ["Es ist warm.", "Der Film schmilzt."]


@pytest.mark.parametrize(
    ("family", "source", "target", "input_start", "output_start"),
    [
        ("marian", "en", "de", "▁", None),
        ("marian_many", "en", "deu", ">>deu<<", None),
        ("m2m", "ru", "ja", "__ru__", "__ja__"),
        ("nllb", "rus", "jpn_Jpan", "rus_Cyrl", "jpn_Jpan"),
    ],
)
def test_each_family_is_told_the_languages(families, calls, family, source, target, input_start, output_start):
    backend, found = LocalBackend(str(families / family), source, target), {}
    backend.translate(["It is </s> hot."], found.update)
    inputs, outputs = (backend.tokenizer.convert_ids_to_tokens(rows[0].tolist()) for rows in calls[0])
    assert inputs[0] == input_start and inputs.count("</s>") == 1
    if output_start:
        assert outputs[1] == output_start and output_start not in found["It is </s> hot."].text


@pytest.mark.parametrize(
    ("family", "source", "target", "message"),
    [
        ("marian", "en", "fr", "translates into de, not fr"),
        ("marian", "fr", "de", "translates from en, not fr"),
        ("marian_many", "en", "de", "codes include deu"),
        ("m2m", "en", "xx", "no language code 'xx'"),
        ("nllb", "eng", "zho", "zho_Hans, zho_Hant"),
        ("nllb", "en", "rus", "eng_Latn"),
    ],
)
def test_a_pair_that_the_model_lacks_is_refused(families, family, source, target, message):
    with pytest.raises(NerMtlError, match=message):
        LocalBackend(str(families / family), source, target)


def test_output_that_reaches_the_limit_is_never_taken_as_whole(families, monkeypatch):
    backend, found = LocalBackend(str(families / "marian"), "en", "de"), {}
    backend.model.final_logits_bias[0, :5] = -100
    monkeypatch.setattr("ner_mtl.recipes.translate.flaws.loops", lambda source, text: False)
    monkeypatch.setattr("ner_mtl.recipes.translate.local.loops", lambda source, text: False)
    backend.translate(["It is hot."], found.update)
    assert found["It is hot."].flaw == "too long"
    assert backend.fits("It is hot. " * 5) and not backend.fits("It is hot. " * 6)


def test_mistakes_are_named(translate, tiny_t5, tiny_bert, tmp_path):
    bare = shutil.copytree(tiny_t5, tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    for options, message in [
        ([tiny_t5, "--target=ja"], r"does not list en to ja among its translations \(en to de\)"),
        ([tiny_t5, "--device=abacus"], "cannot use the device abacus"),
        ([tiny_bert], "cannot open the translation model"),
        ([bare], "tokenizer"),
    ]:
        with pytest.raises(SystemExit, match=message):
            translate(["It is hot."], "--model", *options)


def test_t5_small_translates_english_to_german(translate, calls):
    name = "google-t5/t5-small"
    try:
        for file in "config.json", "model.safetensors", "tokenizer.json":
            transformers.utils.cached_file(name, file)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    texts = ["The house is wonderful. The water is cold.", "The water is cold."]
    for _ in range(2):
        assert translate(texts, "--model", name) == [
            "Das Haus ist wunderbar. Das Wasser ist kalt.",
            "Das Wasser ist kalt.",
        ]
    assert [len(inputs) for inputs, _ in calls] == [2]
