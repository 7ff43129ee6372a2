"""Time tagging beside Slovnet, from raw text to entities, and print a Markdown table. Linux only.

Each figure comes from a new process on one thread, so the tagger has seen none of the text. Tokens are counted by our
tokeniser for both. Bulk figures of the command include its start, reading and writing; the others leave out loading.
"""

import argparse
import subprocess
import sys
import time
from itertools import chain, combinations, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm
from usage import ONE_THREAD, watch

from ner_mtl.data.raw_text import RecordReader
from ner_mtl.recipes.tables import as_markdown
from ner_mtl.runtime.folder import SHIPPED
from ner_mtl.text.tokens import tokenize

OURS = "import sys, ner_mtl; tagger = ner_mtl.load(sys.argv[1]); pipe = tagger.pipe"
SLOVNET = (
    "import sys, natasha; tagger = natasha.NewsNERTagger(natasha.NewsEmbedding()); "
    "tagger.batch_size = tagger.infer.encoder.batch_size = 1; pipe = tagger.map"
)
FIRST = "tagger('Иван Грозный ввёл опричнину.')"
LINES = "open(sys.argv[2], encoding='utf-8')"
BULK = f"for _ in pipe(line.rstrip() for line in {LINES}): pass"
WHOLE = f"tagger({LINES}.read())"
CALLS = f"for line in {LINES}: tagger(line.rstrip())"
WORKERS = f"for _ in pipe((line.rstrip() for line in {LINES}), workers=2): pass"


class Sample:
    """Texts in a file, one a line."""

    def __init__(self, path, texts, most_tokens=sys.maxsize):
        self.path, self.tokens, self.count = path, 0, 0
        with path.open("w", encoding="utf-8") as file:
            for text in texts:
                print(text, file=file)
                self.tokens, self.count = self.tokens + len(tokenize(text).words), self.count + 1
                if self.tokens >= most_tokens:
                    break


def sentences(texts, lengths):
    for text in texts:
        tokens = tokenize(text)
        for first, end in pairwise([0, *tokens.sentence_ends]):
            if end - first in lengths:
                yield text[tokens.starts[first] : tokens.ends[end - 1]]


def write_stream(path, texts, size):
    """The texts over and over, with another pair of letters swapped each time, so that new words keep coming."""
    with path.open("wb") as file:
        for a, b in combinations("ртнслвкмдп", 2):
            for text in texts:
                file.write(text.replace(a, "\0").replace(b, a).replace("\0", b).encode() + b"\n")
                if file.tell() >= size:
                    return


class Bench:
    def __init__(self, model):
        self.model = model

    def python(self, setup, job, path=""):
        return [sys.executable, "-c", f"{setup}\n{job}", self.model, path]

    def command(self, *arguments):
        return [sys.executable, "-m", "ner_mtl", "tag", "--model", self.model, *arguments]

    def seconds(self, setup, job, sample):
        timed = f"import time; started = time.perf_counter()\n{job}\nprint(time.perf_counter() - started)"
        return float(subprocess.check_output(self.python(setup, timed, sample.path), env=ONE_THREAD))

    def dialogue_seconds(self, sample):
        """Each line goes to the command only when the one before has been answered."""
        with subprocess.Popen(self.command(), env=ONE_THREAD, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

            def ask(line):
                process.stdin.write(line)
                process.stdin.flush()
                process.stdout.readline()

            ask(b"\n")
            started = time.perf_counter()
            for line in sample.path.read_bytes().splitlines(keepends=True):
                ask(line)
            return time.perf_counter() - started


def speed_rows(bench, folder, texts, scale):
    def rates(name, slovnet, *ours):
        return name, f"{slovnet:,.0f}", *(f"{rate:,.0f} ({rate / slovnet:.1f}x)" for rate in ours)

    for kind, source in ("News", lambda: texts), ("One-line messages", lambda: sentences(texts, range(3, 26))):
        few = Sample(folder / "few.txt", source(), 100_000 * scale)
        many = Sample(folder / "many.txt", source(), 3_000_000 * scale)
        slovnet = few.tokens / bench.seconds(SLOVNET, BULK, few)
        name = f"{kind} in bulk, {many.tokens:,} tokens, tokens/s"
        api, command = bench.seconds(OURS, BULK, many), watch(bench.command(many.path)).seconds
        yield rates(name, slovnet, many.tokens / api, many.tokens / command)
        if kind == "News":
            cold = few.tokens / bench.seconds(OURS, BULK, few)
            yield *rates(f"Only the first {few.tokens:,}, when most words are new, tokens/s", slovnet, cold), ""
            api, whole = bench.seconds(OURS, WHOLE, many), watch(bench.command("--from=whole", many.path))
            size = f"{many.path.stat().st_size / 1e6:.0f} MB (peak {whole.peak_mb:.0f} MB)"
            name = f"All as one document of {size}, tokens/s"
            yield rates(name, slovnet, many.tokens / api, many.tokens / whole.seconds)

    short = Sample(folder / "short.txt", sentences(texts, range(8, 15)), 40_000 * scale)
    slovnet = bench.seconds(SLOVNET, CALLS, short)
    ours = bench.seconds(OURS, CALLS, short), bench.dialogue_seconds(short)
    cells = (f"{seconds / short.count * 1000:.3f} ({slovnet / seconds:.1f}x)" for seconds in ours)
    yield "One sentence of 8 to 14 tokens a call, ms", f"{slovnet / short.count * 1000:.3f}", *cells

    one = Sample(folder / "one.txt", ["Иван Грозный ввёл опричнину."])
    starts = bench.python(SLOVNET, FIRST), bench.python(OURS, FIRST), bench.command(one.path)
    cells = (f"{min(watch(command).seconds for _ in range(3)):.2f}" for command in starts)
    yield "Start to first result and exit, best of 3, s", *cells


def stream_rows(bench, folder, texts, scale):
    write_stream(stream := folder / "stream.txt", texts, 100e6 * scale)
    one = [watch(bench.python(OURS, BULK, stream)), watch(bench.command(stream))]
    cells = (f"{usage.halfway_peak_mb:.0f}, {usage.peak_mb:.0f}" for usage in one)
    yield f"Peak memory streaming {100 * scale:.0f} MB, half way and at the end, MB", "", *cells
    two = [watch(bench.python(OURS, WORKERS, stream)), watch(bench.command("--workers=2", stream))]
    cells = (f"{alone.seconds / shared.seconds:.2f}x" for alone, shared in zip(one, two, strict=True))
    yield "Two workers against one, same file", "", *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="news, in any form that `ner-mtl tag` reads")
    parser.add_argument("--model", default=SHIPPED, metavar="DIR", help="default: the shipped model")
    parser.add_argument("--quick", action="store_true", help="a tenth of the text: a check, not a figure to quote")
    arguments = parser.parse_args()
    texts = list(dict.fromkeys(" ".join(record.text.split()) for record in RecordReader(arguments.files).read()))
    with TemporaryDirectory() as folder:
        given = Bench(arguments.model), Path(folder), list(filter(None, texts)), 0.1 if arguments.quick else 1
        rows = list(tqdm(chain(speed_rows(*given), stream_rows(*given)), total=8, unit="row", disable=None))
    print(as_markdown(["", "Slovnet", "Python API", "Command"], rows))


if __name__ == "__main__":
    main()
