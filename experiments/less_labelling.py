"""Simulations of `select` and `audit`. Run it again to resume.

select: a model starts from 100 random sentences and chooses 100 more three times, beside 400 and 800 random ones.
audit: 5% of the spans are dropped, relabelled, cut or moved to a random word, and the top 100 findings are checked.
"""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from corrections import sentences
from silver_benchmark import splits_of

import ner_mtl
from ner_mtl import Document, Span
from ner_mtl.document import flatten
from ner_mtl.text.tokens import tokenize

LABELS = {"seccoll": "DEVICE PROGRAM TECH VIRUS", "nerel_bio": "ANATOMY CHEM DISO PHYS", "x5_queries": "BRAND TYPE"}


def labelled(corpus: str, split: str) -> list[Document]:
    labels = LABELS.get(corpus, "").split()
    return [
        Document(
            one.id, one.text, flatten(s for s in one.spans if s.label in labels or (not labels and not s.fragments))
        )
        for one in splits_of(corpus)[split]
    ]


def select(corpus: str, seed: int, split: str) -> dict[str, float]:
    pool, dev, gold = sentences(labelled(corpus, "train")), labelled(corpus, "dev")[:5], labelled(corpus, split)
    random.Random(seed).shuffle(pool)

    def trained(documents: list[Document]) -> ner_mtl.Tagger:
        epochs = {"trainer.max_epochs": 8, "trainer.check_val_every_n_epoch": 8}  # the last one is kept
        options = {"seed_everything": seed, "threads": 1, "test": False, **epochs}
        with TemporaryDirectory() as folder:
            tasks = {"mine": {"train": documents, "dev": dev, "test": gold}}
            return ner_mtl.fit(tasks, init="shipped", output=folder, options=options, logger=False).tagger

    by_id, chosen = {one.id: one for one in pool}, pool[:100]
    while len(chosen) < 400:
        chosen += [by_id[one.id] for one in ner_mtl.select_texts(pool, trained(chosen), 100, labelled=chosen)]
    sets = {"400 random": pool[:400], "800 random": pool[:800], "400 selected": chosen}
    scores = {name: ner_mtl.evaluate(trained(documents), gold).f1 for name, documents in sets.items()}
    return scores | {f"words in {name}": sum(len(one.text.split()) for one in own) for name, own in sets.items()}


def spoilt(document: Document, labels: list[str], rng: random.Random) -> tuple[Document, list[Span]]:
    tokens, spans, places = tokenize(document.text), [], []
    for span in document.spans:
        first, end = tokens.touching(span.start, span.end)
        way, at = rng.randrange(4) if rng.random() < 0.05 else None, rng.randrange(len(tokens.words))
        stray = Span(tokens.starts[at], tokens.ends[at], span.label)
        if way is None:
            spans.append(span)
        elif way == 1 and end - first > 1:
            spans.append(span._replace(end=tokens.ends[end - 2]))
        elif way == 2 and not any(one.start < stray.end and stray.start < one.end for one in document.spans):
            spans += [span, stray]
            span = stray
        elif way:
            spans.append(span._replace(label=rng.choice([label for label in labels if label != span.label])))
        places += [span] * (way is not None)
    return replace(document, spans=sorted(set(spans))), places


def audit(corpus: str, seed: int, split: str) -> dict[str, float]:
    documents, rng = labelled(corpus, split), random.Random(seed)
    labels = sorted({span.label for one in documents for span in one.spans})
    pairs = [spoilt(one, labels, rng) for one in documents]
    places = {document.id: own for document, own in pairs}
    top = ner_mtl.find_label_errors([one for one, _ in pairs], options={"threads": 1, "seed_everything": seed})[:100]
    hits = sum(any(span.start < one.end and one.start < span.end for span in places[one.document]) for one in top)
    return {"spans spoilt": sum(map(len, places.values())), "in the top 100": hits}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["select", "audit"])
    parser.add_argument("corpora", nargs="+", help="folders in NER_MTL_DATA")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--split", choices=["train", "dev", "test"], default="test")
    parser.add_argument("--output", type=Path, default=Path("runs/less_labelling"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for corpus in arguments.corpora:
        results = []
        for seed in arguments.seeds:
            if not (saved := arguments.output / f"{arguments.job}-{corpus}-{seed}.{arguments.split}.json").exists():
                saved.write_text(json.dumps(globals()[arguments.job](corpus, seed, arguments.split)))
            results.append(json.loads(saved.read_text()))
        for key in results[0]:
            values = [one[key] for one in results]
            print(f"{corpus}, {key}: {fmean(values):.1f} ({', '.join(f'{one:.1f}' for one in values)})", flush=True)


if __name__ == "__main__":
    main()
