"""What the vocabulary lacks: phrases to guess, and stretches that are unknown rather than O."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ner_mtl.document import Offsets
from ner_mtl.recipes.silver.annotation import Mention
from ner_mtl.recipes.silver.grades import Grades
from ner_mtl.text.tokens import Tokens

# Patterns over a letter for each token: those of `grades`, Mmm for a match that may grow, ### for other mentions.
_phrases = re.compile(rb"(?:(?:[w?]-)*+[nNaAMm](?:-[w?nNaAMm])*+)++").finditer
_after_nouns = re.compile(rb"[nNMm](?=[nNaAM])").finditer
_LOOSE_ADJECTIVES = re.compile(rb"(?<!-)[aA]+$")
_is_sure = re.compile(rb"(?=.*[nNM])(?=.*[NAM])").match
# And then G in a match or guess that is settled.
_doubtful_runs = re.compile(rb"G*+(?:w-)?[?nNaA](?:[?nNaAG]|-[w?nNaA])*+|(?P<settled>G++)").finditer
_LONGEST_GUESS = 8
# A general mention less probable than this is unknown.
_SURE = 0.6


@dataclass
class Doubter:
    grades: Grades
    fixed_labels: Collection[str]  # the general model's, whose mentions never grow
    guesses: bool

    def _grown(self, tokens: Tokens, first: int, end: int, match: Mention | None) -> Mention:
        start, stop = tokens.starts[first], tokens.ends[end - 1]
        # The first noun gives the label, and a match its own.
        head = next((place for place in range(first, end) if tokens.words[place] in self.grades.labels), None)
        if match and (head is None or match.start <= tokens.starts[head] < match.end):
            return Mention(start, stop, match.label, "extended")
        return Mention(start, stop, self.grades.labels[tokens.words[head or 0]], "extended" if match else "guess")

    def _sure_phrases(self, letters: bytes, tokens: Tokens) -> Iterator[Offsets]:
        words, not_genitive = tokens.words, self.grades.not_genitive
        for start, stop in pairwise([0, *tokens.sentence_ends]):
            for run in _phrases(letters, start, stop):
                first, last = run.span()
                # After a noun, only a genitive carries the phrase on.
                cuts = [
                    cut for joint in _after_nouns(letters, first, last) if words[cut := joint.end()] in not_genitive
                ]
                for end in (*cuts, last):
                    phrase = letters[first:end]
                    if phrase[-1] in b"aA":
                        phrase = _LOOSE_ADJECTIVES.sub(b"", phrase)
                    # A match alone has nothing to gain.
                    if len(phrase) <= _LONGEST_GUESS and phrase.rstrip(b"m") != b"M" and _is_sure(phrase):
                        yield first, first + len(phrase)
                    first = end

    def mark(
        self, tokens: Tokens, mentions: Sequence[Mention], doubts: Sequence[Offsets]
    ) -> tuple[list[Mention], list[Offsets]]:
        """The mentions with guesses added, and the unknown stretches. A mention inside one may yet grow."""

        def under(start: int, end: int) -> Offsets:
            return bisect_left(tokens.starts, start), bisect_left(tokens.starts, end)

        letters = bytearray("".join(map(self.grades.letters.__getitem__, tokens.words)), "ascii")
        fixed, growing, in_doubt = [], {}, [under(*doubt) for doubt in doubts]
        for mention in mentions:
            first, end = under(mention.start, mention.end)
            is_match = mention.source in ("vocabulary", "frequency") and mention.label not in self.fixed_labels
            if is_match and end == first + 1 and tokens.words[first] in self.grades.everyday:
                in_doubt.append((first, end))
            elif is_match:
                growing[first] = end, mention
                letters[first:end] = b"M".ljust(end - first, b"m")
            elif mention.source == "general" and mention.score < _SURE:
                in_doubt.append((first, end))
            else:
                fixed.append(mention)
                letters[first:end] = b"#" * (end - first)
        for first, end in in_doubt:
            letters[first:end] = re.sub(rb"[-w.]", b"?", letters[first:end])

        crowded = []
        for first, end in self._sure_phrases(bytes(letters), tokens) if self.guesses and self.grades.labels else ():
            if letters.count(b"M", first, end) > 1:  # "рак почки" may be one entity, but each match keeps its span
                crowded.append((first, end))
                continue
            match = growing.pop(place)[1] if (place := letters.find(b"M", first, end)) >= 0 else None
            if not match and end == first + 1 and tokens.words[first] in self.grades.frequent:
                letters[first:end] = b"w"  # were so frequent a word a term by itself, the vocabulary would have it
            elif match or letters[end : end + 1] != b"#":  # "глава" before "МИД" is only part of a phrase
                growing[first] = end, self._grown(tokens, first, end, match)
        for first, (end, _) in growing.items():
            letters[first:end] = b"G" * (end - first)
        for first, end in crowded:
            letters[first:end] = b"?" * (end - first)
        unknown = [
            (tokens.starts[run.start()], tokens.ends[run.end() - 1])
            for start, stop in pairwise([0, *tokens.sentence_ends])
            for run in _doubtful_runs(letters, start, stop)
            if not run.lastgroup
        ]
        return sorted([*fixed, *(mention for _, mention in growing.values())]), unknown
