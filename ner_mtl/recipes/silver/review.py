"""The review stage: one page of sample sentences, for a person to read before training."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from ner_mtl._internal.files import write_whole
from ner_mtl.document import Offsets
from ner_mtl.recipes.silver.annotation import SOURCES, Annotated, Mention, united
from ner_mtl.recipes.silver.estimate import Estimate

_OPENING = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Silver labels</title>
<style>
html { color-scheme: light dark; font: 16px/1.8 system-ui, sans-serif; overflow-wrap: anywhere; }
body { max-width: 60em; margin: auto; padding: 1em; }
table { border-collapse: collapse; display: block; overflow-x: auto; overflow-wrap: normal; }
td, th { padding: 0 .7em; text-align: right; border-bottom: 1px solid #8885; }
tr > :first-child { text-align: left; }
li { margin: .5em 0; }
small { opacity: .65; font-weight: 400; }
mark { color: inherit; padding: 0 .2em; border-radius: .2em; background: hsl(var(--hue) 75% 55% / .25); }
mark small { font-size: .65em; font-weight: 700; white-space: nowrap; }
.shown { outline: 2px solid hsl(var(--hue) 75% 45%); }
u { text-decoration: underline wavy #c80; text-underline-offset: .3em; }
</style>
<h1>Silver labels</h1>
<p>Labelled by a vocabulary and by models. Each part samples one source, whose spans are outlined; point at any other
to see its source. <u>Unknown stretches</u> are not taught as O.</p>
"""
_UNKNOWN = "unknown"
_MEANINGS = SOURCES | {_UNKNOWN: "left for the final model to decide"}
_Sentence = tuple[Annotated, Offsets, list[Mention], list[Offsets]]


def _marked(sentence: _Sentence, shown: str, labels: Sequence[str]) -> str:
    document, (start, end), mentions, unknown = sentence
    # At one place, a mention closes before a stretch does, and opens after one.
    tags = [
        (edge, order, tag) for one in united(unknown) for edge, order, tag in ((one[0], 2, "<u>"), (one[1], 1, "</u>"))
    ]
    for left, right, label, source, _ in mentions:
        look = f'style="--hue:{140 + 137 * labels.index(label)}"' + ' class="shown"' * (source == shown)
        tags += [(left, 3, f'<mark {look} title="{source}">'), (right, 0, f" <small>{escape(label)}</small></mark>")]
    html = ""
    for place, _, tag in sorted(tags):
        html += escape(document.text[start:place]) + tag
        start = place
    return f'<li lang="ru">{html}{escape(document.text[start:end])} <small>{escape(document.id)}</small></li>\n'


def _table(counts: Counter[tuple[str, str]], sources: Iterable[str], labels: Sequence[str]) -> Iterator[str]:
    yield f"<table><tr><th>Spans</th>{''.join(f'<th>{escape(label)}</th>' for label in labels)}</tr>\n"
    for source in sources:
        cells = "".join(f"<td>{counts[source, label] or ''}</td>" for label in labels)
        yield f'<tr><td><a href="#{source}">{source}</a></td>{cells}</tr>\n'
    yield "</table>\n"


def write_review(documents: Iterable[Annotated], estimate: Estimate, path: Path, size: int, seed: int) -> None:
    rng = random.Random(seed)
    counts: Counter[tuple[str, str]] = Counter()
    seen: Counter[str] = Counter()
    samples: dict[str, list[_Sentence]] = defaultdict(list)
    for document in documents:
        counts.update((mention.source, mention.label) for mention in document.mentions)
        for bounds, mentions, unknown in document.by_sentence():
            sources = [mention.source for mention in mentions] + [_UNKNOWN] * bool(mentions and unknown)
            for source in dict.fromkeys(sources):
                seen[source] += 1
                # Reservoir sampling: every sentence ends with the same chance.
                place = seen[source] - 1 if seen[source] <= size else int(rng.random() * seen[source])
                if place < size:
                    samples[source][place : place + 1] = [(document, bounds, mentions, unknown)]
    labels = sorted({label for _, label in counts})
    parts = [_OPENING, f"<p>{escape(str(estimate))}</p>\n"]
    parts += _table(counts, [source for source in SOURCES if seen[source]], labels)
    for source, meaning in _MEANINGS.items():
        if seen[source]:
            about = f"{meaning}; {len(samples[source])} of {seen[source]:,} sentences"
            parts += [f'<h2 id="{source}">{source} <small>{about}</small></h2>\n<ol>\n']
            parts += [*(_marked(sentence, source, labels) for sentence in samples[source]), "</ol>\n"]
    write_whole(path, "".join(parts))
