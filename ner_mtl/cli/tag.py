"""`ner-mtl tag`."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import ner_mtl
from ner_mtl._internal.files import check_not_among
from ner_mtl.cli.flags import add_model_flags, add_text_flags, text_options
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.errors import InputError, NerMtlError

log = logging.getLogger(__name__)

_FORMATS = "jsonl", "text", "conll", "html", "brat"
_BY_SUFFIX = {
    **dict.fromkeys(("", ".jsonl", ".jsonlines", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".conll", ".iob", ".bio"), "conll"),
    **dict.fromkeys((".html", ".htm"), "html"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_model_flags(parser)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="text, JSON Lines, CSV or Parquet; or folders (default: stdin)")
    add("--threshold", type=float, metavar="P", help="list all spans at least this probable; they may overlap")
    add("--normal", action="store_true", help="add each entity's nominative")
    add_text_flags(parser)
    add("--to", choices=_FORMATS, help="default: by the output's suffix; text on a terminal; else jsonl")
    add("-o", "--output", type=Path, metavar="PATH", help="a file, or a new folder for brat (default: stdout)")
    add("--workers", type=int, metavar="N", help="processes to tag in (default: 1; on Ray, one for each core)")
    add = parser.add_argument_group("on Ray Data, with the ray extra").add_argument
    add("--ray", action="store_true", help="tag on a private Ray instance, started for this run")
    add("--ray-address", metavar="HOST:PORT", help="tag on this cluster, or auto; files must be on shared storage")
    add("--parts", action="store_true", help="leave JSON Lines as numbered files in the new folder --output")


def _output_format(arguments: Namespace) -> str:
    output, has_layers = arguments.output, len(arguments.task or ()) > 1
    if arguments.to:
        form = arguments.to
    elif output is None:
        form = "text" if sys.stdout.isatty() and not has_layers else "jsonl"
    elif not (form := _BY_SUFFIX.get(output.suffix.lower())):
        raise NerMtlError(f"say what to write in {output}: --to {' | '.join(_FORMATS)}")
    if has_layers and form != "jsonl":
        raise NerMtlError(f"{form} holds one task; several need --to jsonl")
    if arguments.normal and form in ("conll", "brat"):
        raise NerMtlError(f"{form} cannot hold normal forms; use jsonl, text or html")
    if arguments.threshold is not None and form == "conll":
        raise NerMtlError("conll cannot hold spans that overlap, as those from --threshold do; use jsonl or brat")
    if arguments.parts and form != "jsonl":
        raise NerMtlError(f"--parts writes jsonl, not {form}")
    return form


def _check_output(output: Path | None, is_folder: bool) -> None:
    if not is_folder and output and output.is_dir():
        raise InputError(output, "is a folder; name a file")
    if is_folder and (output is None or (output.exists() and (not output.is_dir() or any(output.iterdir())))):
        raise NerMtlError("brat and --parts need a new or empty folder: --output DIR")


def _check_for_ray(arguments: Namespace, inputs: list[Path], form: str) -> None:
    output: Path | None = arguments.output
    if form == "brat":
        raise NerMtlError("brat is written by one process; leave out --ray, or use jsonl")
    if not all(map(Path.is_file, inputs)):
        raise NerMtlError("Ray's workers cannot read standard input or a pipe; name files or folders")
    if arguments.ray_address and output is None:
        raise NerMtlError("a cluster needs --output, on storage that its nodes share")


def run(arguments: Namespace) -> None:
    # Tagging's matrices are too small for numpy's own threads, which would only take the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ner_mtl.output.job import Job
    from ner_mtl.output.stream import write_results
    from ner_mtl.tags import Heads

    output: Path | None = arguments.output
    reader = RecordReader(arguments.files, text_options(arguments))
    if output:
        check_not_among(output, reader.files)
    form, on_ray = _output_format(arguments), arguments.ray or arguments.ray_address
    _check_output(output, form == "brat" or arguments.parts)
    if on_ray:
        _check_for_ray(arguments, reader.files, form)
    elif arguments.parts:
        raise NerMtlError("--parts needs --ray or --ray-address")
    tagger = ner_mtl.load(arguments.model, arguments.task, arguments.threads, arguments.precision)
    workers = 1 if arguments.workers is None else arguments.workers
    tagger.pipe((), threshold=arguments.threshold, workers=workers)  # checks both before any output
    if form == "conll" and (heads := tagger.tasks[tagger.task].heads) not in (Heads("crf"), Heads("mlp")):
        log.warning("conll holds no relations or inner entities, which a %s task has; jsonl and brat do", heads)
    coloured = output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    cites_source = len(arguments.files) > 1 or any(Path(name).is_dir() for name in arguments.files)
    job = Job(tagger, arguments.threshold, form, coloured, cites_source, arguments.normal)
    if on_ray:
        from ner_mtl.integrations.ray.files import Bulk
        from ner_mtl.integrations.ray.model import ModelChoice

        model = ModelChoice.of(arguments.model, arguments.task, arguments.threads, arguments.precision)
        bulk = Bulk(job, model, reader, arguments.ray_address, arguments.workers)
        if output and arguments.parts:
            bulk.write_folder(output)
        else:
            bulk.write_file(output)
    else:
        write_results(job, reader, output, workers)
