"""`ner-mtl inspect`."""

from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec

from ner_mtl.data.corpus import SPLITS, Corpus
from ner_mtl.data.splitting.leaks import Leak, separate_leaks
from ner_mtl.data.summary import summarize
from ner_mtl.data.tasks import load_tasks
from ner_mtl.text.spelling import fold
from ner_mtl.vectors.table import WordVectors, load_vectors


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tasks", required=True, help="as for training, such as factru,pos,mine=path/to/corpus")
    parser.add_argument(
        "--vectors",
        default="navec" if find_spec("natasha") else "none",
        help="vectors to show the coverage of: navec, a word2vec or fastText file, or none (default: %(default)s)",
    )
    parser.add_argument("--examples", type=int, default=3, help="how many of each finding to show (default: 3)")


def _coverage(words: Counter[str], vectors: WordVectors) -> str:
    """Over running words with a letter in them."""
    counts = {word: count for word, count in words.items() if any(map(str.isalpha, word))}
    rows = vectors.rows([fold(word) for word in counts])
    known = sum(count for count, row in zip(counts.values(), rows, strict=True) if row)
    return f"{known / max(1, sum(counts.values())):.1%}"


def _corpus_lines(corpus: Corpus, vectors: WordVectors, examples: int) -> Iterator[str]:
    summaries = [summarize(corpus.split(split), corpus.kind) for split in SPLITS]
    rows: dict[str, Sequence[int | str]] = {
        f"{corpus.name} ({corpus.kind})": SPLITS,
        "  documents": [each.documents for each in summaries],
        "  sentences": [each.sentences for each in summaries],
        "  tokens": [each.words.total() for each in summaries],
    }
    if vectors.size:
        rows["  words with a vector"] = [_coverage(each.words, vectors) for each in summaries]
    if any(each.relations for each in summaries):
        rows["  relations"] = [each.relations for each in summaries]
    rows["  spans"] = [each.labels.total() for each in summaries]
    for label, _ in sum((each.labels for each in summaries), Counter[str]()).most_common():
        rows[f"    {label}"] = [each.labels[label] for each in summaries]
    rows["  lost to flattening"] = [each.lost_to_flattening for each in summaries]
    rows["  lost to tokenising"] = [len(each.inexact) for each in summaries]
    width = max(28, *map(len, rows))
    for name, cells in rows.items():
        yield name.ljust(width) + "".join(f"{cell:>11,}" if isinstance(cell, int) else f"{cell:>11}" for cell in cells)
    for document, text in summaries[0].inexact[:examples]:
        yield f"    such as {text[:70]!r} in {document}"


def _overlap_lines(split: str, leaks: list[Leak], examples: int) -> Iterator[str]:
    groups = defaultdict(list)
    for leak in leaks:
        groups[leak.task, leak.held_out].append(f"{leak.document} = {leak.held_out_document}")
    for (task, held_out), pairs in groups.items():
        yield f"  {task} {split} in {held_out}: {len(pairs)}  {', '.join(pairs[:examples])}".rstrip()
    if not leaks:
        yield "  none"


def run(arguments: Namespace) -> None:
    corpora = load_tasks(arguments.tasks)
    vectors = load_vectors(arguments.vectors)
    for corpus in corpora:
        print(*_corpus_lines(corpus, vectors, arguments.examples), "", sep="\n")
    print("Training documents that repeat dev or test text (training drops them):")
    print(*_overlap_lines("train", separate_leaks(corpora)[1], arguments.examples), sep="\n")
    print("Dev documents that repeat test text:")
    dev_as_train = [replace(corpus, train=corpus.dev, dev=()) for corpus in corpora]
    print(*_overlap_lines("dev", separate_leaks(dev_as_train)[1], arguments.examples), sep="\n")
