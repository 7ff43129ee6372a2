"""Tagging speed with and without 100,000 known names, in CPU time, each in a new process.

The names are capitalised phrases of the text, and then new pairs of their words. Many of them match.
"""

import argparse
import random
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time

import ner_mtl
from ner_mtl.data.raw_text import RecordReader


def measure(texts: list[str], names: dict | None) -> tuple[float, float]:
    began = process_time()
    tagger = ner_mtl.load(names=names)
    loaded = process_time()
    for _ in tagger.pipe(texts):
        pass
    return loaded - began, process_time() - loaded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="raw text")
    parser.add_argument("--entries", type=int, default=100_000)
    arguments = parser.parse_args()
    texts, rng = [record.text for record in RecordReader(arguments.files).read_with_progress("")], random.Random(0)
    found = sorted(
        {name for text in texts for name in re.findall(r"(?<=[а-я,] )[А-Я][а-я]{3,}(?: [А-Я][а-я]+)*", text)}
    )
    names, words = set(found[::2]), [word for name in found for word in name.split()]
    while len(names) < arguments.entries:
        names.add(" ".join(rng.sample(words, 2)))
    for some in texts[: len(texts) // 10], texts:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            (_, plain), (loading, named) = pool.map(measure, [some, some], [None, dict.fromkeys(sorted(names), "ORG")])
        size = sum(len(text.split()) for text in some)
        print(f"{size:,} words: {plain:.2f} s plain, {named:.2f} s with names ({plain / named:.0%} of the speed)")
    print(f"loading the names: {loading:.1f} s")


if __name__ == "__main__":
    main()
