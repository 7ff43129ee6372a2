"""Sentences for the entries that the text hardly has: copies of others, with the entry in place of a match."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.variants import names_of
from ner_mtl.morphology.dictionary import is_known, parses
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.annotation import Annotated, Mention

# With fewer sentences to copy, a model would learn them and not the entries.
_FEWEST_FRAMES = 20
_LONGEST_FRAME = 300  # characters
# At most so many copies are made, or one for each sentence that can be copied.
_MOST_COPIES = 10_000
# A few entries get more copies each, or else the model would hardly see them.
_USUAL_COPIES = 1_000


def _case_of(name: str) -> str | None:
    analyses = (found[0].tag for word in name.lower().split() if (found := parses(word)))
    return next((tag.case for tag in analyses if tag.POS == "NOUN"), None)


def _in_place_of(name: str, old: str) -> str:
    """The name in the old one's case, which changes its words up to the first noun, and with its first capital."""
    words, case = name.split(), _case_of(old)
    for number, word in enumerate(words if case not in (None, "nomn") else ()):
        plain = next((one for one in parses(word.lower()) if one.tag.case == "nomn"), None)
        if not (plain and word[1:].islower() and (form := plain.inflect({case}))):
            break
        words[number] = form.word.capitalize() if word[0].isupper() else form.word
        if plain.tag.POS == "NOUN":
            break
    name = " ".join(words)
    if old[0].isupper():
        return name[0].upper() + name[1:]
    # A capital may be all that tells a name from a dictionary word.
    return name.lower() if old.islower() and name.istitle() and not is_known(words[0].lower()) else name


def _swapped(frame: Annotated, old: Mention, name: str, label: str, id: str) -> Annotated:
    name = _in_place_of(name, frame.text[old.start : old.end])

    def moved(place: int) -> int:
        return place + (len(name) - (old.end - old.start)) * (place >= old.end)

    new = old._replace(label=label, source="swapped")
    mentions = [new if one is old else one for one in frame.mentions]
    return Annotated(
        id,
        frame.text[: old.start] + name + frame.text[old.end :],
        mentions=[one._replace(start=moved(one.start), end=moved(one.end)) for one in mentions],
        unknown=[(moved(start), moved(end)) for start, end in frame.unknown],
    )


class Frames:
    """Training sentences with a match whose ends are sure, by its label. If those are few, general spans serve."""

    def __init__(self) -> None:
        self._frames: dict[str, list[tuple[Annotated, Mention]]] = defaultdict(list)
        self._spare: list[tuple[Annotated, Mention]] = []

    def noting(self, documents: Iterable[Annotated]) -> Iterator[Annotated]:
        for document in documents:
            for (start, end), mentions, unknown in document.by_sentence() if document.split == "train" else ():
                sources = ("vocabulary", "both", *["general"] * (len(self._spare) < _USUAL_COPIES))
                matches = [n for n, one in enumerate(mentions) if one.source in sources]
                if matches and end - start <= _LONGEST_FRAME:
                    frame = Annotated(
                        document.id,
                        document.text[start:end],
                        mentions=[one._replace(start=one.start - start, end=one.end - start) for one in mentions],
                        unknown=[(left - start, min(right, end) - start) for left, right in unknown],
                    )
                    for match in map(frame.mentions.__getitem__, matches):
                        if not any(left < match.end and match.start < right for left, right in frame.unknown):
                            own = self._spare if match.source == "general" else self._frames[match.label.casefold()]
                            own.append((frame, match))
            yield document

    def copies(self, entries: Sequence[Entry], each: int | None, label: str, seed: int) -> Iterator[Annotated]:
        """`label` is for entries with none. Those that may be proper names are left to the general model."""
        rng, lexicon, every = random.Random(seed), Lexicon(), [one for own in self._frames.values() for one in own]
        every += self._spare if len(every) < _FEWEST_FRAMES else ()
        entries = [entry for entry in entries if entry.label or not lexicon[entry.name.split()[0]].is_name]
        each = min(max(_USUAL_COPIES // max(len(entries), 1), 3), 15) if each is None else each
        wanted = rng.sample(entries * each, min(len(entries) * each, max(_MOST_COPIES, len(every))))
        for number, entry in enumerate(wanted if len(every) >= _FEWEST_FRAMES else (), 1):
            own = self._frames.get((entry.label or label).casefold(), [])
            frame, old = rng.choice(own if len(own) >= _FEWEST_FRAMES else every)
            name = names_of(rng.choice((entry.name, *entry.aliases)), lexicon)[0]
            yield _swapped(frame, old, name, own[0][1].label if own else entry.label or label, f"swapped/{number}")
