"""Entries and summaries from Wikipedia: the crawl, the filters, Wikidata and the names, in order."""

from pathlib import Path

from ner_mtl._internal.progress import progress
from ner_mtl.gazetteer.entries import Entry
from ner_mtl.gazetteer.glossary import clean_label, read_vocabulary
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.rows import write_rows
from ner_mtl.recipes.silver.vocabulary.api import ApiSource
from ner_mtl.recipes.silver.vocabulary.client import Client
from ner_mtl.recipes.silver.vocabulary.crawl import Crawl
from ner_mtl.recipes.silver.vocabulary.dumps import DumpSource, dump_files
from ner_mtl.recipes.silver.vocabulary.naming import Namer, join_namesakes
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.recipes.silver.vocabulary.selection import select
from ner_mtl.recipes.silver.vocabulary.store import Store
from ner_mtl.recipes.silver.vocabulary.titles import category_name
from ner_mtl.recipes.silver.vocabulary.wikidata import Wikidata


class Wikipedia:
    """Making one checks the user's input, so that nothing wrong with it shows only after a long crawl."""

    def __init__(self, options: VocabularyOptions) -> None:
        self.options = options
        self.seeds = set(map(category_name, options.categories))
        self.skipped = set(map(category_name, options.skip_categories))
        self.excluded = [entry.name for entry in read_vocabulary(*options.exclude, encoding=options.encoding)]
        self.dumps = dump_files(options.dumps)
        self.class_labels = {item.upper(): clean_label(label) or "" for item, label in options.wikidata_classes.items()}
        self.asks_wikidata = bool(self.class_labels or options.wikidata_aliases)
        if self.asks_wikidata or not self.dumps:
            self.client = Client(options.contact, options.requests_per_minute)

    def _crawl(self, store: Store) -> Crawl:
        if self.dumps:
            dumps = DumpSource(store.database, self.dumps, self.options.allow_cut_dumps)
            crawl, is_whole = Crawl(dumps, store), dumps.is_whole
        else:
            crawl, is_whole = Crawl(ApiSource(self.client, self.options.api), store), True
        crawl.check_seeds(self.seeds, need_all=is_whole)
        return crawl

    def gather(self, store: Store, summaries: Path) -> list[Entry]:
        """Write the summaries, and return the entries."""
        options, lexicon = self.options, Lexicon()
        crawl = self._crawl(store)
        walked = crawl.walk(self.seeds, options.depth, self.skipped)
        own = {
            title
            for title, page in crawl.pages(walked).items()
            if not page.is_disambiguation and self.skipped.isdisjoint(page.categories)
        }
        links = crawl.links(own, options.skip_sections)
        pages = crawl.pages(walked | {title for title, count in links.counts.items() if count >= options.min_links})
        titles = select(pages, own, links.counts, options, lexicon)
        items, labels = {}, {}
        if self.asks_wikidata:
            wikidata = Wikidata(self.client, options.wikidata_api, store)
            items = wikidata.items(crawl.site(), titles, options.wikidata_aliases)
            labels = wikidata.labels(items, self.class_labels) if self.class_labels else {}
        namer, entries = Namer(links, self.excluded, lexicon), []
        for title in progress(titles, "names"):
            others = [*sorted(pages[title].redirects), *(items[title].aliases if title in items else ())]
            entries.append(namer.entry(title, others, labels.get(title), "title" if title in own else "link"))
        articles = crawl.articles(own)
        write_rows(summaries, ({"title": title, "text": one.summary} for title, one in articles if one.summary))
        return join_namesakes(filter(None, entries))
