"""CPU time and peak memory of a call or a command. Memory is measured the Linux way."""

import ctypes
import re
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

# A child's peak memory starts at its parent's, so a small process does the measuring.
_MEASURE = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
if done.returncode not in (0, 3):  # a fit of fixed length need not be fit for use
    sys.exit(done.returncode)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cpu_seconds(work: Callable[[], Any], repeats: int = 1, calls: int = 1) -> float:
    """The time of one call, in the quickest of several runs of so many calls."""
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=calls)) / calls


def call_cost(work: Callable[[], Any]) -> Cost:
    """Memory is how far this process grows at its peak."""
    ctypes.CDLL(None).malloc_trim(0)  # memory freed earlier would be used again unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _peak_megabytes()
    return Cost(cpu_seconds(work), max(_peak_megabytes() - before, 0))


def command_cost(command: Sequence[Any], environment: Mapping[str, str] | None = None) -> Cost:
    """Memory is the peak of the whole process."""
    measured = [sys.executable, "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(measured, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def _peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
