"""Finding a vocabulary's entries in text, in any inflection."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import compress, count
from typing import NamedTuple

from ner_mtl._internal.progress import progress
from ner_mtl.document import Span, flatten
from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.variants import entry_forms
from ner_mtl.morphology.dictionary import is_known
from ner_mtl.morphology.lexicon import NOMINAL, Lexicon, Word, is_abbreviation
from ner_mtl.text.spelling import fold
from ner_mtl.text.tokens import Tokens
from ner_mtl.vectors.navec import frequent_words

# The lemmas of this many of the most frequent words of news are common.
_COMMON_WORDS = 1500
_CACHED = 500_000
# A long word begins as its lemmas do, so most need no analysis.
_LONG_WORD, _BEGINNING = 9, 4


@cache
def _common_lemmas() -> frozenset[str]:
    lexicon = Lexicon()
    return frozenset(lexicon[word].lemma for word in frequent_words(_COMMON_WORDS))


class Match(NamedTuple):
    first: int
    end: int  # one past the last token
    entries: tuple[int, ...]  # all that fit, the closest first
    label: str | None
    # It may well be an everyday word that only looks like the entry.
    is_doubtful: bool


# A match's last three fields.
_Verdict = tuple[tuple[int, ...], str | None, bool]


class _Form(NamedTuple):
    """An entry's name or alias."""

    entry: int
    is_alias: bool
    words: tuple[str, ...]  # folded
    needs_capital: bool


class _Node:
    """A trie's node. An edge is one word of an entry, and is listed under each of that word's lemmas."""

    __slots__ = ("edges", "forms", "lemmas")

    def __init__(self, lemmas: tuple[str, ...]) -> None:
        self.lemmas = lemmas
        self.edges: dict[str, tuple[_Node, ...]] = {}
        self.forms: tuple[_Form, ...] = ()

    def child(self, lemmas: tuple[str, ...]) -> "_Node":
        for node in self.edges.get(lemmas[0], ()):
            if node.lemmas == lemmas:
                return node
        node = _Node(lemmas)
        for lemma in lemmas:
            self.edges[lemma] = (*self.edges.get(lemma, ()), node)
        return node


def _merged(nodes: Sequence[_Node]) -> _Node:
    if len(nodes) == 1:
        return nodes[0]
    merged = _Node(())
    for node in nodes:
        merged.forms += node.forms
        for lemma, children in node.edges.items():
            merged.edges[lemma] = merged.edges.get(lemma, ()) + children
    return merged


def _longest(matches: Sequence[Match]) -> list[Match]:
    by_place = {Span(match.first - matches[0].first, match.end - matches[0].first, ""): match for match in matches}
    return [by_place[place] for place in flatten(by_place)]


class Matcher:
    """A word of text fits a word of an entry if they share a lemma. Of matches that overlap, the longest is kept.

    The lemmas of a word that the dictionary lacks are only guesses, so for such an entry a shared stem will do.
    """

    def __init__(self, entries: Sequence[Entry], lexicon: Lexicon | None = None, takes_plain: bool = False) -> None:
        """`takes_plain` also looks for entries of only function words, numbers and single letters."""
        self._takes_plain = takes_plain
        self.entries = entries
        self.lexicon = Lexicon() if lexicon is None else lexicon
        # Entries with no form that is safe to look for.
        self.refused = set(range(len(entries)))
        self._root = _Node(())
        self._merged: dict[tuple[_Node, ...], _Node] = {}
        self._opener = lru_cache(_CACHED)(self._open)
        self._verdict = lru_cache(_CACHED)(self._judge)
        for number, is_alias, words in progress(entry_forms(entries, self.lexicon), "preparing entries"):
            if any(map(str.isalnum, words)) if takes_plain else self._is_telling(words):
                self._add(_Form(number, is_alias, words, self._needs_capital(words)))
        self._beginnings = {lemma[:_BEGINNING] for lemma in self._root.edges}

    def _open(self, token: str) -> _Node | None:
        if len(token) >= _LONG_WORD and token.isalpha() and fold(token).lower()[:_BEGINNING] not in self._beginnings:
            return None
        return self._step(self._root, self.lexicon[token])

    def _is_telling(self, words: Sequence[str]) -> bool:
        """Function words, numbers and single letters alone would match everywhere."""
        return any(len(word) > 1 and (self.lexicon[word].kind != "function" or is_abbreviation(word)) for word in words)

    def _needs_capital(self, words: Sequence[str]) -> bool:
        """Орёл is not орёл, Мир мир, nor Новое время новое время. Опричнина has its capital only as a title."""
        if not words[0].istitle():
            return False
        if len(words) == 1 and self.lexicon[words[0]].is_name:
            return True
        common = _common_lemmas()
        return all(word.isalpha() and self.lexicon[word].lemma in common for word in words if word[:1].isalnum())

    def _add(self, form: _Form) -> None:
        node = self._root
        for token in form.words:
            word = self.lexicon[token]
            if is_abbreviation(token):
                node = node.child((word.spelling,))
            else:
                # A lone entry is a name for something: "стали" is steel, and must not match "стал".
                is_nominal = word.kind in NOMINAL or (len(form.words) == 1 and word.kind == "other")
                lemmas = (is_nominal and word.nominal_lemmas) or word.lemmas
                node = node.child((*lemmas, word.stem) if word.stem and not is_known(word.spelling) else lemmas)
        node.forms += (form,)
        self.refused.discard(form.entry)

    def _step(self, node: _Node, word: Word) -> _Node | None:
        """Where several edges fit, their nodes are merged into one, so that the search follows a single path."""
        found = node.edges.get(word.stem, ())
        for lemma in word.lemmas:
            found += node.edges.get(lemma, ())
        if len(found) < 2:
            return found[0] if found else None
        if found not in self._merged:
            self._merged[found] = _merged(list(dict.fromkeys(found)))
        return self._merged[found]

    def _doubt(self, form: _Form, tokens: Sequence[str], opens_sentence: bool) -> bool | None:
        """None if the guards refuse this form here, and otherwise whether the match is doubtful."""
        if len(tokens) > 1:  # never refused: "гражданская война" may well be the entry
            return form.needs_capital and not any(token[0].isupper() for token in tokens[opens_sentence:])
        own, found = form.words[0], fold(tokens[0])
        entry, word = self.lexicon[own], self.lexicon[found]
        if self._takes_plain and entry.kind == "function" and not is_abbreviation(own):
            return (own.isalpha() or own.isdecimal()) if word.spelling == entry.spelling else None
        if is_abbreviation(own):
            return False if is_abbreviation(found) else None
        if form.needs_capital:  # one that opens a sentence tells nothing
            return None if found.islower() and word.is_common else opens_sentence and not entry.is_name
        if word.kind == "function":
            return None
        if word.kind == "other" and entry.nominal_lemmas:
            # "стали" may be steel, though it is nearly always a verb; "стал" may not.
            return None if set(word.nominal_lemmas).isdisjoint(entry.nominal_lemmas) else True
        return False

    def _judge(self, node: _Node, opens_sentence: bool, *tokens: str) -> _Verdict | None:
        """A name beats an alias, and the same spelling another form. An alias shared across labels gives none."""
        spelling = [self.lexicon[token].spelling for token in tokens]
        ranked = sorted(
            ((doubt, form.is_alias, list(map(str.lower, form.words)) != spelling), form.entry)
            for form in node.forms
            if (doubt := self._doubt(form, tokens, opens_sentence)) is not None
        )
        if not ranked:
            return None
        is_doubtful, is_alias, _ = best = ranked[0][0]
        labels = [label for rank, entry in ranked if rank == best and (label := self.entries[entry].label)]
        label = None if not labels or (is_alias and len(set(labels)) > 1) else max(labels, key=labels.count)
        return tuple(dict.fromkeys(entry for _, entry in ranked)), label, is_doubtful

    def _candidates(self, tokens: Tokens) -> Iterator[Match]:
        words, lexicon, bounds = tokens.words, self.lexicon, {0, *tokens.sentence_ends}
        openers = list(map(self._opener, words))
        for first in compress(count(), openers):
            node, end = openers[first], first + 1
            while node:
                if len(node.forms) == 1 and end > first + 1 and not node.forms[0].needs_capital:
                    entry = node.forms[0].entry  # the usual case, with nothing to judge
                    yield Match(first, end, (entry,), self.entries[entry].label, False)
                elif node.forms and (verdict := self._verdict(node, first in bounds, *words[first:end])):
                    yield Match(first, end, *verdict)
                if end in bounds or not node.edges:
                    break
                node, end = self._step(node, lexicon[words[end]]), end + 1

    def find(self, tokens: Tokens) -> list[Match]:
        """In text order. None overlap, or cross a sentence's end."""
        tangles: list[list[Match]] = []
        reach = 0
        for match in self._candidates(tokens):
            if match.first >= reach:
                tangles.append([])
            tangles[-1].append(match)
            reach = max(reach, match.end)
        return [match for tangle in tangles for match in (tangle if len(tangle) == 1 else _longest(tangle))]
