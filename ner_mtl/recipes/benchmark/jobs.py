"""A benchmark's processes, each with a log. They end when the benchmark is stopped."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from ner_mtl._internal.files import lock


class Jobs:
    def __init__(self) -> None:
        self.is_stopped = False
        self._started: list[subprocess.Popen[bytes]] = []
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self.is_stopped = True
        for process in self._started:
            process.terminate()

    def run(self, arguments: Sequence[str], log: Path, environment: Mapping[str, str]) -> str | None:
        """Run `python -m ARGUMENTS`, from any thread. Returns why it failed, if it did."""
        with self._starting:
            if self.is_stopped:
                return "stopped"
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("ab") as output:
                # The process inherits the lock, and holds it even if it outlives a killed benchmark.
                if lock(output) is False:
                    return f"another process is still working on it (see {log})"
                output.truncate(0)
                command, variables = [sys.executable, "-m", *arguments], {**os.environ, **environment}
                self._started.append(process := subprocess.Popen(command, stdout=output, stderr=output, env=variables))
        if not (code := process.wait()):
            return None
        with log.open("a", encoding="utf-8") as ending:  # fails if a full disk left the process no room to say so
            print(f"exit code {code}", file=ending)
        messages = re.findall("^error: (.*)", log.read_text("utf-8", "replace"), re.MULTILINE)
        return f"{messages[-1] if messages else f'exit code {code}'} (see {log})"
