"""CPU time and peak memory of the matcher and of every silver stage, on real text with 100,000 entries.

The entries are names and noun phrases drawn from the text, so nearly all of them match. If the files hold too few
tokens, copies are added with the halves of the sentences dealt out anew, so that they are not dropped as repeats.
Copies bring no new words, so the count of different words is printed too. Each measurement is a new process.
"""

import argparse
import json
import logging
import random
import re
import resource
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from time import process_time

from ner_mtl._internal.gc_threshold import seldom_collecting
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.gazetteer.glossary import read_vocabulary
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.recipes.silver.options import GeneralOptions, RawTextOptions, SilverOptions
from ner_mtl.recipes.silver.pipeline import TEXTS, Pipeline
from ner_mtl.recipes.silver.rows import read_rows, write_rows
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.text.tokens import tokenize

_NAMES = r"(?<=[а-я,] )[А-Я][а-я]{3,}(?: [А-Я][а-я]{2,}){0,2}"
_PHRASES = r"\b[а-я]{3,}(?:ый|ий|ая|ое|ые|ой|ого|ых|их|ую|ие|ым|ом) [а-я]{4,}\b|\b[а-я]{5,}(?:ция|ство|изм|ость)\b"
_COUNT = re.compile(r"\w+|\S").findall


def dealt_anew(texts: list[str], rng: random.Random) -> list[str]:
    """Each sentence keeps its first half, and takes the second half of another."""
    halves = [[sentence.split() for sentence in re.split(r"(?<=[а-я]{3}\.) ", text)] for text in texts]
    endings = [words[len(words) // 2 :] for text in halves for words in text]
    rng.shuffle(endings)
    return [" ".join(" ".join(words[: len(words) // 2] + endings.pop()) for words in text) for text in halves]


def prepare(arguments: argparse.Namespace) -> None:
    rng = random.Random(0)
    real = list(dict.fromkeys(filter(str.strip, (record.text for record in RecordReader(arguments.files).read()))))
    phrases = sorted({phrase for text in real for phrase in re.findall(f"{_NAMES}|{_PHRASES}", text)})
    entries = rng.sample(phrases, min(arguments.entries, len(phrases)))
    sizes = [len(_COUNT(text)) for text in real]
    texts: list[str] = []
    total = 0
    while total < arguments.tokens:
        for text, size in zip(dealt_anew(real, rng) if texts else real, sizes, strict=True):
            if total < arguments.tokens:
                texts.append(text)
                total += size
    write_rows(arguments.output / "raw.jsonl", ({"text": text} for text in texts))
    (arguments.output / "glossary.txt").write_text("\n".join(entries), encoding="utf-8")
    (arguments.output / "real.json").write_text(json.dumps(min(len(real), len(texts))))
    print(f"{len(entries):,} entries; about {sum(sizes):,} tokens are given, and {total:,} are used")


@seldom_collecting()
def time_matcher(arguments: argparse.Namespace) -> None:
    """As in the match stage, from raw text, and on the given text alone."""
    real = json.loads((arguments.output / "real.json").read_text())
    texts = [row["text"] for row in read_rows(arguments.output / "raw.jsonl", dict)][:real]
    began = process_time()
    matcher = Matcher(read_vocabulary(arguments.output / "glossary.txt"))
    print(f"matcher: {len(matcher.entries):,} entries read in {process_time() - began:.1f} s")
    for state in "lemmatising each new word", "with all words seen before":
        began, tokens, matches = process_time(), 0, 0
        for text in texts:
            tokens += len((split := tokenize(text)).words)
            matches += len(matcher.find(split))
        print(f"  {tokens:,} tokens, {matches:,} matches, {state}: {tokens / (process_time() - began):,.0f} a second")


def time_stages(arguments: argparse.Namespace) -> None:
    options = SilverOptions(
        str(arguments.output / "silver"),
        vocabulary=VocabularyOptions([str(arguments.output / "glossary.txt")]),
        texts=RawTextOptions([str(arguments.output / "raw.jsonl")]),
        general=GeneralOptions(arguments.general, arguments.general_task),
    )
    pipeline, starts = Pipeline(options), {"inputs": 0.0}
    log = logging.getLogger("ner_mtl.recipes.silver.pipeline")
    log.setLevel(logging.INFO)
    # The pipeline logs "STAGE: running" as each begins.
    log.addFilter(lambda record: starts.update({record.getMessage().partition(":")[0]: process_time()}) is None)
    pipeline.run(force=True)
    times = [*starts.values(), process_time()]
    print(", ".join(f"{stage} {end - start:.1f}" for stage, (start, end) in zip(starts, pairwise(times), strict=True)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    words = Counter(word for row in read_rows(pipeline.folder / TEXTS, dict) for word in tokenize(row["text"]).words)
    print(f"{words.total():,} tokens kept, {len(words):,} different: {times[-1]:.0f} s, {peak:.2f} GB")


def main() -> None:
    steps = {step.__name__: step for step in (prepare, time_matcher, time_stages)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="raw text")
    parser.add_argument("--output", type=Path, default=Path("runs/silver_speed"))
    parser.add_argument("--general", default="default", help="the general model's folder")
    parser.add_argument("--general-task")
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--tokens", type=int, default=6_900_000, help="before repeats and held-out text are dropped")
    parser.add_argument("--step", choices=steps, help="only this step, in this process")
    arguments = parser.parse_args()
    if arguments.step:
        steps[arguments.step](arguments)
    else:
        for step in steps:
            subprocess.run([sys.executable, *sys.argv, "--step", step], check=True)


if __name__ == "__main__":
    main()
