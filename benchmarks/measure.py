"""Timing, and tables of results in Markdown."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

SECONDS_A_CASE = 1.5
FEWEST_RUNS, MOST_RUNS = 3, 25


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The median seconds of warm runs, and the last result. Work over 10 s runs once."""
    times: list[float] = []
    while len(times) <= FEWEST_RUNS or (sum(times) < SECONDS_A_CASE and len(times) <= MOST_RUNS):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        if times[0] > 10:
            return times[0], result
    return statistics.median(times[1:]), result


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2g}x"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
