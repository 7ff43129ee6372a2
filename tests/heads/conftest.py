import random
import re

import pytest

from ner_mtl.data.formats.jsonl import write_jsonl
from ner_mtl.document import Document, Relation, Span

# Entities are [LABEL words]. A relation counts them in the order in which they open.
_SENTENCES = {
    "[PER {}] работает в [ORG банке города [LOC {}]].": [(0, 1, "WORKS_AT"), (1, 2, "LOCATED_IN")],
    "[PER {}] живёт в городе [LOC {}].": [(0, 1, "LIVES_IN")],
    "[PER {}] не видел города [LOC {}].": [],
    "В городе [LOC {}] живёт [PER {}], а не [PER {}].": [(1, 0, "LIVES_IN")],
}


def _document(name, rng):
    text, spans, relations = "", [], []
    for template, links in rng.sample(list(_SENTENCES.items()), 3):
        names = ("".join(rng.choices("бвгдклмнаоуеи", k=6)).title() for _ in range(3))
        own, opened = [], []
        for label, closing, plain in re.findall(r"\[(\w+) |(\])|([^\[\]]+)", template.format(*names) + " "):
            if label:
                opened.append(len(own))
                own.append(Span(len(text), 0, label))
            elif closing:
                place = opened.pop()
                own[place] = own[place]._replace(end=len(text))
            text += plain
        spans += own
        relations += [Relation(own[head], own[tail], label) for head, tail, label in links]
    return Document(name, text, sorted(spans), relations)


@pytest.fixture(scope="session")
def documents():
    rng = random.Random(0)
    return [_document(str(number), rng) for number in range(60)]


@pytest.fixture(scope="session")
def corpus(documents, tmp_path_factory):
    path = tmp_path_factory.mktemp("heads") / "people.jsonl"
    with path.open("w", encoding="utf-8") as file:
        write_jsonl(documents, file)
    return path


@pytest.fixture(scope="session")
def flags(quick_options, tmp_path_factory):
    (heads := tmp_path_factory.mktemp("configs") / "heads.yaml").write_text("heads: {hidden_size: 32}")
    own = [f"--config={heads}", "--data.min_epoch_batches=50", "--trainer.max_epochs=2", "--trainer.logger=false"]
    return [*quick_options, *own]


@pytest.fixture(scope="session")
def train(flags):
    from ner_mtl.training.api import fit
    from ner_mtl.training.config import training_flags

    def run(tasks, output, *more, callbacks=(), export=True):
        options = training_flags([*flags, *more])
        return fit(tasks, output=output, options=options, callbacks=callbacks, export=export).metrics

    return run


@pytest.fixture(scope="session")
def nested_run(train, corpus):
    train(f"people:nested+relations={corpus}", corpus.parent / "run")
    return corpus.parent / "run"
