"""From the reader, through the workers, to the output."""

import select
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeVar

from ner_mtl._internal.files import STANDARD_INPUT, atomic_path
from ner_mtl._internal.streaming import groups, map_in_workers
from ner_mtl.data.raw_text import Record, RecordReader
from ner_mtl.output.job import Job

Result = TypeVar("Result")
Work = Callable[[list[Record]], Iterable[Result]]


def _input_is_idle() -> bool:
    """Lines that come one by one, from a keyboard or a live pipe, are answered at once."""
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # Windows selects on sockets only
        return sys.stdin.isatty()


def characters(record: Record) -> int:
    return len(record.text) + (len(repr(record.fields)) if record.fields else 0)


def _listed(work: Work[Result], records: list[Record]) -> list[Result]:
    return list(work(records))


def _results(work: Work[Result], shares: Iterable[list[Record]], workers: int) -> Iterator[Result]:
    results = map(work, shares) if workers == 1 else map_in_workers(partial(_listed, work), shares, workers)
    return chain.from_iterable(results)


def is_written_whole(output: Path | None) -> bool:
    """Standard output, a device and a named pipe get each text as it comes."""
    return output is not None and (output.is_file() or not output.exists())


def shows_progress(output: Path | None) -> bool:
    return sys.stderr.isatty() and (output is not None or not sys.stdout.isatty())


@contextmanager
def opened(output: Path | None) -> Iterator[BinaryIO]:
    if output is None:
        yield sys.stdout.buffer
    elif not is_written_whole(output):
        with output.open("wb") as file:
            yield file
    else:
        with atomic_path(output.resolve()) as draft, draft.open("wb") as file:
            yield file


def write_results(job: Job, reader: RecordReader, output: Path | None, workers: int) -> None:
    records = reader.read_with_progress() if shows_progress(output) else reader.read()
    is_idle = _input_is_idle if workers == 1 and STANDARD_INPUT in reader.files else bool
    shares = groups(records, characters, job.tagger.group_characters, is_idle)
    if job.form == "brat":
        from ner_mtl.data.formats.brat import write_brat

        assert output is not None
        with atomic_path(output.resolve()) as draft:
            write_brat(_results(job.documents, shares, workers), draft)
        return
    with opened(output) as out:
        out.write(job.opening)
        for block in _results(job.blocks, shares, workers):
            out.write(block)
            out.flush()
