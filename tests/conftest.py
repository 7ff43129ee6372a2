import logging
import os
import random
import resource
import signal
import string
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import ner_mtl  # turns telemetry off before a test imports ONNX Runtime

# Tests run side by side, and threads that spin while they wait would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

_RUSSIAN = "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"


def _save_tiny_transformer(folder, model_type, **sizes):
    """A random two-layer encoder with a cased vocabulary of letters and a few words."""
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    letters = _RUSSIAN + _RUSSIAN.upper() + string.ascii_letters + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    pieces += [*string.punctuation, *"«»—", "Москв", "Иван", "банк", "году", "что", "на", "по", "##ов", "##ого"]
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, do_lower_case=False).save_pretrained(folder)
    config = AutoConfig.for_model(model_type, vocab_size=len(pieces), max_position_embeddings=130, **sizes)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        AutoModel.from_config(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    return _save_tiny_transformer(tmp_path_factory.mktemp("tiny_bert"), "bert", **sizes)


@pytest.fixture(scope="session")
def tiny_distilbert(tmp_path_factory):
    sizes = {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64}
    return _save_tiny_transformer(tmp_path_factory.mktemp("tiny_distilbert"), "distilbert", **sizes)


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    """`options` of `fit` that take a second or two on the sample.

    The BiLSTM's are in a file, so that a test may give another encoder or an initial model.
    """
    small = tmp_path_factory.mktemp("configs") / "small.yaml"
    small.write_text("vectors: none\nbilstm: {hidden_size: 32, word_size: 32, char_filters: 32}\n")
    return {
        "tasks": "sample_news,sample_business,sample_pos",
        "config": str(small),
        "threads": 1,
        "trainer.accelerator": "cpu",
        "optimizer.learning_rate": 0.02,
        "data.batch_tokens": 200,
        "data.min_epoch_batches": 30,
        "trainer.max_epochs": 4,
    }


@pytest.fixture(scope="session")
def quick_options(quick):
    """The same as flags, of which --tasks is the first."""
    return [f"--{key}={value}" for key, value in quick.items()]


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory, quick):
    """The folder of a finished run on the three sample tasks."""
    return ner_mtl.fit(options=quick, output=tmp_path_factory.mktemp("runs") / "sample").folder


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NER_MTL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", autouse=True)
def same_draws():
    """A file's random numbers do not depend on the files that its worker ran before."""
    random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


def _log_settings():
    ours = [logging.getLogger(name) for name in list(logging.root.manager.loggerDict) if name.startswith("ner_mtl")]
    return {log.name: (log.level, log.handlers[:]) for log in ours if log.level or log.handlers}


@pytest.fixture(autouse=True)
def logging_left_as_found():
    """Or else a command would silence its caller's log, and with it some later test's."""
    before = _log_settings()
    yield
    assert _log_settings() == before


@pytest.fixture
def full_disk():
    """`with full_disk(n):` makes any write past a file's first n bytes fail, in this process and its children."""

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited


@pytest.fixture
def kill_when():
    """Run `python ARGUMENTS`, and kill it with its children as soon as `is_midway()`."""

    def run(arguments, is_midway, how=signal.SIGKILL):
        with subprocess.Popen([sys.executable, *map(str, arguments)], start_new_session=True) as process:
            try:
                deadline = time.monotonic() + 180
                while not is_midway():
                    assert process.poll() is None, "the command ended before it could be killed"
                    assert time.monotonic() < deadline
                    time.sleep(0.005)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, how)
        return process.returncode

    return run
