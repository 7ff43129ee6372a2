"""What a verb allows of the name beside it."""

from ner_mtl.morphology.dictionary import likeliest, parses
from ner_mtl.normal.classes import word_set

# Transitive, but a person is never their object: заявила Белова.
_SPEECH_VERBS = word_set(
    "сказать говорить заявить заявлять сообщить сообщать рассказать рассказывать пояснить объяснить уточнить добавить "
    "подчеркнуть написать писать ответить заключить"
)


def agrees(verb: frozenset[str], gender: str) -> bool:
    if verb & {"1per", "2per", "INFN", "GRND", "PRTF"}:
        return False
    return (gender == "plur") == ("plur" in verb) and (gender in verb or "past" not in verb)


def takes_no_person(verb: str) -> bool:
    """Reflexive verbs may take the genitive: боялась Белова."""
    is_intransitive = "intr" in likeliest(verb) and not verb.endswith(("ся", "сь"))
    return is_intransitive or parses(verb)[0].normal_form in _SPEECH_VERBS
