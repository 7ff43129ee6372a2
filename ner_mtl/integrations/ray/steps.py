"""What Ray's workers do for `tag --ray`: read slices into shares of records, and tag each share into a file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ner_mtl._internal.streaming import groups
from ner_mtl.data.raw_text import Record, RecordReader
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.integrations.ray.model import StoredModel, load_stored
from ner_mtl.integrations.ray.slices import Slice, count_lines, read_slice
from ner_mtl.output.job import Job, characters
from ner_mtl.runtime.tagger import Tagger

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
    # Where the share's output is, once tagged.
    part: Path | None = None


@dataclass(frozen=True)
class Steps:
    reader: RecordReader
    # The driver's, so that files keep the names it was given.
    working_folder: Path
    share_characters: int
    model: StoredModel
    job_for: Callable[[Tagger], Job]
    scratch: Path

    def _inside_working_folder(self) -> chdir:
        if not self.working_folder.is_dir():
            raise InputError(self.working_folder, "a worker cannot find this folder; inputs must be on shared storage")
        return chdir(self.working_folder)

    def count(self, part: Slice) -> Iterable[tuple[Slice, int]]:
        with self._inside_working_folder():
            return [(part, count_lines(self.reader, part))]

    def read(self, numbered_run: tuple[int, list[Slice]]) -> Iterator[Share]:
        (run, slices), number, unreported, failure = numbered_run, 0, 0, None

        def on_bytes(count: int) -> None:
            nonlocal unreported
            unreported += count

        try:
            with self._inside_working_folder():
                records = (record for part in slices for record in read_slice(self.reader, part, on_bytes))
                for group in groups(records, characters, self.share_characters):
                    yield Share(run, number, group, unreported)
                    number, unreported = number + 1, 0
        except NerMtlError as error:
            failure = error
        yield Share(run, number, [], unreported, is_last=True, error=failure)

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
