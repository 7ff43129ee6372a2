"""What is in corpora, as training will see them, and what text they share."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from ner_mtl._internal.logs import printable
from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import SPLITS, Corpus, kind_of
from ner_mtl.data.splitting.leaks import Leak, separate_leaks
from ner_mtl.data.splitting.splits import TooSmallError, documents_in
from ner_mtl.data.task_spec import CorpusSource, Tasks, as_tasks, read_options, task_entries
from ner_mtl.data.tasks import check_available, read_task, split_task
from ner_mtl.document import Document, TaskKind, flatten
from ner_mtl.text.alignment import align
from ner_mtl.text.spelling import fold

log = logging.getLogger(__name__)


class Vectors(Protocol):
    def rows(self, words: Sequence[str]) -> Iterable[int]:
        """Zero for a word that has no vector."""


@dataclass
class Summary:
    """The counts of one split."""

    documents: int = 0
    sentences: int = 0
    relations: int = 0
    words: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    # Spans that are discontinuous or overlap a longer one.
    lost_to_flattening: int = 0
    # Flat spans that end inside a token or cross a sentence end: each document's id and the span's text.
    inexact: list[tuple[str, str]] = field(default_factory=list)
    # The share of running words with a letter in them that have a vector.
    coverage: float | None = None


def _summarize(documents: Iterable[Document], kind: TaskKind, vectors: Vectors | None) -> Summary:
    summary = Summary()
    for document in progress(documents, "counting"):
        alignment = align(document, kind)
        summary.documents += 1
        summary.sentences += len(alignment.tokens.sentence_ends)
        summary.relations += len(document.relations)
        summary.words.update(alignment.tokens.words)
        summary.labels.update(span.label for span in document.spans)
        summary.lost_to_flattening += len(document.spans) - len(flatten(document.spans))
        summary.inexact += [(document.id, document.text[span.start : span.end]) for span in alignment.inexact]
    if vectors:
        counts = {word: count for word, count in summary.words.items() if any(map(str.isalpha, word))}
        rows = vectors.rows([fold(word) for word in counts])
        known = sum(count for count, row in zip(counts.values(), rows, strict=True) if row)
        summary.coverage = known / max(1, sum(counts.values()))
    return summary


@dataclass(frozen=True, repr=False)
class Inspection:
    """What `inspect_corpora` found. It prints as the command's report.

    Args:
        summaries: Each task's counts by split, or under "all" if it is too small to split.
        kinds: Whether each task labels entities or words.
        leaks: The training documents that repeat dev or test text.
        dev_leaks: The dev documents that repeat test text.
        examples: How many of each finding to print.
    """

    summaries: Mapping[str, Mapping[str, Summary]]
    kinds: Mapping[str, TaskKind]
    leaks: Sequence[Leak]
    dev_leaks: Sequence[Leak]
    examples: int

    def __repr__(self) -> str:
        lines = [line for name in self.summaries for line in (*self._table(name), "")]
        lines += ["Training documents that repeat dev or test text (training drops them):"]
        lines += self._overlaps("train", self.leaks)
        lines += ["Dev documents that repeat test text:", *self._overlaps("dev", self.dev_leaks)]
        return "\n".join(map(printable, lines))

    def _table(self, name: str) -> Iterator[str]:
        summaries = list(self.summaries[name].values())
        rows: dict[str, Sequence[int | str]] = {
            f"{name} ({self.kinds[name]})": list(self.summaries[name]),
            "  documents": [each.documents for each in summaries],
            "  sentences": [each.sentences for each in summaries],
            "  tokens": [each.words.total() for each in summaries],
        }
        if summaries[0].coverage is not None:
            rows["  words with a vector"] = [f"{each.coverage:.1%}" for each in summaries]
        if any(each.relations for each in summaries):
            rows["  relations"] = [each.relations for each in summaries]
        rows["  spans"] = [each.labels.total() for each in summaries]
        for label, _ in sum((each.labels for each in summaries), Counter[str]()).most_common():
            rows[f"    {label}"] = [each.labels[label] for each in summaries]
        rows["  lost to flattening"] = [each.lost_to_flattening for each in summaries]
        rows["  lost to tokenising"] = [len(each.inexact) for each in summaries]
        width = max(28, *map(len, rows))
        for title, cells in rows.items():
            yield title.ljust(width) + "".join(
                f"{cell:>11}" if isinstance(cell, str) else f"{cell:11,}" for cell in cells
            )
        for document, text in summaries[0].inexact[: self.examples]:
            yield f"    such as {text[:70]!r} in {document}"

    def _overlaps(self, split: str, leaks: Sequence[Leak]) -> Iterator[str]:
        groups = defaultdict(list)
        for leak in leaks:
            groups[leak.task, leak.held_out].append(f"{leak.document} = {leak.held_out_document}")
        for (task, held_out), pairs in groups.items():
            yield f"  {task} {split} in {held_out}: {len(pairs)}  {', '.join(pairs[: self.examples])}".rstrip()
        if not leaks:
            yield "  none"


def inspect_corpora(
    tasks: Tasks | CorpusSource, *, vectors: Vectors | None = None, examples: int = 3, **options: Any
) -> Inspection:
    """Count what is in corpora, and find the text that their splits share.

    Args:
        tasks: Tasks as for `fit`, or one corpus: documents or a path.
        vectors: Word vectors to show the coverage of.
        examples: How many of each finding to print.
        options: Those of `ReadOptions`.
    """
    entries = task_entries(as_tasks(tasks), read_options(options))
    check_available(entries)
    corpora, summaries = [], {}
    for entry in entries:
        parts = read_task(entry)
        try:
            corpus = split_task(entry, parts)
            splits: dict[str, Sequence[Document]] = {split: corpus.split(split) for split in SPLITS}
        except TooSmallError as error:
            log.warning("%s, so it can be scored but not trained on", error)
            splits = {"all": (documents := documents_in(parts))}
            corpus = Corpus(entry.name, kind_of(documents), documents, (), ())
        corpora.append(corpus)
        summaries[entry.name] = {split: _summarize(own, corpus.kind, vectors) for split, own in splits.items()}
    dev_as_train = [replace(corpus, train=corpus.dev, dev=()) for corpus in corpora]
    kinds = {corpus.name: corpus.kind for corpus in corpora}
    return Inspection(summaries, kinds, separate_leaks(corpora)[1], separate_leaks(dev_as_train)[1], examples)
