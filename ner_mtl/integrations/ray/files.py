"""`tag --ray`. Workers read slices of files into shares of records, and tag each into a file. The driver joins them."""

import logging
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout, suppress
from copy import copy
from functools import partial
from itertools import count
from logging.handlers import BufferingHandler
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pyarrow as pa
import ray
from ray.data import TaskPoolStrategy
from ray.data.exceptions import SystemException
from ray.exceptions import RayError, RayTaskError
from tqdm import tqdm

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.logs import log_level
from ner_mtl._internal.streaming import groups
from ner_mtl.data.raw_text import Record, RecordReader
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.integrations.ray import slices
from ner_mtl.integrations.ray.cluster import StoredModel, load_stored, ray_connection, store
from ner_mtl.output.files import Plan, check_workers, is_written_whole, opened, shows_progress
from ner_mtl.output.job import Job, characters

log = logging.getLogger(__name__)

# A few seconds of tagging, beside which handing out a task costs little.
GROUPS_A_SHARE = 16
_CORES_A_READER = 8
_BYTES_TO_OPEN_A_FILE = 16 << 10
# Ray itself would go on sending a text that kills its worker.
_ATTEMPTS = 8


class Share(NamedTuple):
    """Those of a run of slices are numbered from 0, and end with one that has no records."""

    run: int
    number: int
    records: list[Record]
    input_bytes: int
    is_last: bool = False
    # What ended the run early. It is raised in its turn, so that the first bad line is the one named.
    error: Exception | None = None
    warnings: Sequence[str] = ()
    # Where the share's output is, once tagged.
    part: Path | None = None


class Steps(NamedTuple):
    """What the workers do."""

    reader: RecordReader
    # The driver's, so that files keep the names it was given.
    working_folder: Path
    share_characters: int
    model: StoredModel
    job_for: Callable[..., Job]
    scratch: Path

    def _inside_working_folder(self) -> chdir:
        if not self.working_folder.is_dir():
            raise InputError(self.working_folder, "a worker cannot find this folder; inputs must be on shared storage")
        return chdir(self.working_folder)

    def count_lines(self, part: slices.Slice) -> Iterable[tuple[slices.Slice, int]]:
        with self._inside_working_folder():
            return [(part, slices.count_lines(self.reader, part))]

    def read(self, numbered_run: tuple[int, list[slices.Slice]]) -> Iterator[Share]:
        (run, parts), numbers, failure = numbered_run, count(), None
        unreported: list[int] = []
        logging.getLogger("ner_mtl").addHandler(logged := BufferingHandler(sys.maxsize))
        try:
            with self._inside_working_folder():
                records = (row for part in parts for row in slices.read_slice(self.reader, part, unreported.append))
                for group in groups(records, characters, self.share_characters):
                    yield Share(run, next(numbers), group, sum(unreported))
                    unreported.clear()
        except NerMtlError as error:
            failure = error
        finally:
            logging.getLogger("ner_mtl").removeHandler(logged)
        yield Share(run, next(numbers), [], sum(unreported), True, failure, [*map(logged.format, logged.buffer)])

    def _new_part(self, share: Share) -> Path:
        """Each attempt writes a file of its own, and the driver hears only of one that was finished."""
        if not self.scratch.is_dir():
            raise NerMtlError(f"a worker cannot find {self.scratch}; the output must be on shared storage")
        for attempt in range(_ATTEMPTS):
            with suppress(FileExistsError):
                (part := self.scratch / f"{share.run}-{share.number}-{attempt}").touch(exist_ok=False)
                return part
        longest = max(share.records, key=characters)
        problem = f"{_ATTEMPTS} workers died on this text or one near it, perhaps for lack of memory"
        raise InputError(longest.source, problem, longest.line)

    def tag(self, share: Share) -> Iterable[Share]:
        if not share.records:
            return [share]
        part, job = self._new_part(share), self.job_for(load_stored(self.model))
        with part.open("wb") as file:
            for group in groups(share.records, characters, job.tagger.group_characters):
                file.writelines(job.blocks(group))
        return [share._replace(records=[], part=part)]


def _block(item: Any) -> pa.Table:
    """One Python object. Arrow's own types would force one on each field of ragged JSON."""
    return pa.table({"item": pa.array([pickle.dumps(item)], pa.large_binary())})


def _items(block: pa.Table) -> Iterator[Any]:
    return (pickle.loads(cell.as_buffer()) for cell in block["item"])


def _flat_map(block: pa.Table, step: Callable[[Any], Iterable[Any]]) -> Iterator[pa.Table]:
    yield from (_block(result) for item in _items(block) for result in step(item))


def _through(items: Iterable[Any], *stages: tuple[Callable[[Any], Iterable[Any]], int, int | None]) -> Iterator[Any]:
    """Each stage is a step, its cores, and its most tasks at once. Results come as they are finished."""
    dataset: Any = ray.data.from_arrow(list(map(_block, items)))  # Ray's types leave out `fn_args`
    dataset.context.target_max_block_size = 1  # each object goes on as soon as it is made
    dataset.context.enable_progress_bars = False
    dataset.context.raise_original_map_exception = True
    for step, cpus, most_tasks in stages:
        pool = TaskPoolStrategy(most_tasks)
        dataset = dataset.map_batches(_flat_map, fn_args=[step], batch_format="pyarrow", compute=pool, num_cpus=cpus)
    for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from _items(block)


@contextmanager
def _on_ray(address: str | None, cpus: int | None) -> Iterator[None]:
    """Connect, silence Ray, and raise a worker's error as it was there."""
    try:
        with log_level(logging.CRITICAL, "ray", "ray.data"), ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints the news of a dead worker among the results
            with chdir("/"):  # workers would import from the working folder, which may hold anything
                stack.enter_context(ray_connection(address, cpus))
            yield
    except (RayError, SystemException) as error:
        if isinstance(error, RayTaskError) and not isinstance(error.cause, RayError):
            raise error.cause from error
        raise NerMtlError(f"Ray gave up: {' '.join(str(error).split())[:500]}") from error


def _in_order(shares: Iterable[Share], runs: int, on_bytes: Callable[[int], object]) -> Iterator[Path]:
    """Each share's part, once. Those that come early wait on disk, so that no worker waits for another."""
    early: dict[tuple[int, int], Share] = {}
    run = number = 0
    warned: set[str] = set()
    for share in shares:
        early[share.run, share.number] = share
        on_bytes(share.input_bytes)
        while due := early.pop((run, number), None):
            for warning in due.warnings:
                if warning not in warned:  # each slice of a file gives the same
                    log.warning("%s", warning)
                    warned.add(warning)
            if due.error:
                raise due.error
            if due.part:
                yield due.part
            run, number = (run + 1, 0) if due.is_last else (run, number + 1)
    if run < runs:
        raise NerMtlError("Ray ended without tagging all of the input")


def _tagged_parts(plan: Plan, scratch: Path, address: str | None, workers: int | None, threads: int) -> Iterator[Path]:
    job, reader = plan.job, copy(plan.reader)
    pieces = [part for file in reader.files for part in slices.cut(reader, file)]
    folder = Path("/") if all(map(Path.is_absolute, reader.files)) else Path.cwd()
    reader.files = []  # each task would be sent them all
    cores = int(ray.cluster_resources().get("CPU", 0))
    if not address and threads > cores:
        raise NerMtlError(f"--threads is more than this machine's {cores} cores")
    job_for = partial(Job, **{name: value for name, value in vars(job).items() if name not in ("tagger", "tags")})
    size = GROUPS_A_SHARE * job.tagger.group_characters
    steps = Steps(reader, folder, size, store(job.tagger, threads), job_for, scratch)
    cut_by_lines = [part for part in pieces if part.offsets]
    counts = dict(_through(cut_by_lines, (steps.count_lines, 1, workers))) if cut_by_lines else {}
    numbered = slices.numbered(pieces, counts)
    runs = list(groups(numbered, lambda part: part.size + _BYTES_TO_OPEN_A_FILE, slices.SLICE_BYTES))
    # Readers mostly wait for the taggers, so they hold no core. That also keeps Ray from fusing the two steps.
    shares = _through(enumerate(runs), (steps.read, 0, 1 + cores // _CORES_A_READER), (steps.tag, threads, workers))
    is_quiet = not shows_progress(plan.output)
    with tqdm(total=plan.reader.total_bytes, unit="B", unit_scale=True, leave=False, disable=is_quiet) as bar:
        yield from _in_order(shares, len(runs), bar.update)


def write_results(plan: Plan, address: str | None, workers: int | None, threads: int, in_parts: bool) -> None:
    job, reader, output = plan
    check_workers(2 if workers is None else workers, job.format)
    if job.format.write_folder:
        raise NerMtlError(f"{job.format.name} is written by one process; leave out --ray, or use jsonl")
    if not all(map(Path.is_file, reader.files)):
        raise NerMtlError("Ray's workers cannot read standard input or a pipe; name files or folders")
    if address and output is None:
        raise NerMtlError("a cluster needs --output, on storage that its nodes share")
    with ExitStack() as stack:
        if output and in_parts:
            (draft := stack.enter_context(atomic_path(output.resolve()))).mkdir()
            beside: Path | None = draft.parent
        else:
            (out := stack.enter_context(opened(output))).write(job.opening)
            beside = output.resolve().parent if output and is_written_whole(output) else None
        scratch = stack.enter_context(TemporaryDirectory(prefix=".parts-", dir=beside, ignore_cleanup_errors=True))
        stack.enter_context(_on_ray(address, workers and workers * threads))
        for number, part in enumerate(_tagged_parts(plan, Path(scratch), address, workers, threads)):
            if in_parts:
                part.rename(draft / f"part-{number:08}.jsonl")
            else:
                with part.open("rb") as file:
                    copyfileobj(file, out, 1 << 20)
                part.unlink()
        if not in_parts:
            out.write(job.closing)
