from itertools import pairwise

import numpy as np
import pytest
import torch

import ner_mtl
from ner_mtl.cli.failures import command_line
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError
from ner_mtl.tags import TagSet
from ner_mtl.text.sentences import passage_ends
from ner_mtl.text.tokens import tokenize
from ner_mtl.training.export import load_network, save_model
from ner_mtl.training.heldout import held_out_batches, judge_batch
from ner_mtl.training.network import Network

NETWORKS = {
    "default": {},
    "paper": {"word_size": 0, "char_kernels": [3, 4, 5, 7], "hidden_size": 100},
    "no characters": {"char_filters": 0},
    "no vectors": {"vectors": False},
    "two layers": {"layers": 2},
    "context": {"context": 40},
    "bert": {"source": "tiny_bert"},
    "distilbert": {"source": "tiny_distilbert", "context": 0},
}


def torch_spans(network, text, task):
    tokens, head, spans = tokenize(text), network.heads[task], []
    for first, end in pairwise([0, *passage_ends(tokens.sentence_ends, network.encoder.context)]):
        with torch.no_grad():
            states = network([tokens.words[first:end]])
        found = head.mentions(states, np.array([end - first]), np.zeros(end - first, bool))
        for left, right, label in zip(*found, strict=True):
            spans.append((tokens.starts[first + left], tokens.ends[first + right - 1], head.tags.labels[label]))
    return spans


@pytest.fixture(scope="module", params=NETWORKS)
def saved(request, random_network, tmp_path_factory):
    settings = dict(NETWORKS[request.param])
    if "source" in settings:
        settings["source"] = request.getfixturevalue(settings["source"])
    network, folder = random_network(**settings), tmp_path_factory.mktemp("export") / "model"
    save_model(network, folder, "news")
    return network, folder


def test_fp32_gives_the_networks_tags(saved, texts):
    network, folder = saved
    docs = list(ner_mtl.load(folder, ["news", "items"], precision="fp32").pipe(texts))
    for task in network.heads:
        found = [[entity[:3] for entity in doc.layers[task]] for doc in docs]
        assert found == [torch_spans(network, text, task) for text in texts]
    assert len({entity.label for doc in docs for entity in doc.entities}) > 1


def test_int8_gives_nearly_the_same_tags(saved, texts):
    exact, default = (
        {(n, *entity[:3]) for n, doc in enumerate(tagger.pipe(texts)) for entity in doc.entities}
        for tagger in (ner_mtl.load(saved[1], "items", precision="fp32"), ner_mtl.load(saved[1], "items"))
    )
    assert len(exact & default) > 0.9 * len(exact | default)


@pytest.mark.parametrize("precision", [None, "fp32"])
def test_a_text_gets_the_same_result_alone_and_in_any_batch(saved, texts, precision):
    alone = list(map(ner_mtl.load(saved[1], precision=precision), texts))
    assert list(ner_mtl.load(saved[1], precision=precision).pipe(texts)) == alone
    assert list(ner_mtl.load(saved[1], precision=precision, threads=2).pipe(texts[::-1] * 2)) == alone[::-1] * 2


def test_a_loaded_network_is_the_saved_one(saved, texts):
    network, folder = saved
    loaded = load_network(folder)
    assert loaded.training
    assert {name: head.tags for name, head in loaded.heads.items()} == {n: h.tags for n, h in network.heads.items()}
    assert loaded.encoder.config == network.encoder.config
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), rtol=0, atol=0)
    assert torch_spans(loaded.eval(), texts[5], "news") == torch_spans(network, texts[5], "news")


@pytest.mark.parametrize("head", ["crf", "mlp", "nested"])
def test_no_name_runs_over_a_line_break_when_sentences_are_read_together(random_network, tmp_path, head):
    network = Network(random_network(context=40).encoder, {"eager": TagSet("entities", ("PER",), head, 8)}).eval()
    last_layer = [part for part in network.heads["eager"].modules() if isinstance(part, torch.nn.Linear)][-1]
    last_layer.bias.data[-2:] = torch.tensor([0, 12] if head == "nested" else [6, 12])
    save_model(network, tmp_path / "model", "eager")
    tagger = ner_mtl.load(tmp_path / "model", precision="fp32")
    document = Document("list", "Иван Петров\nАнна Смирнова.\r\nYahoo! Finance")

    found = tagger(document.text).entities
    (scored,) = judge_batch(network, held_out_batches("eager", tagger.tasks["eager"], [document])[0])
    assert [entity[:3] for entity in found] == [span[:3] for span in scored.predicted.spans]
    if head != "nested":
        assert [entity.text for entity in found] == ["Иван Петров", "Анна Смирнова.", "Yahoo! Finance"]
    candidates = {entity.text for entity in tagger(document.text, threshold=0.001).entities}
    assert {"Иван Петров", "Yahoo! Finance"} <= candidates
    assert not any("\n" in text for text in candidates)
    wrapped = "Вчера вечером в Большом зале консерватории выступил Иван\nПетров"
    assert any("\n" in entity.text for entity in tagger(wrapped, threshold=0.001).entities)


@pytest.mark.parametrize("room", [100, 10_000])
def test_a_full_disk_leaves_the_earlier_model_whole(random_network, tmp_path, full_disk, room):
    save_model(network := random_network(), tmp_path / "model", "news")
    with pytest.raises(SystemExit, match="Make room"), command_line(), full_disk(room):
        save_model(network, tmp_path / "model", "items")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert ner_mtl.load(tmp_path / "model").task == "news"


def test_saving_replaces_a_model_and_nothing_else(random_network, tmp_path):
    network = random_network()
    save_model(network, tmp_path / "model", "news")
    save_model(network, tmp_path / "model", "items")
    assert ner_mtl.load(tmp_path / "model").task == "items"
    with pytest.raises(NerMtlError, match="not overwritten"):
        save_model(network, tmp_path, "news")
    network.heads["news"].emissions.bias.data[0] = torch.nan
    with pytest.raises(NerMtlError, match="diverged"):
        save_model(network, tmp_path / "model", "news")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert ner_mtl.load(tmp_path / "model").task == "items"
