"""Score a model's PER, ORG and LOC beside Slovnet's, from raw text, and print a Markdown table.

An error is an entity that is missed or one that is made up, by exact match; so a wrong label or boundary counts twice.
Stretches with other labels (MISC, products, events) are not scored.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from natasha import NewsEmbedding, NewsNERTagger

import ner_mtl
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document, Span, flatten
from ner_mtl.evaluation.factru import write_factru_answers
from ner_mtl.recipes.tables import as_markdown

LABELS = {"PER": "PER", "ORG": "ORG", "LOC": "LOC", "GEOPOLIT": "LOC", "MEDIA": "ORG"}
BSNLP_TOPICS = {"dev": ["ec", "trump", "ryanair"], "test": ["asia_bibi", "brexit", "nord_stream"]}
# Each keeps the text's length.
REWRITES = {
    "": str,
    ", lower case": lambda text: re.sub("[A-ZА-ЯЁ]", lambda letter: letter[0].lower(), text),
    ", capitals": lambda text: re.sub("[a-zа-яё]", lambda letter: letter[0].upper(), text),
    ", no punctuation": lambda text: re.sub(r"[^\w\s-]", " ", text),
}


def three_labels(document):
    spans = flatten(document.spans)
    known = [span._replace(label=LABELS[span.label]) for span in spans if span.label in LABELS]
    return replace(document, spans=known, unknown=[span[:2] for span in spans if span.label not in LABELS])


def read_bsnlp(folder, topics):
    """The corpus lists each document's mentions without offsets. Every occurrence counts, the longest first."""
    for topic in topics:
        raw = (path.read_text("utf-8-sig").split("\n", 4) for path in sorted(folder.glob(f"{topic}/raw/ru/*")))
        texts = {parts[0].strip(): parts[4] for parts in raw}
        for path in sorted(folder.glob(f"{topic}/annotated/ru/*")):
            name, *rows = path.read_text("utf-8-sig").splitlines()
            text = texts[name.strip()]
            spans = [
                Span(*found.span(), cells[2])
                for cells in (row.split("\t") for row in rows if row.count("\t") > 1)
                for found in re.finditer(
                    rf"(?<!\w){re.escape(cells[0].strip())}(?!\w)", text, re.I if cells[0].islower() else 0
                )
            ]
            yield Document(path.stem, text, spans)


def organisers_score(repository, documents, predictions):
    with TemporaryDirectory() as scratch:
        answers = Path(scratch, "answers")
        pairs = zip(documents, predictions, strict=True)
        write_factru_answers([Document(one.id, one.text, list(spans)) for one, spans in pairs], answers)
        command = [sys.executable, "scripts/t1_eval.py", "-s", "testset", "-t", answers, "-l"]
        report = subprocess.check_output(command, cwd=repository, text=True)
    return 100 * float(re.findall(r"(?m)^overall\s+\S+\s+\S+\s+(\S+)", report)[-1])


def calibration_error(scores, is_right):
    """Over ten bins of equal width."""
    bins = np.minimum(np.array(scores) * 10, 9).astype(int)
    return np.abs(np.bincount(bins, np.array(scores) - is_right)).sum() / len(scores)


def measure(documents, predictions):
    """Exact F1, errors, and the calibration error. A document's predictions map spans to scores."""
    scores, is_right, gold = [], [], 0
    for document, found in zip(documents, predictions, strict=True):
        gold += len(document.spans)
        for span in document.scorable(found):
            scores.append(found[span])
            is_right.append(span in document.spans)
    right, both = sum(is_right), gold + len(scores)
    return 200 * right / both, both - 2 * right, calibration_error(scores, is_right)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--task")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--factru", type=Path, required=True, help="a clone of dialogue-evaluation/factRuEval-2016")
    parser.add_argument("--bsnlp", type=Path, required=True, help="a folder with TOPIC/raw/ru and TOPIC/annotated/ru")
    arguments = parser.parse_args()
    tagger, slovnet = ner_mtl.load(arguments.model, arguments.task), NewsNERTagger(NewsEmbedding())

    def ours(texts):
        return [{Span(e.start, e.end, LABELS[e.label]): e.score for e in doc.entities} for doc in tagger.pipe(texts)]

    def theirs(texts):
        return [{Span(span.start, span.stop, span.type): 1 for span in slovnet(text).spans} for text in texts]

    factru, wikiner = (corpus.split(arguments.split) for corpus in load_tasks("factru,wikiner"))
    sets = {
        f"FactRuEval{name}": [replace(document, text=rewrite(document.text)) for document in factru]
        for name, rewrite in REWRITES.items()
    } | {"BSNLP": read_bsnlp(arguments.bsnlp, BSNLP_TOPICS[arguments.split]), "WikiNER": wikiner}
    rows = []
    for name, documents in sets.items():
        documents = list(map(three_labels, documents))
        both = [system([document.text for document in documents]) for system in (ours, theirs)]
        official = ""
        if name.startswith("FactRuEval") and arguments.split == "test":
            official = " / ".join(f"{organisers_score(arguments.factru, documents, each):.2f}" for each in both)
        (f1, errors, calibration), (peer_f1, peer_errors, _) = (measure(documents, each) for each in both)
        rows.append([name, official, f"{f1:.2f} / {peer_f1:.2f}", f"{errors} / {peer_errors}", f"{calibration:.3f}"])
    print(as_markdown(["Ours / Slovnet", "Organisers' F1", "Exact F1", "Errors", "Our calibration error"], rows))


if __name__ == "__main__":
    main()
