"""Silver annotation scored on NEREL-BIO. Run it again to resume.

The vocabulary is the mentions of 100 training documents, and the other 512 are raw text. Gold dev and test only score.
"""

import argparse
import hashlib
import logging
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

import ner_mtl
from ner_mtl._internal.files import atomic_path
from ner_mtl.data.corpus import SPLITS, Corpus
from ner_mtl.data.formats.jsonl import write_jsonl
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document, Span, flatten
from ner_mtl.evaluation.matching import count_matches
from ner_mtl.evaluation.report import precision_recall_f1
from ner_mtl.gazetteer.entries import Entry, name_key
from ner_mtl.gazetteer.glossary import read_vocabulary
from ner_mtl.gazetteer.matcher import Matcher
from ner_mtl.recipes.silver.options import GeneralOptions, SelfTrainingOptions, SilverOptions, TextOptions, UnifyOptions
from ner_mtl.recipes.silver.pipeline import Pipeline
from ner_mtl.recipes.silver.vocabulary.build import write_vocabulary
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.recipes.tables import as_markdown
from ner_mtl.text.tokens import tokenize
from ner_mtl.training.command import TrainingCLI

# The four most frequent domain types.
TYPES = ["ANATOMY", "CHEM", "DISO", "PHYS"]
VOCABULARY_DOCUMENTS, EPOCHS = 100, 6
# Each method's unification, and whether it self-trains.
SILVER = {
    "paper": (UnifyOptions(consistent=False, unknown=False), False),
    "unknown": (UnifyOptions(guess=False), False),
    "unknown+guesses": (UnifyOptions(), False),
    "ours": (UnifyOptions(), True),
}
METHODS = ["vocabulary", *SILVER, "gold-100", "gold"]


def write_documents(path: Path, documents: list[Document]) -> None:
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_jsonl(documents, file)


def prepare(source: Path, folder: Path) -> Corpus:
    """The flat gold corpus, after writing it, the glossary and the raw text."""
    (corpus,) = load_tasks(f"bio={source}")
    train, dev, test = (
        [Document(one.id, one.text, flatten(span for span in one.spans if span.label in TYPES)) for one in part]
        for part in map(corpus.split, SPLITS)
    )
    train.sort(key=lambda document: hashlib.sha256(document.id.encode()).digest())
    known, raw = train[:VOCABULARY_DOCUMENTS], train[VOCABULARY_DOCUMENTS:]
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    spellings: dict[str, str] = {}
    for document in known:
        for span in document.spans:
            name = " ".join(document.text[span.start : span.end].split())
            labels[spellings.setdefault(name_key(name), name)][span.label] += 1
    write_vocabulary(folder / "glossary.csv", [Entry(name, seen.most_common(1)[0][0]) for name, seen in labels.items()])
    write_documents(folder / "raw.jsonl", [Document(document.id, document.text) for document in raw])
    for name, documents in ("gold", train), ("gold-100", known):
        for split, part in zip(SPLITS, (documents, dev, test), strict=True):
            write_documents(folder / name / f"{split}.jsonl", part)
    return replace(corpus, train=train, dev=dev, test=test)


def silver_corpus(method: str, seed: int, folder: Path, general: GeneralOptions) -> Path:
    unify, self_trains = SILVER[method]
    options = SilverOptions(
        str(folder / "silver"),
        seed,
        vocabulary=VocabularyOptions([str(folder / "glossary.csv")]),
        texts=TextOptions([str(folder / "raw.jsonl")], held_out=f"gold={folder / 'gold'}"),
        general=general,
        unify=unify,
        self_training=SelfTrainingOptions(self_trains, training={"threads": 1}),
    )
    Pipeline(options).run()
    return folder / "silver" / "corpus"


def trained_spans(corpus: Path, run: Path, seed: int, flags: list[str], documents: list[Document]) -> list[list[Span]]:
    """No dev set, gold or silver, chooses the epoch: the last is kept."""
    length = [f"--trainer.max_epochs={EPOCHS}", f"--trainer.check_val_every_n_epoch={EPOCHS}"]
    options = [f"--tasks=domain={corpus}", f"--output={run}", f"--seed_everything={seed}", "--resume", "--threads=1"]
    TrainingCLI([*options, "--test=false", "--trainer.logger=false", *length, *flags]).train()
    tagged = ner_mtl.load(run / "model").pipe(document.text for document in documents)
    return [[Span(entity.start, entity.end, entity.label) for entity in doc.entities] for doc in tagged]


def matched_spans(glossary: Path, documents: list[Document]) -> list[list[Span]]:
    matcher = Matcher(read_vocabulary(glossary))
    return [
        [
            Span(tokens.starts[match.first], tokens.ends[match.end - 1], match.label)
            for match in matcher.find(tokens)
            if match.label and not match.is_doubtful
        ]
        for tokens in (tokenize(document.text) for document in documents)
    ]


def exact_scores(documents: list[Document], predictions: list[list[Span]]) -> list[float]:
    """Precision, recall and F1 on the domain types. People, places and the like are not scored."""
    counts = [
        count_matches(document.spans, [span for span in spans if span.label in TYPES], tokenize(document.text), TYPES)
        for document, spans in zip(documents, predictions, strict=True)
    ]
    return list(map(float, precision_recall_f1(np.sum(counts, (0, 1))[0])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the final models' training.")
    parser.add_argument("corpus", type=Path, help="NEREL-BIO's folder, with train, dev and test")
    parser.add_argument("--output", type=Path, default=Path("runs/nerel_bio"))
    parser.add_argument("--general", default="default", help="the general model's folder")
    parser.add_argument("--general-task")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--name", default="bilstm", help="for the runs' folder; give another with other options")
    arguments, flags = parser.parse_known_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ner_mtl").setLevel(logging.INFO)
    folder, general = arguments.output, GeneralOptions(arguments.general, arguments.general_task)
    documents = list(prepare(arguments.corpus, folder).split(arguments.split))

    def predictions(method: str, seed: int) -> list[list[Span]]:
        if method == "vocabulary":
            return matched_spans(folder / "glossary.csv", documents)
        run, corpus = folder / arguments.name / f"{method}-{seed}", folder / method
        if method in SILVER:
            is_trained = (run / "metrics.json").exists()
            corpus = folder / "silver" / "corpus" if is_trained else silver_corpus(method, seed, folder, general)
        return trained_spans(corpus, run, seed, flags, documents)

    rows = []
    for method in arguments.methods:
        scores = [exact_scores(documents, predictions(method, seed)) for seed in arguments.seeds]
        f1s = [f1 for _, _, f1 in scores]
        means = [f"{fmean(column):.1f}" for column in zip(*scores, strict=True)]
        rows.append([method, *means, ", ".join(f"{f1:.1f}" for f1 in f1s)])
        logging.getLogger("ner_mtl").info("scored: %s", " ".join(rows[-1]))
    print(as_markdown([f"Method, {arguments.split}", "Precision", "Recall", "F1", "F1 by seed"], rows))


if __name__ == "__main__":
    main()
