"""CPU time and peak memory of the vocabulary stage on made-up dumps, as a Markdown table.

Each article is eight random paragraphs of the real dumps given, with its links pointed at other articles, and has one
or two redirects. The narrow domain holds a fiftieth of the articles, and the wide one a fifth.
"""

import argparse
import bz2
import random
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from usage import peak_megabytes

from ner_mtl import build_vocabulary
from ner_mtl.recipes.silver.vocabulary.build import PROGRESS_FILE
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.recipes.tables import as_markdown

NARROW, WIDE = ["Корень"], [f"Год {number}" for number in range(20)]
DOMAINS = {2_500: [NARROW], 25_000: [NARROW, WIDE]}  # by the number of articles in the dump
HEADINGS = ["XML", "Articles", "In the categories", "Entries", "First run", "Second run", "Peak memory", "SQLite"]


def page(title: str, text: str, namespace: int = 0, extra: str = "") -> str:
    head = f"<title>{title}</title>\n<ns>{namespace}</ns>{extra}"
    return f'<page>{head}<revision><text xml:space="preserve">{text}</text></revision></page>\n'


def write_dump(samples: list[Path], articles: int, path: Path) -> int:
    """In multistream bzip2. Returns the size of the XML."""
    real = "".join(bz2.decompress(sample.read_bytes()).decode() for sample in sorted(samples))
    paragraphs = [part for part in real.split("\n\n") if "<" not in part and "Категория:" not in part]
    words, rng = sorted(set(re.findall("[а-я]{5,}", real))), random.Random(0)
    titles = list(dict.fromkeys(" ".join(rng.sample(words, 2)).capitalize() for _ in range(articles)))
    pages = [page(f"Категория:Тема {number}", "[[Категория:Корень]]", 14) for number in range(10)]
    for number, title in enumerate(titles):
        text = "\n\n".join(rng.sample(paragraphs, 8))
        # A few pages get most of the links.
        text = re.sub(r"\[\[[^]|:[]+(?=[]|])", lambda _: "[[" + titles[int(len(titles) * rng.random() ** 4)], text)
        pages.append(page(title, f"{text}\n[[Категория:Тема {number % 500}]]\n[[Категория:Год {number % 97}]]"))
        for word in rng.sample(words, 1 + number % 2):
            pages.append(page(f"{title} {word}", f"#REDIRECT [[{title}]]", extra=f'<redirect title="{title}" />'))
    streams = ["<mediawiki>", *("".join(pages[n : n + 100]) for n in range(0, len(pages), 100)), "</mediawiki>"]
    path.write_bytes(b"".join(bz2.compress(stream.encode()) for stream in streams))
    return sum(len(stream.encode()) for stream in streams)


def measure(dump: Path, categories: list[str]) -> list[str]:
    options, times = VocabularyOptions(categories=categories, dumps=[str(dump)]), []
    with TemporaryDirectory() as folder:
        for _ in range(2):
            began = process_time()
            entries = build_vocabulary(options, Path(folder))
            times.append(f"{process_time() - began:.1f} s")
        own = sum(entry.source == "title" for entry in entries)
        sizes = peak_megabytes(), Path(folder, PROGRESS_FILE).stat().st_size / 1e6
    return [f"{own:,}", f"{len(entries):,}", *times, *(f"{size:.0f} MB" for size in sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="+", type=Path, help="small real dumps, in bzip2")
    samples, rows = parser.parse_args().samples, []
    # A new process for each job, so that its peak memory is its own.
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        dump = Path(folder, "dump.xml.bz2")
        for articles, domains in DOMAINS.items():
            size = pool.submit(write_dump, samples, articles, dump).result()
            for categories in domains:
                rows.append([f"{size / 1e6:.0f} MB", f"{articles:,}", *pool.submit(measure, dump, categories).result()])
    print(as_markdown(HEADINGS, rows))


if __name__ == "__main__":
    main()
