"""How many labelled sentences `--init shipped` saves on a new entity type. Prints a table and draws the curves.

A run trains on whole NEREL-BIO documents, drawn by its seed, and chooses its epoch on five dev documents.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import ner_mtl
from ner_mtl.data.tasks import load_tasks
from ner_mtl.recipes.tables import as_markdown
from ner_mtl.text.tokens import tokenize

STARTS = {"From scratch": None, "From the shipped model": "shipped"}
OPTIONS = {"trainer.max_epochs": 15, "data.batch_tokens": 500, "trainer.logger": False, "threads": 1}


def only(label, documents):
    return [replace(one, spans=[span for span in one.spans if span.label == label], relations=()) for one in documents]


def drawn(documents, sentences, seed):
    chosen = []
    for document in random.Random(seed).sample(documents, len(documents)):
        chosen.append(document)
        if (sentences := sentences - len(tokenize(document.text).sentence_ends)) <= 0:
            break
    return chosen


def draw_curves(sizes, scores, label, path):
    _, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for start, table in scores.items():
        axes.errorbar(sizes, table.mean(1), table.std(1, ddof=1), marker="o", capsize=3, label=start)
    axes.set(xscale="log", xlabel="Labelled sentences", ylabel=f"Exact F1, {label}")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.legend()
    plt.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label", default="ANATOMY")
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 100, 200, 400, 800])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--output", type=Path, default=Path("runs/learning-curve"), help="run again with it to resume")
    arguments = parser.parse_args()
    (corpus,), sizes = load_tasks("nerel_bio"), arguments.sizes
    train, dev, test = (only(arguments.label, part) for part in (corpus.train, corpus.dev[:5], corpus.test))
    scores = {start: np.zeros((len(sizes), len(arguments.seeds))) for start in STARTS}
    for column, seed in enumerate(arguments.seeds):
        for row, size in enumerate(sizes):
            folder = arguments.output / f"{arguments.label}-{size}-{seed}"
            tasks = {"new": {"train": drawn(train, size, seed), "dev": dev, "test": test}}
            for number, (start, init) in enumerate(STARTS.items()):
                options = OPTIONS | {"seed_everything": seed}
                run = ner_mtl.fit(
                    tasks, init=init, output=folder / str(number), options=options, resume=True, export=False
                )
                scores[start][row, column] = run.metrics["tasks"]["new"]["test"]["score"]
    draw_curves(sizes, scores, arguments.label, arguments.output / "learning-curve.png")

    scratch, shipped = (table.mean(1) for table in scores.values())
    needed = np.exp(np.interp(shipped, np.maximum.accumulate(scratch), np.log(sizes), right=np.nan))
    rows = []
    for row, size in enumerate(sizes):
        cells = [f"{table[row].mean():.1f} ± {table[row].std(ddof=1):.1f}" for table in scores.values()]
        equal = f"over {sizes[-1]}" if np.isnan(needed[row]) else f"{needed[row]:.0f}"
        rows.append([str(size), *cells, equal])
    print(as_markdown(["Sentences", *STARTS, "Sentences that scratch needs for that"], rows))


if __name__ == "__main__":
    main()
