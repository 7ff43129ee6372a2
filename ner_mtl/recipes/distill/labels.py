"""From the candidates of one or more teachers to a labelled document."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ner_mtl.document import Document, Language, Span, TaskKind
from ner_mtl.recipes.distill.teacher import Candidate
from ner_mtl.text.tokens import tokenize

# Below a half, as a name's probability is often split between two labels or two boundaries.
_LEAST_FOR_ENTITY = 0.35


def agreed_spans(opinions: Sequence[Iterable[Candidate]], least: float) -> list[Span]:
    """By mean probability, each span that reaches `least` and overlaps no likelier one."""
    means: dict[Span, float] = defaultdict(float)
    for opinion in opinions:
        for start, end, label, probability in opinion:
            means[Span(start, end, label)] += probability / len(opinions)
    kept: list[Span] = []
    for span in sorted(means, key=lambda span: -means[span]):
        if means[span] >= least and all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    return sorted(kept)


def labelled(
    name: str, text: str, opinions: Sequence[Iterable[Candidate]], kind: TaskKind, language: Language
) -> Document | None:
    """None if some word, in a task that labels every word, has no candidate."""
    if kind == "entities":
        return Document(name, text, agreed_spans(opinions, _LEAST_FOR_ENTITY))
    tokens, spans = tokenize(text, language), agreed_spans(opinions, 0)
    offsets = list(zip(tokens.starts, tokens.ends, strict=True))
    sentences = [offsets[first:end] for first, end in pairwise([0, *tokens.sentence_ends])]
    return Document(name, text, spans, sentences=sentences) if offsets == [span[:2] for span in spans] else None
