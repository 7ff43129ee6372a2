"""Measuring a model folder or `slovnet`. It runs as a process of its own, so that the memory is the tagger's alone."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter

import ner_mtl
from ner_mtl._internal.files import write_whole
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document, Span
from ner_mtl.evaluation.api import evaluate
from ner_mtl.evaluation.factru import write_factru_answers
from ner_mtl.evaluation.report import labels_to_score
from ner_mtl.evaluation.result import Evaluation
from ner_mtl.text.tokens import tokenize

SLOVNET = "slovnet"
_SLOVNET_LABELS = ["LOC", "ORG", "PER"]
_TIMING_SECONDS = 10


def _slovnet() -> Callable[[str], list[Span]]:
    from natasha import NewsEmbedding, NewsNERTagger

    tagger = NewsNERTagger(NewsEmbedding())
    return lambda text: [Span(span.start, span.stop, span.type) for span in tagger(text).spans] if text.strip() else []


def _evaluations(system: str, corpora: Sequence[Corpus], threads: int) -> Iterable[tuple[str, Evaluation]]:
    if system != SLOVNET:
        tagger = ner_mtl.load(system, threads=threads)
        return ((corpus.name, evaluate(tagger, corpus)) for corpus in corpora)
    tag = _slovnet()
    return (
        (corpus.name, evaluate([Document(one.id, one.text, tag(one.text)) for one in corpus.test], corpus.test))
        for corpus in corpora
        if set(labels_to_score(_SLOVNET_LABELS, corpus.test)) == set(_SLOVNET_LABELS)
    )


def write_counts(system: str, tasks: str, target: Path, threads: int) -> None:
    """For each task, exact-match counts by test document. Slovnet is scored only where the labels are its own."""
    counts, folder = {}, target.parent
    for task, evaluation in _evaluations(system, load_tasks(tasks), threads):
        counts[task] = evaluation.counts.tolist()
        if task == "factru":
            shutil.rmtree(folder / "factru-answers", ignore_errors=True)
            write_factru_answers(evaluation.predictions, folder / "factru-answers")
    write_whole(target, json.dumps(counts))


def _peak_bytes() -> int:
    if sys.platform == "linux":
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    import psutil

    memory = psutil.Process().memory_info()
    return memory.peak_wset if sys.platform == "win32" else memory.rss  # it has no peak for macOS


def write_speed(system: str, tasks: str, target: Path) -> None:
    """From raw text to entities on one thread, each text once, in growing portions until the time is up."""
    texts = [document.text for document in load_tasks(tasks)[0].test]
    tag: Callable[[Sequence[str]], Iterable[object]]
    if system == SLOVNET:
        from natasha.data import NEWS_EMBEDDING, NEWS_NER

        one = _slovnet()
        files, tag = [Path(NEWS_EMBEDDING), Path(NEWS_NER)], lambda portion: map(one, portion)
    else:
        files, tag = list(Path(system).rglob("*")), ner_mtl.load(system).pipe
    done, seconds = 0, 0.0
    while done < len(texts) and seconds < _TIMING_SECONDS:
        portion, started = texts[done : 2 * done + 4], perf_counter()
        done += sum(1 for _ in tag(portion))
        seconds += perf_counter() - started
    costs = {
        "tokens_per_second": sum(len(tokenize(text).words) for text in texts[:done]) / seconds,
        "memory_mb": _peak_bytes() / 1e6,
        "size_mb": sum(path.stat().st_size for path in files) / 1e6,
    }
    write_whole(target, json.dumps(costs))
