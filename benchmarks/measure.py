"""Timing, and tables of results in Markdown."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

SECONDS_A_CASE, MOST_RUNS, LONG_SECONDS = 1.0, 25, 3.0
ANCHORSMITH = [sys.executable, "-m", "anchorsmith"]
# A child starts with its parent's peak memory, so a small process stands between them.
LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(bool(status))
"""


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The median seconds of the runs after the first, and the last result. Long work runs once."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < SECONDS_A_CASE and len(times) <= MOST_RUNS):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if times[0] > LONG_SECONDS:
            return times[0], result
    return statistics.median(times[1:]), result


def command(words: Sequence[object], runs: int = 1) -> tuple[float, float]:
    """The median seconds of a whole command, and the peak MB of its largest process."""
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, words)]
    measured = [tuple(map(float, subprocess.check_output(launch).split())) for _ in range(runs)]
    return statistics.median(seconds for seconds, _ in measured), max(mb for _, mb in measured)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2g}x"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
