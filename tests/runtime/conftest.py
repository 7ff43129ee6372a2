import random

import numpy as np
import pytest
import torch

import ner_mtl
from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.encoders.bilstm.features import WordFeatures
from ner_mtl.encoders.bilstm.module import BiLstmEncoder
from ner_mtl.encoders.bilstm.options import BiLstmConfig
from ner_mtl.encoders.transformer.options import TransformerConfig
from ner_mtl.encoders.transformer.pretrained import load_pretrained
from ner_mtl.tags import TagSet
from ner_mtl.training.export import save_model
from ner_mtl.training.network import Network
from ner_mtl.vectors.table import WordVectors, load_vectors

TASKS = {"news": TagSet("entities", ("LOC", "ORG", "PER")), "items": TagSet("words", ("NOUN", "PUNCT", "VERB"))}
WORDS = "Иван Грозный ввёл опричнину в Москве , а банк «Заря» открыл 12 офисов и IBM достопримечательностями . Он"


def _random_network(source=None, vectors=True, **settings):
    """A BiLSTM, or the transformer at `source`, with weights large enough that the tags vary."""
    torch.manual_seed(0)
    if source:
        encoder = load_pretrained(str(source), TransformerConfig(**settings))
    else:
        config = BiLstmConfig(**{"char_filters": 12, "word_size": 16, "hidden_size": 16, "context": 0} | settings)
        known = ["", *WORDS.lower().split()[::2]]
        table = np.random.default_rng(0).normal(0, 0.3, (len(known), 10)).astype(np.float16)
        table[0] = 0
        found = WordVectors(known, table) if vectors else load_vectors("none")
        encoder = BiLstmEncoder(config, WordFeatures(Alphabet.of([]), config.word_width, found))
    network = Network(encoder, TASKS)
    for name, weights in network.named_parameters():
        spread = 1 if "emissions.weight" in name else 0.02 if source or "bias" in name else 0.2
        weights.data += torch.randn_like(weights) * spread
    return network.eval()


@pytest.fixture(scope="session")
def random_network():
    return _random_network


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime") / "model"
    save_model(_random_network(), folder, "news")
    return folder


@pytest.fixture(scope="session")
def tagger(model):
    return ner_mtl.load(model)


@pytest.fixture(scope="session")
def texts():
    rng = random.Random(0)
    return [" ".join(rng.choices(WORDS.split(), k=length)) for length in (1, 1, 2, 0, 3, 150, *range(4, 60, 2))]
