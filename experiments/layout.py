"""Score a model on the same documents plain, wrapped and marked up, and print a Markdown table of exact F1.

Each rewrite moves the gold spans with the text. Stretches with labels other than PER, ORG and LOC are not scored.
To score another version, write its predictions with `ner-mtl tag`, and name that command with `--command`.
"""

import argparse
import json
import random
import re
import shlex
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

from shipped_model import BSNLP_TOPICS, LABELS, measure, read_bsnlp, three_labels

from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Span
from ner_mtl.recipes.tables import as_markdown

# After a vowel or between two consonants, with a syllable on each side.
_SYLLABLE = re.compile(r"[а-я](?:(?<=\w[аеиоуыэюя])|(?<=[аеиоуыэюя][^\Wаеиоуыэюя]))(?=[^\Wаеиоуыэюяйьъ][аеиоуыэюя])")
_REFERENCES = {"«": "&laquo;", "»": "&raquo;", '"': "&quot;", "&": "&amp;", "—": "&mdash;", "<": "&lt;", ">": "&gt;"}


class Draft:
    """A document as a list of characters, each of which can be replaced or have text put before and after it."""

    def __init__(self, document):
        self.document, self.characters = document, list(document.text)
        self.before, self.after = [""] * len(document.text), [""] * len(document.text)

    def rewritten(self):
        text, starts, ends = "", [], []
        for before, character, after in zip(self.before, self.characters, self.after, strict=True):
            starts.append(len(text) + len(before))
            ends.append(starts[-1] + len(character))
            text += before + character + after
        spans = [Span(starts[start], ends[end - 1], label) for start, end, label, _ in self.document.spans]
        unknown = [(starts[start], ends[end - 1]) for start, end in self.document.unknown]
        return replace(self.document, text=text, spans=spans, unknown=unknown)


def wrap(draft, width, margin="", end="\n", hyphenate=False, justify=False, ragged=0):
    """`ragged` varies the width from line to line, as a proportional font does."""
    text, rng = draft.document.text, random.Random(0)
    for paragraph in re.finditer(r"[^\r\n]+", text):
        first, stop = paragraph.span()
        draft.before[first] = margin + draft.before[first]
        while (limit := first + round(width * (1 - ragged * rng.random()))) < stop:
            space = text.rfind(" ", first + 1, limit + 1)
            syllables = _SYLLABLE.finditer(text, max(space, first), limit + 1) if hyphenate else ()
            if cut := max((found.end() for found in syllables), default=0):
                draft.after[cut - 1] += f"-{end}{margin}"
                first = cut
                continue
            if space < 0 and (space := text.find(" ", limit, stop)) < 0:
                break
            gaps = [at for at in range(first, space) if text[at] == " "]
            for number in range(limit - space if justify and gaps else 0):
                draft.characters[gaps[number % len(gaps)]] += " "
            draft.characters[space], first = end + margin, space + 1


def mark_names(draft, *pairs):
    """The names get the pairs of marks in turn."""
    for number, (start, end, *_) in enumerate(draft.document.spans):
        draft.before[start], draft.after[end - 1] = pairs[number % len(pairs)]


def escape(draft):
    draft.characters = [_REFERENCES.get(character, character) for character in draft.characters]
    for found in re.finditer(r"(?<=\b\w) |(?<=\b\w\.) | (?=—)", draft.document.text):
        draft.characters[found.start()] = "&nbsp;"


def html_page(draft):
    escape(draft)
    mark_names(draft, ('<a href="/tags?id=1&amp;p=2" class="tag">', "</a>"), ("<strong><em>", "</em></strong>"))
    for paragraph in re.finditer(r"[^\r\n]+", draft.document.text):
        draft.before[paragraph.start()] = '<p class="text">' + draft.before[paragraph.start()]
        draft.after[paragraph.end() - 1] += "</p>"


def wrapped_markdown(draft):
    mark_names(draft, ("**", "**"), ("[", "](https://example.com/wiki/A_(b))"))
    draft.__init__(draft.rewritten())
    wrap(draft, 80)


REWRITES = {
    "Plain": lambda draft: None,
    **{f"Wrapped at {width}": partial(wrap, width=width) for width in (72, 30, 50, 120)},
    "Wrapped at 72, hyphenated": partial(wrap, width=72, hyphenate=True),
    "Wrapped at 40, hyphenated": partial(wrap, width=40, hyphenate=True),
    "Wrapped at 64, justified, indented, CRLF": partial(wrap, width=64, margin="    ", end="\r\n", justify=True),
    "Wrapped at 72, quoted": partial(wrap, width=70, margin="> "),
    "Wrapped at 77 to 90, as in a PDF": partial(wrap, width=90, ragged=0.15),
    "Names in bold HTML tags": lambda draft: mark_names(draft, ("<b>", "</b>")),
    "Names in Markdown marks": lambda draft: mark_names(draft, *((mark, mark) for mark in ("**", "_", "`", "*", "__"))),
    "Names as Markdown links": lambda draft: mark_names(draft, ("[", "](https://example.com/a_b)")),
    "Character references": escape,
    "HTML page": html_page,
    "Markdown wrapped at 80": wrapped_markdown,
}


def rewritten(document, rewrite):
    rewrite(draft := Draft(document))
    return draft.rewritten()


def predictions(command, documents):
    lines = "".join(json.dumps({"text": document.text}) + "\n" for document in documents)
    output = subprocess.check_output([*shlex.split(command), "--from", "jsonl"], input=lines.encode(), cwd="/")
    for line in output.splitlines():
        yield {Span(e["start"], e["end"], LABELS[e["label"]]): e["score"] for e in json.loads(line)["entities"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="python -m ner_mtl tag", help="what tags, given JSON Lines")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--bsnlp", type=Path, help="a folder with TOPIC/raw/ru and TOPIC/annotated/ru")
    arguments = parser.parse_args()
    sets = {"FactRuEval": load_tasks("factru")[0].split(arguments.split)}
    if arguments.split == "dev":
        sets["Persons-1000"] = load_tasks("persons1000")[0].dev
    if arguments.bsnlp:
        sets["BSNLP"] = read_bsnlp(arguments.bsnlp, BSNLP_TOPICS[arguments.split])
    columns = []
    for documents in sets.values():
        documents = list(map(three_labels, documents))
        versions = [[rewritten(document, rewrite) for document in documents] for rewrite in REWRITES.values()]
        found = predictions(arguments.command, [document for version in versions for document in version])
        columns.append([f"{measure(version, [next(found) for _ in version])[0]:.2f}" for version in versions])
    print(as_markdown(["Exact F1", *sets], list(zip(REWRITES, *columns, strict=True))))


if __name__ == "__main__":
    main()
