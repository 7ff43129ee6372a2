"""Measuring one system for the benchmark. It runs as a process of its own, so that the memory is the tagger's alone."""

import json
import re
import resource
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import ner_mtl
from ner_mtl._internal.files import write_whole
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document, Span
from ner_mtl.errors import NerMtlError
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


def score(system: str, tasks: str, folder: Path, threads: int) -> dict[str, Any]:
    """For each task, exact-match counts by test document. Slovnet is scored only where the labels are its own."""
    counts = {}
    for task, evaluation in _evaluations(system, load_tasks(tasks), threads):
        counts[task] = evaluation.counts.tolist()
        if task == "factru":
            shutil.rmtree(folder / "factru-answers", ignore_errors=True)
            write_factru_answers(evaluation.predictions, folder / "factru-answers")
    return counts


def _peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage would count the parent's memory too
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def speed(system: str, texts: Sequence[str]) -> dict[str, Any]:
    """From raw text to entities on one thread, each text once, in growing portions until the time is up."""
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
    return {
        "tokens_per_second": sum(len(tokenize(text).words) for text in texts[:done]) / seconds,
        "memory_mb": _peak_megabytes(),
        "size_mb": sum(path.stat().st_size for path in files) / 1e6,
    }


def main(system: str, tasks: str, output: str, threads: str) -> None:
    """`system` is a model folder or `slovnet`. `output` is a counts.json or a speed.json."""
    target = Path(output)
    if target.stem == "counts":
        result = score(system, tasks, target.parent, int(threads))
    else:
        result = speed(system, [document.text for document in load_tasks(tasks)[0].test])
    write_whole(target, json.dumps(result))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (NerMtlError, OSError) as error:
        sys.exit(f"error: {error}")
