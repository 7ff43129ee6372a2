"""Silver annotation beside a lemma lookup and the paper's method, in several domains. Run it again to resume.

In each setting the glossary is the mentions of a part of the training documents, and the rest are raw text. The seed
draws that part and starts the training. Gold dev and test only score.
"""

import argparse
import json
import os
import random
import shutil
import zlib
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import ner_mtl
from ner_mtl import Document, Span
from ner_mtl.document import flatten
from ner_mtl.gazetteer.entries import Entry, name_key
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.recipes.tables import as_markdown
from ner_mtl.text.tokens import tokenize
from ner_mtl.training.config import training_flags


class Setting(NamedTuple):
    corpus: str
    labels: str
    share: float = 0.16  # of the training documents, which give the glossary
    most: int | None = None  # entries
    wrong: int = 0  # further entries, which are running words


SETTINGS = {
    "terms": Setting("nerel_bio", "ANATOMY CHEM DISO PHYS"),
    "professions": Setting("nerel", "PROFESSION"),
    "programs": Setting("seccoll", "PROGRAM"),
    "viruses": Setting("seccoll", "VIRUS", 0.25),
    "brands": Setting("x5_queries", "BRAND"),
    "professions-40": Setting("nerel", "PROFESSION", most=40),
    "brands-100": Setting("x5_queries", "BRAND", most=100),
    "programs-wrong": Setting("seccoll", "PROGRAM", wrong=8),
    # The defaults were not chosen on these.
    "products": Setting("multiconer_ru", "PROD"),
    "devices": Setting("seccoll", "DEVICE", 0.25),
    "awards-wrong": Setting("nerel", "AWARD", 0.25, wrong=5),
    "procedures-50": Setting("nerel_bio", "MEDPROC", most=50),
}
METHODS = {"lookup": None, "paper": Path(__file__).parents[1] / "configs" / "silver_paper.yaml", "defaults": None}


@cache
def splits_of(corpus: str) -> dict[str, list[Document]]:
    """Where a corpus has two splits, its second is the test set. The missing ones are drawn by id."""
    splits = ner_mtl.read_splits(Path(os.environ["NER_MTL_DATA"], corpus))
    if len(splits) == 3:
        return splits
    first, second = splits.get("train") or splits[None], splits.get("dev")
    names = ["dev"] if second else ["test", "test", "dev"]
    drawn = defaultdict(list, {"test": second or []})
    for document in first:
        tenth = zlib.crc32(Path(document.id).name.encode()) % 10
        drawn[names[tenth] if tenth < len(names) else "train"].append(document)
    return drawn


def gold(setting: Setting, split: str) -> list[Document]:
    labels = setting.labels.split()
    documents = splits_of(setting.corpus)[split]
    return [Document(one.id, one.text, flatten(s for s in one.spans if s.label in labels)) for one in documents]


def glossary_and_texts(setting: Setting, seed: int) -> tuple[dict[str, str], list[str]]:
    rng, train = random.Random(seed), gold(setting, "train")
    rng.shuffle(train)
    known = train[: round(setting.share * len(train))]
    mentions = [(" ".join(one.text[span.start : span.end].split()), span.label) for one in known for span in one.spans]
    rng.shuffle(mentions)
    spellings, votes = {}, defaultdict(Counter)
    for name, label in mentions:
        if 0 < len(name) < 200 and (name_key(name) in spellings or len(spellings) != setting.most):
            votes[spellings.setdefault(name_key(name), name)][label] += 1
    words = [word.lower() for one in known for word in one.text.split() if word.isalpha() and len(word) > 4]
    glossary = {word: setting.labels for word in rng.sample(words, setting.wrong) if name_key(word) not in spellings}
    glossary |= {name: labels.most_common(1)[0][0] for name, labels in votes.items()}
    return glossary, [one.text for one in train[len(known) :]]


def looked_up(glossary: dict[str, str], documents: list[Document]) -> list[list[Span]]:
    matcher = Matcher([Entry(name, label) for name, label in glossary.items()])
    return [
        [
            Span(tokens.starts[match.first], tokens.ends[match.end - 1], match.label)
            for match in matcher.find(tokens)
            if match.label and not match.is_doubtful
        ]
        for tokens in (tokenize(document.text) for document in documents)
    ]


def measure(cell: tuple[str, str, int], arguments: argparse.Namespace, flags: list[str]) -> dict:
    name, method, seed = cell
    folder, setting = arguments.output / f"{name}-{method}-{seed}", SETTINGS[name]
    if (saved := folder.with_suffix(f".{arguments.split}.json")).exists():
        return json.loads(saved.read_text())
    (glossary, texts), documents = glossary_and_texts(setting, seed), gold(setting, arguments.split)
    result = {"entries": len(glossary)}
    if method == "lookup":
        spans = looked_up(glossary, documents)
    else:
        shutil.rmtree(folder, ignore_errors=True)
        ner_mtl.write_corpus({split: gold(setting, split) for split in ("dev", "test")}, folder / "gold", "jsonl")
        options = {"seed": seed, "texts.held_out": f"gold={folder / 'gold'}", **json.loads(arguments.options)}
        silver = ner_mtl.silver(texts, glossary, output=folder / "silver", config=METHODS[method], options=options)
        training = [{"seed_everything": seed, "threads": 1, "test": False}, training_flags(flags)]
        run = ner_mtl.fit({"domain": silver.corpus}, output=folder / "run", options=training, logger=False)
        tagged = run.tagger.pipe(document.text for document in documents)
        spans = [[Span(one.start, one.end, one.label) for one in doc.entities] for doc in tagged]
        result |= vars(silver.estimate)
        shutil.rmtree(folder)
    found = ([span for span in own if span.label in setting.labels.split()] for own in spans)
    scores = ner_mtl.evaluate([replace(one, spans=own) for one, own in zip(documents, found, strict=True)], documents)
    result |= {"precision": scores.precision, "recall": scores.recall, "f1": scores.f1}
    saved.write_text(json.dumps(result))
    print(*cell, json.dumps(result, ensure_ascii=False), flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the models' training.")
    parser.add_argument("--output", type=Path, default=Path("runs/silver_benchmark"))
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--options", default="{}", help="of silver, as JSON")
    parser.add_argument("--jobs", type=int, default=1)
    arguments, flags = parser.parse_known_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    seeds, methods = arguments.seeds, arguments.methods
    cells = [(name, method, seed) for seed in seeds for name in arguments.settings for method in methods]
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        results = dict(zip(cells, pool.map(partial(measure, arguments=arguments, flags=flags), cells), strict=True))

    def mean(name: str, method: str, key: str = "f1") -> float:
        return fmean(results[name, method, seed][key] for seed in seeds)

    rows = [
        [
            name,
            f"{mean(name, methods[0], 'entries'):.0f}",
            *(f"{mean(name, method):.1f}" for method in methods),
            ", ".join(f"{results[name, methods[-1], seed]['f1']:.1f}" for seed in seeds),
        ]
        for name in arguments.settings
    ]
    print(as_markdown([f"Setting, {arguments.split}", "Entries", *methods, "By seed"], rows))


if __name__ == "__main__":
    main()
