import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

import ner_mtl
from ner_mtl.encoders.bilstm import word_cache
from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.chunks import Tokenized, pieces
from ner_mtl.text.tokens import tokenize


def test_tasks_together_give_what_each_gives_alone(tagger, texts):
    for text in texts:
        doc = tagger(text, ["items", "news"])
        assert doc.layers == {task: tagger(text, task).entities for task in tagger.tasks}
        assert [word.text for word in doc.entities] == tokenize(text).words


def test_candidates_include_the_best_entities_with_their_scores(tagger, texts):
    best, candidates = tagger(texts[5]).entities, tagger(texts[5], threshold=0.05).entities
    assert {entity for entity in best if entity.score >= 0.05} < set(candidates)
    assert min(entity.score for entity in candidates) >= 0.05
    assert list(tagger.pipe(texts, threshold=0.05)) == [tagger(text, threshold=0.05) for text in texts]


def test_ready_made_tokens_are_kept(tagger, texts):
    doc = tagger(Tokenized.from_words(["Нью Йорк", "т.е.", ""], [], ["да"] * 900), "items")
    assert [word.text for word in doc.entities] == ["Нью Йорк", "т.е.", "", *["да"] * 900]
    assert list(tagger.pipe(Tokenized(text, tokenize(text)) for text in texts)) == list(tagger.pipe(texts))


def test_pipe_is_lazy(tagger):
    assert [doc.text for doc in islice(tagger.pipe(map(str, count())), 3)] == ["0", "1", "2"]


@pytest.mark.parametrize("workers", [1, 2])
def test_results_before_a_bad_text_are_not_lost(tagger, texts, workers):
    docs = tagger.pipe([*texts * 40, None], workers=workers)
    assert list(islice(docs, 40 * len(texts))) == list(tagger.pipe(texts)) * 40
    with pytest.raises(TypeError, match="not NoneType"):
        next(docs)


def test_threads_share_a_tagger_whose_cache_keeps_filling_up(model, tagger, texts, monkeypatch):
    varied = [f"{text} имя{'я' * (n % 9)}{n}" for n, text in enumerate(texts * 10)]
    expected = list(tagger.pipe(varied))
    monkeypatch.setattr(word_cache, "MAX_BYTES", 12_000)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ner_mtl.load(model), varied)) == expected


def test_mistakes_are_named(model, tagger):
    with pytest.raises(NerMtlError, match=r"no task 'nwes'\. It has: news, items"):
        ner_mtl.load(model, "nwes")
    with pytest.raises(NerMtlError, match="int8 or fp32, not in fp16"):
        ner_mtl.load(model, precision="fp16")
    for threshold in 0, 50, float("nan"):
        with pytest.raises(NerMtlError, match="threshold"):
            tagger("Иван", threshold=threshold)
    with pytest.raises(TypeError, match="many texts"):
        tagger.pipe("Иван")
    with pytest.raises(TypeError, match="list of words"):
        Tokenized.from_words("Иван", "Грозный")


def test_tagging_imports_nothing_of_training(model):
    script = "import sys, ner_mtl; ner_mtl.load(sys.argv[1])('Иван'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, model], text=True).split()
    assert "onnxruntime" in modules
    assert not {"torch", "onnx", "transformers", "tokenizers", "lightning"} & set(modules)


def test_a_dropped_tagger_frees_its_model_at_once(model):
    gc.disable()
    try:
        encoder = weakref.ref(ner_mtl.load(model)._encoder)
        assert encoder() is None
    finally:
        gc.enable()


def test_ready_made_japanese_words_are_spelt_as_in_raw_text():
    (piece,) = pieces(Tokenized.from_words(["結果", "、", "以上", "。"]), 0, "ja")
    assert piece.tokens.words == ["結果", ",", "以上", "."]


FORKS = """
import itertools, os, signal, sys, threading, ner_mtl
tagger = ner_mtl.load(sys.argv[1])
expected = tagger("Иван в Москве")
def tag():
    for n in itertools.count():
        tagger(" ".join(f"Имя{n}я{k}" for k in range(300)))
threading.Thread(target=tag, daemon=True).start()
for _ in range(30):
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(tagger("Иван в Москве") != expected)
    if os.waitpid(child, 0)[1]:
        os._exit(1)
os._exit(0)
"""


def test_a_child_that_is_forked_while_a_thread_tags_can_tag(model):
    assert subprocess.call([sys.executable, "-c", FORKS, model]) == 0
