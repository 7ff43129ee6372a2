"""New entity types from few sentences and from all: `--init shipped`, from scratch, and spaCy with the same vectors.

Each chooses its epoch on the same dev documents, and is scored on the test set. Run it again to resume.
"""

import argparse
import json
import random
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from corrections import sentences
from less_labelling import labelled

import ner_mtl
from ner_mtl import Document, Span
from ner_mtl.recipes.tables import as_markdown
from ner_mtl.vectors.table import load_vectors


def ours(splits: dict, folder: Path, seed: int, init: str | None) -> list:
    options = {"seed_everything": seed, "threads": 1, "test": False}
    run = ner_mtl.fit({"mine": splits}, init=init, output=folder, options=options, logger=False)
    return list(run.tagger.pipe(one.text for one in splits["test"]))


def spacys(splits: dict, folder: Path, seed: int) -> list:
    """Its efficiency config with static vectors. It stops after 600 steps with no gain, or after 3,000."""
    import spacy
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.vectors import Vectors

    navec, blank = load_vectors("navec"), spacy.blank("ru")
    keys = [blank.vocab.strings.add(word) for word in navec.words[1:]]
    blank.vocab.vectors = Vectors(
        data=navec.vectors(np.arange(1, len(navec.words))), keys=keys, attr="LOWER", name="navec"
    )
    blank.to_disk(folder / "vectors")
    init_config(lang="ru", pipeline=["ner"], optimize="efficiency").to_disk(folder / "config.cfg")
    overrides = {
        "paths.vectors": str(folder / "vectors"),
        "components.tok2vec.model.embed.include_static_vectors": True,
    }
    for split in "train", "dev":
        ner_mtl.to_docbin(splits[split]).to_disk(folder / f"{split}.spacy")
        overrides[f"paths.{split}"] = str(folder / f"{split}.spacy")
    overrides |= {"system.seed": seed, "training.patience": 600, "training.max_steps": 3000}
    train(folder / "config.cfg", folder / "run", overrides=overrides)
    docs = spacy.load(folder / "run/model-best").pipe(one.text for one in splits["test"])
    return [
        Document("", doc.text, [Span(one.start_char, one.end_char, one.label_) for one in doc.ents]) for doc in docs
    ]


SYSTEMS = {
    "From the shipped model": lambda *given: ours(*given, "shipped"),
    "From scratch": lambda *given: ours(*given, None),
    "spaCy": spacys,
}


def measure(corpus: str, size: int, system: str, seed: int) -> tuple[float, float]:
    splits = {split: labelled(corpus, split) for split in ("train", "dev", "test")}
    if size:
        splits["train"] = random.Random(seed).sample(sentences(splits["train"]), size)
    with TemporaryDirectory() as folder:
        began = process_time()
        found = SYSTEMS[system](splits, Path(folder), seed)
        return ner_mtl.evaluate(found, splits["test"]).f1, process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["nerel_bio", "seccoll", "x5_queries"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[300, 0], help="in sentences; 0 is all")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path("runs/small_corpora"))
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    rows = []
    for corpus, size in product(arguments.corpora, arguments.sizes):
        rows.append([corpus, str(size or "all")])
        for system in arguments.systems:
            if not (saved := arguments.output / f"{corpus}-{size}-{system}-{arguments.seed}.json").exists():
                saved.write_text(json.dumps(measure(corpus, size, system, arguments.seed)))
            rows[-1].append("{:.1f} ({:.0f} s)".format(*json.loads(saved.read_text())))
    print(as_markdown(["Corpus", "Sentences", *arguments.systems], rows))


if __name__ == "__main__":
    main()
