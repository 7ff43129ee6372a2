"""Score normal forms beside Natasha's on the names in FactRuEval's .coref files, and print Markdown tables.

Both get the same gold spans. A mention is scored when its entity has a name made of the same words, which leaves out
"РФ" for "Россия". Forms are compared word by word, without regard to letter case, ё and punctuation.
"""

import argparse
import inspect
import os
import re
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ner_mtl.data.io.reading import read_text
from ner_mtl.morphology.dictionary import shared_letters
from ner_mtl.normal import normal_forms
from ner_mtl.recipes.tables import as_markdown

LABELS = {"Person": "PER", "Location": "LOC", "LocOrg": "LOC", "Org": "ORG"}
PERSON_FIELDS = {"name": "firstname", "surname": "lastname", "patronymic": "patronymic", "nickname": "nickname"}
HEADINGS = ["PER", "LOC", "ORG", "All", "Must change", "Must stay", "One form"]


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    entity: str
    # The right answers, each a tuple of words. None of them means that the mention is only context.
    answers: frozenset


def words(text):
    return tuple(re.findall(r"\w+", text.lower().replace("ё", "е").replace("\u0301", "")))


def same_words(mention, name):
    """Whether the two differ only in endings, of up to three letters."""
    return len(mention) == len(name) and all(
        shared_letters(a, b) >= max(len(a) - 3, len(b) - 3, 1) and (a == b or min(len(a), len(b)) > 2)
        for a, b in zip(mention, name, strict=True)
    )


def rows(path):
    return [cells for line in read_text(path).splitlines() if (cells := line.partition("#")[0].split())]


def read_entities(path):
    """For each mention's id, its entity's id and fields."""
    entities = {}
    for record in re.split(r"\n\s*\n", read_text(path).strip()):
        head, *lines = record.splitlines() or [""]
        fields = defaultdict(list)
        for line in lines:
            field, _, value = line.strip().partition(" ")
            fields[field.rstrip("0123456789")].append(words(value))
        entities |= dict.fromkeys(head.split()[1:], (head.partition(" ")[0], fields))
    return entities


def person(text, parts, fields):
    parts = sorted({part[:2]: part for part in reversed(parts) if part[2] in PERSON_FIELDS}.values())
    if not parts:
        return None
    start, end, answer = parts[0][0], parts[-1][1], ()
    for first, last, kind in parts:
        written = words(text[first:last])
        is_initials = all(len(word) == 1 for word in written)
        names = (name for name in fields[PERSON_FIELDS[kind]] if same_words(written, name))
        answer += written if is_initials else next(names, ())
    return start, end, {answer} if same_words(words(text[start:end]), answer) else set()


def place_or_organisation(text, parts, fields):
    """The mention with its descriptors, if the entity has such a name, and otherwise its name alone."""
    names = [part[:2] for part in parts if part[2] in ("loc_name", "org_name")]
    if not names:
        return None
    for start, end in (parts[0][0], max(part[1] for part in parts)), *names:
        if answers := {name for name in fields["name"] if same_words(words(text[start:end]), name)}:
            return start, end, answers
    return *names[0], set()


def read_document(path):
    text, entities = read_text(path.with_suffix(".txt")), read_entities(path)
    parts = {row[0]: (int(row[2]), int(row[2]) + int(row[3]), row[1]) for row in rows(path.with_suffix(".spans"))}
    mentions = {}
    for number, kind, *ids in rows(path.with_suffix(".objects")):
        if kind in LABELS and number in entities:
            entity, fields = entities[number]
            read = person if kind == "Person" else place_or_organisation
            if found := read(text, sorted(parts[part] for part in ids), fields):
                start, end, answers = found
                if answers or (start, end) not in mentions:
                    mentions[start, end] = Mention(start, end, LABELS[kind], entity, frozenset(answers))
    return text, [mentions[offsets] for offsets in sorted(mentions)]


def load_natasha():
    import natasha
    import pymorphy2_dicts_ru

    # pymorphy2 needs a function that Python 3.11 dropped, and pkg_resources unless it is told where its dictionary is.
    inspect.getargspec = lambda function: inspect.getfullargspec(function)[:4]
    os.environ["PYMORPHY2_DICT_PATH"] = pymorphy2_dicts_ru.get_path()
    vocabulary = natasha.MorphVocab()
    del os.environ["PYMORPHY2_DICT_PATH"]
    embedding, segmenter = natasha.NewsEmbedding(), natasha.Segmenter()
    tagger, parser = natasha.NewsMorphTagger(embedding), natasha.NewsSyntaxParser(embedding)

    def normalize(text, mentions):
        doc = natasha.Doc(text)
        doc.segment(segmenter)
        doc.tag_morph(tagger)
        doc.parse_syntax(parser)
        for start, end, label, *_ in mentions:
            tokens = [token for token in doc.tokens if start <= token.start and token.stop <= end]
            span = natasha.doc.DocSpan(start, end, label, text[start:end], tokens)
            span.normalize(vocabulary)
            yield span.normal or span.text

    return normalize


def load_ours():
    normal_forms("Москвы", [(0, 6, "LOC")])
    return normal_forms


def timed(job, *arguments):
    started = time.process_time()
    return job(*arguments), time.process_time() - started


def answers(system, documents, recase=str):
    """(document's number, text, mention, form) for each scored mention."""
    return [
        (number, text, mention, form)
        for number, (text, mentions) in enumerate(documents)
        for mention, form in zip(mentions, system(recase(text), mentions), strict=True)
        if mention.answers
    ]


def groups(results):
    """The results under each heading, as True for right."""
    found, forms = defaultdict(list), defaultdict(list)
    for number, text, mention, form in results:
        is_oblique = words(text[mention.start : mention.end]) not in mention.answers
        for group in mention.label, "All", "Must change" if is_oblique else "Must stay":
            found[group].append(words(form) in mention.answers)
        forms[number, mention.entity, mention.answers].append(words(form))
    found["One form"] = [len(set(same)) == 1 for same in forms.values() if len(same) > 1]
    return [found[group] for group in HEADINGS]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a copy of github.com/dialogue-evaluation/factRuEval-2016")
    parser.add_argument("--split", choices=["devset", "testset"], default="devset")
    parser.add_argument("--errors", action="store_true", help="list our mistakes, and score nothing else")
    arguments = parser.parse_args()
    documents = [read_document(path) for path in sorted((arguments.repository / arguments.split).glob("*.coref"))]
    if not documents:
        parser.error(f"no .coref files in {arguments.repository / arguments.split}")
    if arguments.errors:
        for _, text, (start, end, label, _, right), form in answers(normal_forms, documents):
            if words(form) not in right:
                passage = f"{text[max(start - 30, 0) : start]}[{text[start:end]}]{text[end : end + 15]}"
                print(label, " ".join(passage.split()), "→", form, "≠", " / ".join(map(" ".join, sorted(right))))
        return

    count = sum(len(mentions) for _, mentions in documents)
    results = {"The span as written": answers(lambda text, spans: [text[s[0] : s[1]] for s in spans], documents)}
    speeds = []
    for name, load in ("ner_mtl", load_ours), ("Natasha", load_natasha):
        system, loading = timed(load)
        results[name], seconds = timed(answers, system, documents)
        speeds.append([name, f"{loading:.2f}", f"{count / seconds:,.0f}"])
        results[f"{name}, lower-cased text"] = answers(system, documents, str.lower)
        results[f"{name}, upper-cased text"] = answers(system, documents, str.upper)
    results["ner_mtl, one span a call"] = answers(lambda t, spans: [normal_forms(t, [s])[0] for s in spans], documents)

    table = [[f"Scored, of {count:,} mentions", *(f"{len(group):,}" for group in groups(results["ner_mtl"]))]]
    table += [[name, *(f"{100 * sum(g) / len(g):.1f}" for g in groups(found))] for name, found in results.items()]
    print(as_markdown(["", *HEADINGS], table))
    print(as_markdown(["", "Loading, CPU s", "Mentions a CPU second"], speeds))


if __name__ == "__main__":
    main()
