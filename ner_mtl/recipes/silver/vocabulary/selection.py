"""Which of the pages found become entries: the paper's three filters, after what is never an entity."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache

from ner_mtl.gazetteer.variants import without_qualifier
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.recipes.silver.vocabulary.source import Page
from ner_mtl.recipes.silver.vocabulary.titles import category_name, is_name
from ner_mtl.text.tokens import tokenize

log = logging.getLogger(__name__)

Lemmas = list[frozenset[str]]


def lemma_sets(text: str, lexicon: Lexicon) -> Lemmas:
    """One for each word, without punctuation."""
    return [frozenset(lexicon[word].lemmas) for word in tokenize(text).words if word[0].isalnum()]


def same_words(one: Lemmas, other: Lemmas) -> bool:
    return len(one) == len(other) and not any(map(frozenset.isdisjoint, one, other))


def has_phrase(words: Lemmas, phrase: Lemmas) -> bool:
    return any(same_words(words[start : start + len(phrase)], phrase) for start in range(len(words)))


def _seed_word_test(seed_words: Sequence[str], lexicon: Lexicon) -> Callable[[str], bool]:
    phrases = [lemma_sets(phrase, lexicon) for phrase in seed_words]
    lemmas = frozenset(lemma for phrase in phrases for word in phrase for lemma in word)

    @cache
    def has_seed_word(category: str) -> bool:
        words = lemma_sets(category, lexicon)
        return not all(map(lemmas.isdisjoint, words)) and any(has_phrase(words, phrase) for phrase in phrases)

    return has_seed_word


def select(
    pages: dict[str, Page], own: Collection[str], links: Counter[str], options: VocabularyOptions, lexicon: Lexicon
) -> list[str]:
    """The titles to keep, the most linked first. `own` are the articles of the categories walked."""
    sizes = Counter(category for page in pages.values() for category in set(page.categories))
    skipped = set(map(category_name, options.skip_categories))
    has_seed_word = _seed_word_test(options.seed_words, lexicon)

    def verdict(title: str, page: Page) -> str:
        if page.is_disambiguation or not is_name(without_qualifier(title)):
            return "dates, lists and disambiguation pages"
        if not skipped.isdisjoint(page.categories):
            return "by skip_categories"
        if title in own and not options.filter_titles:
            return ""
        if links[title] < options.min_links:
            return "by min_links"
        if max(map(sizes.__getitem__, page.categories), default=1) < options.min_category_size:
            return "by min_category_size"
        return "by seed_words" if options.seed_words and not any(map(has_seed_word, page.categories)) else ""

    verdicts = {title: verdict(title, page) for title, page in pages.items()}
    dropped = Counter(filter(None, verdicts.values()))
    dropped["by min_links"] += len(links.keys() - pages.keys())
    kept = [title for title, reason in verdicts.items() if not reason]
    reasons = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common() if count)
    log.info("kept %d pages; dropped %s", len(kept), reasons or "none")
    return sorted(kept, key=lambda title: (-links[title], title))
