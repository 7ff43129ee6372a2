"""What corrected sentences teach a model, and what they cost it, beside plain further training.

The corrections are dev sentences that the model gets wrong. With `--split dev` they come from half of the dev
documents and the other half scores; otherwise the test set scores. Run it again to resume.
"""

import argparse
import json
import os
import random
import shutil
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from time import process_time

import ner_mtl
from ner_mtl import Document
from ner_mtl.document import flatten
from ner_mtl.recipes.tables import as_markdown
from ner_mtl.text.tokens import tokenize

# The model, its task, and the corpus that the corrections come from.
SETTINGS = {
    "shipped nerel": ("shipped", "nerel", "nerel"),
    "shipped factru": ("shipped", "factru", "wikiner"),
    "own nerel_bio": ("own", "nerel_bio", "nerel_bio"),
}
METHODS = {"plain": {"corrections": False}, "replay": {}, "no old corpus": {}}


def sentences(documents: list[Document]) -> list[Document]:
    found = []
    for document in documents:
        tokens, spans = tokenize(document.text), flatten(one for one in document.spans if not one.fragments)
        for first, end in pairwise([0, *tokens.sentence_ends]):
            left, right = tokens.starts[first], tokens.ends[end - 1]
            own = [span for span in spans if span.start < right and left < span.end]
            if all(span.start in tokens.starts[first:end] and span.end in tokens.ends[first:end] for span in own):
                found.append(
                    Document(f"{document.id}@{left}", document.text[left:right], [s.shifted(-left) for s in own])
                )
    return found


def measure(name: str, method: str, count: int, seed: int, arguments: argparse.Namespace) -> dict:
    init, task, source = SETTINGS[name]
    if init == "own":
        init = arguments.output / task / "model"
        ner_mtl.fit(task, output=init.parent, resume=True, options={"trainer.max_epochs": 8, "threads": 1})
    tagger, splits = ner_mtl.load(None if init == "shipped" else init, task), ner_mtl.read_splits(task)
    pool, gold = ner_mtl.read_splits(source)["dev"], splits[arguments.split]
    if arguments.split == "dev" and source == task:
        pool, gold = pool[::2], pool[1::2]
    pool = [one for one in sentences(pool) if all(span.label in tagger.tasks[task].labels for span in one.spans)]
    docs = tagger.pipe(one.text for one in pool)
    wrong = [one for one, doc in zip(pool, docs, strict=True) if set(doc.to_document().spans) != set(one.spans)]
    fixes, data = random.Random(seed).sample(wrong, count), os.environ["NER_MTL_DATA"]
    shutil.rmtree(folder := arguments.output / "run", ignore_errors=True)
    options = {"seed_everything": seed, "threads": 1, "test": False, **METHODS[method], **json.loads(arguments.options)}
    if method == "no old corpus":
        os.environ["NER_MTL_DATA"] = os.environ["NER_MTL_CACHE"] = str(arguments.output / "empty")
        if init != "shipped":
            options["old_tasks"] = f"{task}={arguments.output / 'gone'}"
    began = process_time()
    ner_mtl.fit({task: fixes}, init=init, output=folder, options=options, logger=False)
    seconds, os.environ["NER_MTL_DATA"] = process_time() - began, data
    corrected = ner_mtl.load(folder / "model", task)
    right = sum(set(corrected(one.text).to_document().spans) == set(one.spans) for one in fixes)
    gold = [replace(one, relations=[]) for one in gold]
    before, after = (ner_mtl.evaluate(one, gold, "all").f1 for one in (tagger, corrected))
    return {"learnt": 100 * right / count, "before": before, "after": after, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("runs/corrections"))
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--counts", nargs="+", type=int, default=[10, 100])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--options", default="{}", help="of fit, as JSON")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    rows = []
    for name, count, method in product(arguments.settings, arguments.counts, arguments.methods):
        results = []
        for seed in arguments.seeds:
            if not (saved := arguments.output / f"{name}-{method}-{count}-{seed}.{arguments.split}.json").exists():
                saved.write_text(json.dumps(measure(name, method, count, seed, arguments)))
            results.append(json.loads(saved.read_text()))
        rows.append([name, str(count), method, *(f"{fmean(one[key] for one in results):.2f}" for key in results[0])])
        print(*rows[-1], flush=True)
    print(as_markdown(["Model", "Sentences", "Method", "Learnt, %", "F1 before", "After", "CPU s"], rows))


if __name__ == "__main__":
    main()
