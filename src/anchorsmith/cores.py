"""Spreads the work of an in-process fit over this machine's cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 16

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]


@contextmanager
def spread(function: Callable[[T], R], items: Sequence[T], *, fork: bool) -> Iterator[Iterator[R]]:
    """The results in order. Work starts at once, so the caller can do something else meanwhile.

    With `fork`, for work that holds the GIL, processes are used where forking is safe. Spawned ones
    would take longer to start than most datasets take to read, and would rerun the user's script.
    """
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, len(items), MOST_WORKERS)
    if workers < 2:
        yield map(function, items)
        return
    pool: Executor
    if fork and _can_fork():
        context = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(workers, context, _inherit, (function, items))
        results = pool.map(_run_inherited, range(len(items)))
    else:
        pool = ThreadPoolExecutor(workers)
        results = pool.map(function, items)
    try:
        yield results
    finally:
        pool.shutdown(cancel_futures=True)


def _can_fork() -> bool:
    alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return sys.platform == "linux" and hasattr(os, "fork") and alone


def _inherit(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    """Runs in the child, which gets both arguments through the fork and not by pickling."""
    global _inherited
    _inherited = function, items
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_inherited(place: int) -> Any:
    function, items = _inherited
    return function(items[place])
