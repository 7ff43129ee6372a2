"""Errors that a user can mend. Commands print them without a traceback."""

import errno
from os import PathLike

# A full disk, a used-up quota, and a limit on the size of files.
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
NOT_UTF8 = "this is not UTF-8 text; save it as UTF-8"


class NerMtlError(Exception):
    """The message names the cause and, where it can, what to do."""


class InputError(NerMtlError):
    """A file that cannot be read as what it should be."""

    def __init__(self, path: str | PathLike[str], problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path, self.problem, self.line = path, problem, line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.problem}"
