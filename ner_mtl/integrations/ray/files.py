"""The driver of `tag --ray`. It parses no text: it hands out slices of files, and puts the workers' parts in order."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory

import ray
from tqdm import tqdm

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.streaming import groups
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.errors import NerMtlError
from ner_mtl.integrations.ray import slices
from ner_mtl.integrations.ray.instance import connected
from ner_mtl.integrations.ray.model import ModelChoice
from ner_mtl.integrations.ray.objects import flat_map, from_objects, plain_failures, to_objects
from ner_mtl.integrations.ray.steps import Share, Steps
from ner_mtl.output.files import Plan, check_workers, is_written_whole, opened, shows_progress
from ner_mtl.output.job import Job

# A few seconds of tagging, beside which handing out a task costs little.
_GROUPS_A_SHARE = 16
_CORES_A_READER = 8
_BYTES_TO_OPEN_A_FILE = 16 << 10


def _in_order(shares: Iterable[Share], runs: int, on_bytes: Callable[[int], object]) -> Iterator[Path]:
    """Each share's part, once. Those that come early wait on disk, so that no worker waits for another."""
    early: dict[tuple[int, int], Share] = {}
    run = number = 0
    for share in shares:
        early[share.run, share.number] = share
        on_bytes(share.input_bytes)
        while due := early.pop((run, number), None):
            if due.error:
                raise due.error
            if due.part:
                yield due.part
            run, number = (run + 1, 0) if due.is_last else (run, number + 1)
    if run < runs:
        raise NerMtlError("Ray ended without tagging all of the input")


@dataclass(frozen=True)
class Bulk:
    job: Job
    model: ModelChoice
    reader: RecordReader
    address: str | None
    workers: int | None

    def write_file(self, output: Path | None) -> None:
        def append(part: Path) -> None:
            with part.open("rb") as file:
                copyfileobj(file, out, 1 << 20)
            part.unlink()

        with opened(output) as out:
            out.write(self.job.opening)
            scratch_parent = output.resolve().parent if output and is_written_whole(output) else None
            self._run(scratch_parent, append, shows_progress(output))
            out.write(self.job.closing)

    def write_folder(self, output: Path) -> None:
        names = map("part-{:08}.jsonl".format, count())
        with atomic_path(output.resolve()) as draft:
            draft.mkdir()
            self._run(draft.parent, lambda part: part.rename(draft / next(names)), shows_progress(output))

    @contextmanager
    def _on_ray(self) -> Iterator[None]:
        with plain_failures(), ExitStack() as stack:
            with chdir("/"):  # workers would import from the working folder, which may hold anything
                stack.enter_context(connected(self.address, self.workers and self.workers * self.model.threads))
            if not self.address and self.model.threads > (cores := ray.cluster_resources()["CPU"]):
                raise NerMtlError(f"--threads is more than this machine's {cores:.0f} cores")
            yield

    def _steps(self, scratch: Path) -> Steps:
        reader = copy(self.reader)
        reader.files = []  # each task would be sent them all
        folder = Path("/") if all(map(Path.is_absolute, self.reader.files)) else Path.cwd()
        job_for = partial(Job, **{name: value for name, value in vars(self.job).items() if name != "tagger"})
        size = _GROUPS_A_SHARE * self.job.tagger.group_characters
        return Steps(reader, folder, size, self.model.stored(), job_for, scratch)

    def _shares(self, steps: Steps, runs: list[list[slices.Slice]]) -> Iterator[Share]:
        cores = int(ray.cluster_resources().get("CPU", 0))
        # Readers mostly wait for the taggers, so they hold no core. That also keeps Ray from fusing the two steps.
        shares = flat_map(from_objects(list(enumerate(runs))), steps.read, 0, 1 + cores // _CORES_A_READER)
        return to_objects(flat_map(shares, steps.tag, self.model.threads, self.workers))

    def _run(self, scratch_parent: Path | None, take: Callable[[Path], object], with_bar: bool) -> None:
        pieces = [part for file in self.reader.files for part in slices.cut(self.reader, file)]
        total = sum(part.size for part in pieces)
        with (
            TemporaryDirectory(prefix=".parts-", dir=scratch_parent, ignore_cleanup_errors=True) as scratch,
            tqdm(total=total, unit="B", unit_scale=True, leave=False, disable=not with_bar) as bar,
            self._on_ray(),
        ):
            steps, line_counts = self._steps(Path(scratch)), {}
            if cut_by_lines := [part for part in pieces if part.offsets]:
                line_counts = dict(to_objects(flat_map(from_objects(cut_by_lines), steps.count, 1, self.workers)))
            numbered = slices.numbered(pieces, line_counts)
            runs = list(groups(numbered, lambda part: part.size + _BYTES_TO_OPEN_A_FILE, slices.SLICE_BYTES))
            for part in _in_order(self._shares(steps, runs), len(runs), bar.update):
                take(part)


def write_results(plan: Plan, model: ModelChoice, address: str | None, workers: int | None, in_parts: bool) -> None:
    job, reader, output = plan
    check_workers(2 if workers is None else workers, job.format)
    if job.format.write_folder:
        raise NerMtlError(f"{job.format.name} is written by one process; leave out --ray, or use jsonl")
    if not all(map(Path.is_file, reader.files)):
        raise NerMtlError("Ray's workers cannot read standard input or a pipe; name files or folders")
    if address and output is None:
        raise NerMtlError("a cluster needs --output, on storage that its nodes share")
    bulk = Bulk(job, model, reader, address, workers)
    if output and in_parts:
        bulk.write_folder(output)
    else:
        bulk.write_file(output)
