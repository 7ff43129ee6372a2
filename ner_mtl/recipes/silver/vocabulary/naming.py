"""Entries for the pages kept: a name as running text has it, and the aliases that can be trusted."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from ner_mtl.gazetteer.entries import Entry, joined, name_key, namesakes, other_names
from ner_mtl.gazetteer.variants import names_of
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.vocabulary.crawl import Links
from ner_mtl.recipes.silver.vocabulary.selection import Lemmas, has_phrase, lemma_sets, same_words
from ner_mtl.recipes.silver.vocabulary.titles import is_name

# A link's text is an alias if this many articles use it.
_LEAST_USES = 2
# The share of a text's links, or of a name's, that one meaning must have.
_CLEAR_MAJORITY = 2 / 3
# Each is compared with all before it.
_MOST_ALIASES = 500
_has_markup = re.compile(r"[{}<>|]").search
_has_capital_or_digit = re.compile(r"[A-ZА-ЯЁ\d]").search


def _lowered(name: str) -> str:
    """With a small first letter, unless it starts as США does."""
    return name if any(map(str.isupper, name.split()[0][1:])) else name[0].lower() + name[1:]


class Namer:
    def __init__(self, links: Links, excluded: Collection[str], lexicon: Lexicon) -> None:
        self.links, self.lexicon = links, lexicon
        self.excluded = set(map(name_key, excluded))
        self.uses: Counter[str] = Counter()
        for texts in links.texts.values():
            self.uses.update(texts)

    def _is_common_noun(self, name: Lemmas, texts: Counter[str]) -> bool:
        """Every title has a capital, so links decide. Some of them start a sentence, so a third is enough."""
        small, capital = 0, 0
        for text, count in texts.items():
            if same_words(name, lemma_sets(text, self.lexicon)):
                small, capital = small + count * text[0].islower(), capital + count * text[0].isupper()
        return small > 0 and 2 * small >= capital

    def _stands_alone(self, text: str, name: str) -> bool:
        """Not "немецкий" for Германия, "при Бородине" for a battle, or "право" for крепостное право."""
        words = [self.lexicon[word] for word in re.findall(r"\w[\w\u0301]*", text)]
        if not any(word.kind == "term" or (word.is_name and text[0].isupper()) for word in words):
            return False
        if words[0].kind == "function" and text[0].islower():
            return False
        if _has_capital_or_digit(text):
            return True
        is_part = has_phrase(lemma_sets(name, self.lexicon), lemma_sets(text, self.lexicon))
        return not _has_capital_or_digit(name) and not is_part

    def _link_texts(self, name: str, texts: Counter[str]) -> list[str]:
        usual = sorted((-count, text) for text, count in texts.items() if count >= _LEAST_USES)
        clear = (text for count, text in usual if -count >= _CLEAR_MAJORITY * self.uses[text])
        # [[Пугачёв, Емельян Иванович]] and [[Аврора (крейсер)]] show their titles.
        return [each for text in clear if self._stands_alone(text, name) for each in names_of(text, self.lexicon)]

    def _new_forms(self, name: str, aliases: Iterable[str]) -> tuple[str, ...]:
        """Without those that the matcher would find anyway, as inflections of an earlier one."""
        known, kept = [lemma_sets(name, self.lexicon)], []
        for alias in other_names(name, aliases)[:_MOST_ALIASES]:
            if is_name(alias) and not _has_markup(alias) and name_key(alias) not in self.excluded:
                words = lemma_sets(alias, self.lexicon)
                if words and not any(same_words(words, each) for each in known):
                    known.append(words)
                    kept.append(alias)
        return tuple(kept)

    def entry(self, title: str, other_titles: Iterable[str], label: str | None, source: str) -> Entry | None:
        name, *aliases = names_of(title, self.lexicon)
        if not self.excluded.isdisjoint(map(name_key, (title, name))):
            return None
        texts = self.links.texts.get(title, Counter())
        others = [each for other in other_titles for each in names_of(other, self.lexicon)]
        if self._is_common_noun(lemma_sets(name, self.lexicon), texts):
            name, others = _lowered(name), [_lowered(other) if other[1:].islower() else other for other in others]
        forms = self._new_forms(name, [*aliases, *others, *self._link_texts(name, texts)])
        return Entry(name, label, forms, source, self.links.counts[title])


def join_namesakes(entries: Iterable[Entry]) -> list[Entry]:
    """Аврора the cruiser and Аврора the town make one entry, which has a label only if one clearly prevails."""
    result = []
    for group in namesakes(entries):
        votes: Counter[str | None] = Counter()
        for entry in group:
            votes[entry.label] += entry.links + 1
        [(label, most)] = votes.most_common(1)
        result.append(replace(joined(group), label=label if most >= _CLEAR_MAJORITY * votes.total() else None))
    return result
