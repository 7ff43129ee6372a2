"""`ner-mtl tag`."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import ner_mtl
from ner_mtl.corpora.records import RECORD_FORMATS, TEXT_FIELDS, RecordReader
from ner_mtl.errors import InputError, NerMtlError

log = logging.getLogger(__name__)

_FORMATS = "jsonl", "text", "conll", "html", "brat"
_BY_SUFFIX = {
    **dict.fromkeys(("", ".jsonl", ".jsonlines", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".conll", ".iob", ".bio"), "conll"),
    **dict.fromkeys((".html", ".htm"), "html"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="text, JSON Lines or CSV, in files or folders (default: stdin)")
    add("--model", type=Path, metavar="DIR", help="a model folder (default: the shipped Russian model)")
    add("--task", metavar="NAME", help="the task to tag, or several with commas (default: the model's own)")
    add("--threshold", type=float, metavar="P", help="list all spans at least this probable; they may overlap")
    add("--normal", action="store_true", help="add each entity's nominative")
    add("--from", dest="source_format", choices=RECORD_FORMATS, help="a text is a line, a file, an object or a row")
    add("--field", metavar="NAME", help=f"the field or column of the text (default: {', '.join(TEXT_FIELDS)})")
    add("--to", choices=_FORMATS, help="default: by the output's suffix; text on a terminal; else jsonl")
    add("-o", "--output", type=Path, metavar="PATH", help="a file, or a new folder for brat (default: stdout)")
    add("--workers", type=int, default=1, metavar="N", help="processes to tag in (default: 1)")
    add("--threads", type=int, default=1, metavar="N", help="threads for each; they help transformers (default: 1)")
    add("--precision", choices=("int8", "fp32"), help="default: int8, where the model has it")


def _output_format(arguments: Namespace, tasks: list[str] | None) -> str:
    output, has_layers = arguments.output, len(tasks or ()) > 1
    if arguments.to:
        form = arguments.to
    elif output is None:
        form = "text" if sys.stdout.isatty() and not has_layers else "jsonl"
    elif not (form := _BY_SUFFIX.get(output.suffix.lower())):
        raise NerMtlError(f"say what to write in {output}: --to {' | '.join(_FORMATS)}")
    if form != "brat" and output and output.is_dir():
        raise InputError(output, "is a folder; name a file")
    if has_layers and form != "jsonl":
        raise NerMtlError(f"{form} holds one task; several need --to jsonl")
    if arguments.normal and form in ("conll", "brat"):
        raise NerMtlError(f"{form} cannot hold normal forms; use jsonl, text or html")
    if arguments.threshold is not None and form == "conll":
        raise NerMtlError("conll cannot hold spans that overlap, as those from --threshold do; use jsonl or brat")
    if form == "brat" and (output is None or (output.exists() and (output.is_file() or any(output.iterdir())))):
        raise NerMtlError("brat needs a new or empty folder: --output DIR")
    return form


def run(arguments: Namespace) -> None:
    # Tagging's matrices are too small for numpy's own threads, which would only take the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ner_mtl.output.job import Job
    from ner_mtl.output.stream import write_results
    from ner_mtl.tags import Heads

    output: Path | None = arguments.output
    tasks = arguments.task and [name.strip() for name in arguments.task.split(",")]
    reader = RecordReader(arguments.files, arguments.source_format, arguments.field)
    if output and output.is_file() and any(file.exists() and output.samefile(file) for file in reader.files):
        raise InputError(output, "is one of the inputs; write to another file")
    form = _output_format(arguments, tasks)
    tagger = ner_mtl.load(arguments.model, tasks, arguments.threads, arguments.precision)
    tagger.pipe((), threshold=arguments.threshold, workers=arguments.workers)  # checks both before any output
    if form == "conll" and (heads := tagger.tasks[tagger.task].heads) not in (Heads("crf"), Heads("mlp")):
        log.warning("conll holds no relations or inner entities, which a %s task has; jsonl and brat do", heads)
    coloured = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    cites_source = len(arguments.files) > 1 or any(Path(name).is_dir() for name in arguments.files)
    job = Job(tagger, arguments.threshold, form, coloured, cites_source, arguments.normal)
    write_results(job, reader, output, arguments.workers)
