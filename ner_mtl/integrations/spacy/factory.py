"""The `spacy_factories` entry point. Every spaCy pipeline imports it, so it imports no more than spaCy has."""

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span

from ner_mtl.integrations.spacy import results

Span.set_extension("ner_mtl_score", getter=results.score, force=True)
Span.set_extension("ner_mtl_normal", getter=results.normal, force=True)
Doc.set_extension("ner_mtl_entities", getter=results.entities, force=True)
Doc.set_extension("ner_mtl_relations", getter=results.relations, force=True)


@Language.factory(
    "ner_mtl",
    default_config={"model": None, "task": None, "threads": 1, "precision": None},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language, name: str, model: str | None, task: str | None, threads: int, precision: str | None
) -> Pipe:
    from ner_mtl.integrations.spacy.component import Component
    from ner_mtl.integrations.spacy.model import CarriedModel

    return Component(name, CarriedModel(model, task, threads, precision))
