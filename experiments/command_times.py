"""Time every command and API on a small input, a usual one and ten times that, and print Markdown tables.

It needs $NER_MTL_DATA, every extra, and google-t5/t5-small in Hugging Face's cache. docs/speed.md has the method.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from command_inputs import input_file
from usage import ONE_THREAD, watch

from ner_mtl._internal.files import write_whole
from ner_mtl.cli.main import COMMANDS
from ner_mtl.recipes.tables import as_markdown
from ner_mtl.runtime.folder import SHIPPED

# Words in the small, the usual and the tenfold input.
TEXT, SHORT_TEXT = (10, 100_000, 1_000_000), (10, 20_000, 200_000)
CORPUS, SHORT_CORPUS = (5_000, 100_000, 1_000_000), (5_000, 20_000, 200_000)
FIRST_TRAINING = "train, first on a machine"


def python(job):
    return shlex.join(
        ["-c", f"import ner_mtl\nlines = lambda name: map(str.rstrip, open(name, encoding='utf-8'))\n{job}"]
    )


def tagger(job):
    return python(f"tagger = ner_mtl.load()\n{job}")


def command(arguments):
    return f"-m ner_mtl {arguments}"


ONE_EPOCH = "--trainer.max_epochs 1 --threads 1 --output out"
TRAINING = f"--tasks mine=corpus.jsonl {ONE_EPOCH}"
RELATIONS = "--task mine:mlp+relations=relations.jsonl"
T5 = "translate english.txt --source en --target de --model google-t5/t5-small -o out.jsonl"
NORMALIZE = """import re
for text in lines('news.txt'):
    for name in re.finditer(r'(?<=[а-я,] )[А-Я][а-я]+( [А-Я][а-я]+)*|^[А-Я][а-я]+', text):
        ner_mtl.normalize(text, *name.span())"""
SPACY = """import spacy
nlp = spacy.blank('ru')
nlp.add_pipe('ner_mtl')
for doc in nlp.pipe(lines('news.txt')): pass"""
SERVE = """import http.client, json, re, subprocess, sys
server = subprocess.Popen([sys.executable, '-m', 'ner_mtl', 'serve', '--port=0'], stderr=subprocess.PIPE, text=True)
try:
    client = http.client.HTTPConnection('127.0.0.1', int(re.search(r':([0-9]+) ', server.stderr.readline())[1]))
    for text in lines('sentences.txt'):
        client.request('POST', '/tag', json.dumps({'text': text}))
        json.load(client.getresponse())['entities']
finally:
    server.terminate()
    server.wait()"""
# Each case's sizes, and Python's arguments. The files that they name come from command_inputs.py.
CASES = {
    "load": ([0], tagger("")),
    "call, a sentence each": (SHORT_TEXT, tagger("for text in lines('sentences.txt'): tagger(text)")),
    "pipe": (TEXT, tagger("for doc in tagger.pipe(lines('news.txt')): pass")),
    "pipe, .normal": (
        SHORT_TEXT,
        tagger("for doc in tagger.pipe(lines('news.txt')): [e.normal for e in doc.entities]"),
    ),
    "normalize, a name each": (SHORT_TEXT, python(NORMALIZE)),
    "tag": (TEXT, command("tag news.txt -o out.jsonl")),
    "tag --from whole": (TEXT, command("tag news.txt --from whole -o out.jsonl")),
    "tag --normal": (TEXT, command("tag news.txt --normal -o out.jsonl")),
    "tag --to html": (TEXT, command("tag news.txt -o out.html")),
    "tag --to conll": (TEXT, command("tag news.txt -o out.conll")),
    "tag --to brat": (TEXT, command("tag news.txt --to brat -o out")),
    "tag --workers 2": (TEXT, command("tag news.txt --workers 2 -o out.jsonl")),
    "tag, from Parquet": (TEXT, command("tag news.parquet -o out.jsonl")),
    "tag --ray": (TEXT, command("tag news.parquet --ray --workers 1 -o out.jsonl")),
    "serve, a sentence each": (SHORT_TEXT, python(SERVE)),
    "spaCy, nlp.pipe": (TEXT, python(SPACY)),
    "evaluate": (CORPUS, command("evaluate --tasks mine=corpus.jsonl --task factru --split all")),
    "inspect": (CORPUS, command("inspect --tasks mine=corpus.jsonl")),
    "convert to conll": (CORPUS, command("convert corpus.jsonl out.conll")),
    "convert to DocBin": (CORPUS, command("convert corpus.jsonl out.spacy")),
    "convert from DocBin": (CORPUS, command("convert corpus.spacy out.jsonl")),
    "convert to datasets": (CORPUS, command("convert corpus.jsonl out --to datasets")),
    "convert from Parquet": (CORPUS, command("convert corpus.parquet out.jsonl")),
    "vectors": (CORPUS, command("vectors news.txt --threads 1 --output out.vec")),
    "translate --dry-run": ((10, 10_000, 100_000), command(f"{T5} --dry-run")),
    "translate": ((10, 150, 1_500), command(T5)),
    FIRST_TRAINING: (CORPUS[:1], f"-m ner_mtl.train {TRAINING}"),
    "train": (CORPUS, f"-m ner_mtl.train {TRAINING}"),
    "pretrain": (SHORT_CORPUS, command("pretrain --config bert.yaml --texts news.txt --threads 1 --output out")),
    "silver": (
        SHORT_CORPUS,
        command("silver --vocabulary.glossaries+ glossary.txt --texts.paths+ news.txt --output out"),
    ),
    "distill": (
        SHORT_CORPUS,
        command(f"distill --teacher {shlex.quote(str(SHIPPED))} --texts news.txt --tasks factru {ONE_EPOCH}"),
    ),
    "benchmark": (SHORT_CORPUS, command(f"benchmark --encoders bilstm --seeds 1 {TRAINING}")),
    "sweep": (SHORT_CORPUS, command(f"sweep --plan sweep.yaml {TRAINING}")),
    "strategies": (
        (5_000, 5_000, 50_000),
        command(f"strategies --plan strategies.yaml {RELATIONS} --general general.txt --texts domain.txt --output out"),
    ),
    **{f"{name} --help": ([0], command(f"{name} --help")) for name in COMMANDS},
    "train --help": ([0], "-m ner_mtl.train --help"),
    "ner-mtl --help": ([0], command("--help")),
}


def measure(name, words, folder):
    """In an empty folder. Of the user's cache only the grammar table stays, which a machine makes once."""
    arguments, kept = CASES[name][1], folder / "grammar"
    with TemporaryDirectory(dir=folder) as scratch, (folder / "last.log").open("w") as log:
        for file in set(re.findall(r"\b(?!out\.)\w+\.(?:txt|jsonl|yaml|parquet|spacy)\b", arguments)):
            Path(scratch, file).symlink_to(input_file(folder / "inputs", file, words))
        cache = Path(scratch, "cache")
        if kept.exists() and name != FIRST_TRAINING:
            shutil.copytree(kept, cache)
        environment = ONE_THREAD | {"NER_MTL_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}
        usage = watch([sys.executable, *shlex.split(arguments)], cwd=scratch, env=environment, stdout=log, stderr=log)
        kept.mkdir(exist_ok=True)
        new = [file.rename(kept / file.name) for file in cache.glob("grammar-*") if not (kept / file.name).exists()]
    return measure(name, words, folder) if new and name != FIRST_TRAINING else usage


def cell(usage):
    seconds, cpu_seconds, peak_mb, _ = usage
    digits = 2 if seconds < 1 else 1
    return f"{seconds:.{digits}f} ({cpu_seconds:.{digits}f}) s, {peak_mb:,.0f} MB"


def tables(results):
    work, helps = [], []
    for name, (sizes, _) in CASES.items():
        cells = [cell(usage) if (usage := results.get(f"{name}: {words}")) else "" for words in sizes]
        if any(cells) and name.endswith("--help"):
            helps.append([name, *cells])
        elif any(cells):
            words = " / ".join(f"{words:,}" for words in sizes if words)
            work.append([name, words, *cells, *[""] * (3 - len(cells))])
    return as_markdown(["", "Words", "Small", "Usual", "Ten times"], work), as_markdown(["", "Time, memory"], helps)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["*"], help="names or patterns, such as 'tag*' (default: all)")
    parser.add_argument("--output", type=Path, default=Path("runs/command_times"), help="run again with it to resume")
    parser.add_argument("--again", action="store_true", help="measure these cases even if they have figures")
    arguments = parser.parse_args()
    if not (names := [name for name in CASES if any(fnmatch(name, pattern) for pattern in arguments.cases)]):
        parser.error(f"no such case; there are: {'; '.join(CASES)}")
    (folder := arguments.output.resolve()).mkdir(parents=True, exist_ok=True)
    record, failures = folder / "results.json", 0
    results = json.loads(record.read_bytes()) if record.exists() else {}
    for name, words in [(case, size) for case in names for size in CASES[case][0]]:
        if (key := f"{name}: {words}") in results and not arguments.again:
            continue
        try:
            results[key] = measure(name, words, folder)
        except subprocess.CalledProcessError:
            failures += 1
            print(f"{key} failed:", (folder / "last.log").read_text(errors="replace")[-800:], file=sys.stderr)
            continue
        write_whole(record, json.dumps(results))
        print(key, cell(results[key]), file=sys.stderr)
    print(*tables(results), sep="\n")
    sys.exit(f"{failures} runs failed" if failures else 0)


if __name__ == "__main__":
    main()
