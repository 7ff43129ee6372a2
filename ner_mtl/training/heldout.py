"""Scoring a network on dev or test documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from ner_mtl.document import Document, Relation, Span
from ner_mtl.evaluation.gold import gold_of
from ner_mtl.evaluation.report import Scores
from ner_mtl.evaluation.scorer import Judged, Prediction, Scorer, judge
from ner_mtl.heads.base import Head, joined
from ner_mtl.heads.relations.pairs import Candidates
from ner_mtl.heads.spans import Mentions
from ner_mtl.nn.batches import batches
from ner_mtl.tags import TagSet
from ner_mtl.text.alignment import document_tokens, token_spans
from ner_mtl.text.sentences import passage_ends
from ner_mtl.text.tokens import Tokens, entity_breaks_in_source
from ner_mtl.training.network import Network

_GROUP_TOKENS = 20_000
_BATCH_TOKENS = 1_500


@dataclass
class HeldOutBatch:
    task: str
    documents: Sequence[tuple[Document, Tokens]]


def held_out_batches(
    task: str, tags: TagSet, documents: Sequence[Document], rank: int = 0, processes: int = 1
) -> list[HeldOutBatch]:
    """Each document goes to one process. All processes get as many batches, if need be empty, so that none waits."""
    prepared = [(document, document_tokens(document, tags.kind)) for document in documents]
    count = 1 + sum(len(tokens.words) for _, tokens in prepared) // (_GROUP_TOKENS * processes)
    return [HeldOutBatch(task, prepared[rank::processes][number::count]) for number in range(count)]


class _Reading:
    """One pass of the network over documents, whose tokens are counted end to end."""

    def __init__(self, network: Network, head: Head, texts: Sequence[tuple[Document, Tokens]]) -> None:
        documents = [tokens for _, tokens in texts]
        self._head, self._documents = head, documents
        self._offsets = list(accumulate((len(tokens.words) for tokens in documents), initial=0))
        own = list(zip(documents, self._offsets, strict=False))
        context = network.encoder.context
        self._sentence_ends = np.array([at + end for tokens, at in own for end in tokens.sentence_ends])
        self._ends = np.array([at + end for tokens, at in own for end in passage_ends(tokens.sentence_ends, context)])
        words = [word for tokens in documents for word in tokens.words]
        is_break = np.zeros(len(words), bool)
        if context:  # or else each sentence is a passage already
            for (document, tokens), at in zip(texts, self._offsets, strict=False):
                is_break[at:][entity_breaks_in_source(document.text, tokens)] = True
        found: list[tuple[int, int, int]] = []
        kept = []
        for places, sizes in batches(np.diff(self._ends, prepend=0), _BATCH_TOKENS):
            lengths = sizes.astype(np.int64)
            passages = [words[first : first + length] for first, length in zip(places[0], lengths, strict=True)]
            numbers = places.T[np.arange(len(places)) < lengths[:, None]]
            if head.relations:
                states, summaries = network.encoder.summarized(passages)
                kept.append((numbers, joined(states, lengths), places[0], summaries))
            else:
                states = network(passages)
            firsts, ends, labels = head.mentions(states, lengths, is_break[numbers])
            found += zip(numbers[firsts].tolist(), numbers[ends - 1].tolist(), labels.tolist(), strict=True)
        if kept:
            counted, rows, openers, vectors = zip(*kept, strict=True)
            self._states, self._summaries = _in_order(counted, rows), _in_order(openers, vectors)
        self.spans: list[list[Span]] = [[] for _ in documents]
        found.sort()
        for (first, last, label), owner in zip(found, self._owners([span[0] for span in found]), strict=True):
            own_tokens, at = own[owner]
            span = Span(own_tokens.starts[first - at], own_tokens.ends[last - at], head.tags.labels[label])
            self.spans[owner].append(span)

    def _owners(self, tokens: Sequence[int] | np.ndarray) -> list[int]:
        return (np.searchsorted(self._offsets, tokens, "right") - 1).tolist()

    def relations(self, spans: Sequence[Sequence[Span]]) -> list[list[Relation]]:
        """Among each document's given spans."""
        tags = self._head.tags
        found: list[list[Relation]] = [[] for _ in spans]
        if not (self._head.relations and tags.relations and len(self._ends)):
            return found
        own = zip(self._documents, spans, self._offsets, strict=False)
        given = [pair for tokens, some, at in own for pair in token_spans(tokens, some, tags.labels, at)]
        mentions = Mentions.of([place for _, place in given], tags.labels)
        candidates = Candidates(tags, mentions, self._sentence_ends, self._ends)
        heads, tails, labels, _ = candidates.links(self._head.relations.probabilities, self._states, self._summaries)
        for owner, head, tail, label in zip(self._owners(mentions.firsts[heads]), heads, tails, labels, strict=True):
            found[owner].append(Relation(given[head][0], given[tail][0], tags.relations.labels[label]))
        return found


def _in_order(numbers: Sequence[np.ndarray], rows: Sequence[Tensor]) -> Tensor:
    return torch.cat(list(rows))[torch.from_numpy(np.concatenate(numbers).argsort())]


@torch.no_grad()
def judge_batch(network: Network, batch: HeldOutBatch) -> list[Judged]:
    head = network.heads[batch.task]
    reading = _Reading(network, head, batch.documents)
    gold = [gold_of(document, head.tags.head).spans if head.relations else () for document, _ in batch.documents]
    predictions = map(Prediction, reading.spans, reading.relations(reading.spans), reading.relations(gold))
    return [judge(*given, predicted, head.tags) for given, predicted in zip(batch.documents, predictions, strict=True)]


def judge_documents(network: Network, task: str, documents: Sequence[Document]) -> Iterator[Judged]:
    for batch in held_out_batches(task, network.eval().heads[task].tags, documents):
        yield from judge_batch(network, batch)


def score_documents(network: Network, task: str, documents: Sequence[Document]) -> Scores:
    """In this process alone."""
    scorer, judged = Scorer(network.heads[task].tags, documents), judge_documents(network, task, documents)
    return scorer.scores(sum(map(scorer.count, judged), np.zeros(scorer.shape, np.int64)))
