"""The domain-transferable paper's view: each token's BIO tag is scored alone, and the mean is weighted by support."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ner_mtl.document import Span, flatten
from ner_mtl.evaluation.report import FIGURES, Scores, label_figures
from ner_mtl.evaluation.scorer import Judged
from ner_mtl.text.alignment import token_span
from ner_mtl.text.tokens import Tokens

ONE_LABEL = "MISC"


def _tags(tokens: Tokens, spans: Sequence[Span], one_label: bool) -> list[str]:
    tags = ["O"] * len(tokens.words)
    for span in flatten(spans):
        first, end, label = token_span(tokens, span)
        for place in range(first, end):
            tags[place] = f"{'I' if place > first else 'B'}-{ONE_LABEL if one_label else label}"
    return tags


def _tag_pairs(judged: Judged, one_label: bool) -> Iterable[tuple[str, str]]:
    """Gold and predicted, but for tokens in an unknown stretch or in a gold span that touches one."""
    document, tokens, gold, predicted = judged
    pairs = list(zip(_tags(tokens, gold.spans, one_label), _tags(tokens, predicted.spans, one_label), strict=True))
    unsure = set(document.spans).difference(document.scorable(document.spans))
    doubtful = [*document.unknown, *(span[:2] for span in unsure)]
    skipped = {place for stretch in doubtful for place in range(*tokens.touching(*stretch))}
    return (pair for place, pair in enumerate(pairs) if place not in skipped)


def tag_scores(documents: Iterable[Judged], one_label: bool = False) -> Scores:
    """With `one_label`, all entities count as one type. Nested ones are flattened on both sides."""
    pairs = Counter(pair for judged in documents for pair in _tag_pairs(judged, one_label))
    names = sorted({name for pair in pairs for name in pair})
    counts = np.zeros((len(names), 4), np.int64)
    for (gold, predicted), count in pairs.items():
        right = count * (gold == predicted)
        counts[names.index(predicted), :2] += right, count
        counts[names.index(gold), 2:] += right, count
    by_tag, total = label_figures(counts, names)["by_label"], pairs.total()
    weighted = {name: sum(row[name] * row["support"] for row in by_tag.values()) / max(total, 1) for name in FIGURES}
    return {"by_tag": by_tag, "weighted": weighted | {"support": total}}
