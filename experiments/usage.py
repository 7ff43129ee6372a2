"""The time and memory that a command takes, with all the processes that it starts. Linux only."""

import os
import re
import subprocess
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

# OpenBLAS's own settings would override OMP_NUM_THREADS.
ONE_THREAD = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
ONE_THREAD |= {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    # The sum of the peaks of the processes that were alive together, at its highest.
    peak_mb: float
    halfway_peak_mb: float


def peak_megabytes(pid="self"):
    """From /proc, since getrusage would count the parent's memory too."""
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))) * 1024 / 1e6


def watch(command, **options):
    """Run a command on one thread. `options` go to Popen."""
    started, peaks, cpu = time.perf_counter(), [0.0], {}
    process = psutil.Popen(command, **{"env": ONE_THREAD, "stdout": subprocess.DEVNULL, **options})
    for tick in count():
        ended, status, waited_for = os.wait4(process.pid, os.WNOHANG)
        if ended:
            break
        if tick % 20 == 0:
            family = [process, *process.children(recursive=True)]
        memory = 0.0
        for member in family if tick % 20 == 0 or len(family) == 1 else ():
            with suppress(OSError, psutil.Error):
                memory += peak_megabytes(member.pid)
                cpu[member.pid] = sum(member.cpu_times()[:2])
        peaks.append(max(peaks[-1], memory))
        time.sleep(0.01)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    # The kernel's count is exact, but lacks the processes that nobody waited for, such as Ray's workers.
    cpu_seconds = max(waited_for.ru_utime + waited_for.ru_stime, sum(cpu.values()))
    return Usage(time.perf_counter() - started, cpu_seconds, peaks[-1], peaks[len(peaks) // 2])
