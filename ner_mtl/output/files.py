"""Tagging files into a file: what `ner-mtl tag` does."""

import logging
import os
import pickle
import select
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ner_mtl._internal.files import STANDARD_INPUT, atomic_path, check_not_among, is_stream, open_output, same_as_output
from ner_mtl._internal.streaming import groups, map_in_workers
from ner_mtl.data.raw_text import Record, RecordFormat, RecordReader, TextOptions
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.heads.registry import is_nested
from ner_mtl.output.job import Job, characters
from ner_mtl.output.registry import OUTPUTS, Feature, OutputFormat, format_by_suffix
from ner_mtl.runtime.tagger import Tagger, as_tagger

log = logging.getLogger(__name__)

FilePath = str | os.PathLike[str]
type Work[Result] = Callable[[list[Record]], Iterable[Result]]


class Plan(NamedTuple):
    job: Job
    reader: RecordReader
    # None is standard output.
    output: Path | None


def tag_files(
    inputs: FilePath | Sequence[FilePath],
    output: FilePath,
    tagger: Tagger | FilePath | None = None,
    *,
    to: str | None = None,
    format: RecordFormat | None = None,
    field: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    threshold: float | None = None,
    normal: bool = False,
    workers: int = 1,
) -> None:
    """Tag the texts of files and folders, in order and in bounded memory.

    Args:
        inputs: Files or folders. "-" is standard input.
        output: A file, which appears only when whole, or a new folder for brat. "-" is standard output.
        tagger: Or a model folder. By default, the shipped model.
        to: The output format, by name. By default, the output's suffix decides.
        format: What one text is: "lines", "paragraphs", "whole", "jsonl", "csv" or "parquet". By default, each
            file's name decides.
        field: The key or column that holds the text. With several, each is tagged as a text of its own.
        encoding: The encoding of the text files, such as cp1251.
        threshold: In place of the best tagging, list every span at least this probable.
        normal: Add each entity's nominative.
        workers: Processes to tag in. With more than one, a script needs `if __name__ == "__main__":`.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not paths:
        raise NerMtlError("there are no files to tag")
    options = TextOptions(format, field, encoding)
    write_results(plan_tagging(paths, output, as_tagger(tagger), options, to, threshold, normal), workers)


def plan_tagging(
    inputs: Sequence[FilePath],
    output: FilePath,
    tagger: Tagger,
    options: TextOptions,
    to: str | None = None,
    threshold: float | None = None,
    normal: bool = False,
    in_parts: bool = False,
) -> Plan:
    """Make every check that can be made before any output. `in_parts` is for Ray's folder of numbered files."""
    paths, target = list(map(Path, inputs)), None if output == "-" else Path(output)
    reader = _reader(paths, target, options)
    check_not_among(target, [tagger.path, *(tagger.names.files if tagger.names else ())])
    has_layers = len(tagger("", threshold=threshold).layers) > 1
    on_terminal = target is None and sys.stdout.isatty()
    if to is None and target is not None:
        form = format_by_suffix(target)
    else:
        form = OUTPUTS[to or ("text" if on_terminal and not has_layers else "jsonl")]
    _check_holds(form, {"tasks": has_layers, "normal": normal, "overlaps": threshold is not None})
    if in_parts and form.name != "jsonl":
        raise NerMtlError(f"--parts writes jsonl, not {form.name}")
    if form.write_folder or in_parts:
        if target is None or (target.exists() and (not target.is_dir() or any(target.iterdir()))):
            raise NerMtlError(f"{'--parts' if in_parts else form.name} needs a new or empty folder: --output DIR")
    elif target and target.is_dir():
        raise InputError(target, "is a folder; name a file")
    cites_field = len(options.fields) > 1
    cites_source = cites_field or len(paths) > 1 or paths[0].is_dir()
    job = Job(tagger, form, threshold, normal, on_terminal, cites_source, cites_field)
    if "relations" not in form.holds and (is_nested(job.tags.head) or job.tags.relations):
        log.warning("%s holds no relations or inner entities, which this task has; jsonl and brat do", form.name)
    return Plan(job, reader, target)


def _reader(paths: list[Path], output: Path | None, options: TextOptions) -> RecordReader:
    # In `tag . > tagged.jsonl`, the shell has made the output before the folder is listed.
    own = [] if output else same_as_output(None, filter(Path.is_dir, paths))
    for file in own:
        if file.stat().st_size:
            log.warning("%s is not tagged, as the output is added to it", file)
    reader = RecordReader(paths, options, without=own)
    check_not_among(output, reader.files)
    if options.fields and not any(map(reader.may_have_fields, reader.files)):
        raise NerMtlError("the input is read as plain text, which has no --field; add --from csv or --from jsonl")
    return reader


def _check_holds(form: OutputFormat, needs: dict[Feature, bool]) -> None:
    problems = {
        "tasks": "holds one task, not several",
        "normal": "cannot hold normal forms",
        "overlaps": "cannot hold spans that overlap, as those from --threshold do",
    }
    for feature, is_needed in needs.items():
        if is_needed and feature not in form.holds:
            others = " | ".join(name for name in OUTPUTS if feature in OUTPUTS[name].holds)
            raise NerMtlError(f"{form.name} {problems[feature]}; use --to {others}")


def _input_is_idle() -> bool:
    """Lines that come one by one, from a keyboard or a live pipe, are answered at once."""
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except OSError, ValueError:  # Windows selects on sockets only
        return sys.stdin.isatty()


def _listed[Result](work: Work[Result], records: list[Record]) -> list[Result]:
    return list(work(records))


def _results[Result](work: Work[Result], shares: Iterable[list[Record]], workers: int) -> Iterator[Result]:
    results = map(work, shares) if workers == 1 else map_in_workers(partial(_listed, work), shares, workers)
    return chain.from_iterable(results)


def is_written_whole(output: Path | None) -> bool:
    """Standard output, a device and a named pipe get each text as it comes."""
    return output is not None and not is_stream(output)


def shows_progress(output: Path | None) -> bool:
    return sys.stderr.isatty() and (output is not None or not sys.stdout.isatty())


def opened(output: Path | None) -> AbstractContextManager[BinaryIO]:
    return open_output(output) if output else nullcontext(sys.stdout.buffer)


def check_workers(workers: int, form: OutputFormat) -> None:
    if workers < 1:
        raise NerMtlError(f"workers must be 1 or more, not {workers}")
    try:
        pickle.dumps(form if workers > 1 else None)
    except pickle.PicklingError, AttributeError:
        raise NerMtlError(f"for several workers, the functions of {form.name} must be at the top of a module") from None


def write_results(plan: Plan, workers: int) -> None:
    job, reader, output = plan
    check_workers(workers, job.format)
    records = reader.read_with_progress() if shows_progress(output) else reader.read()
    is_idle = _input_is_idle if workers == 1 and STANDARD_INPUT in reader.files else bool
    shares = groups(records, characters, job.tagger.group_characters, is_idle)
    if job.format.write_folder and output:
        with atomic_path(output) as draft:
            draft.mkdir()
            job.format.write_folder(_results(job.documents, shares, workers), draft)
        return
    is_live = not is_written_whole(output)
    with opened(output) as out:
        for block in chain([job.opening], _results(job.blocks, shares, workers), [job.closing]):
            out.write(block)
            if is_live:
                out.flush()
