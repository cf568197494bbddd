"""Spreads in-process work over this machine's cores.

Each function gives the results in order. Work starts at once, so the caller can do something else
meanwhile.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import lru_cache
from typing import Any, TypeVar

from anchorsmith.environment import PREFIX
from anchorsmith.errors import Reason, ServiceError

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 16
HELPERS_FROM_SECONDS = 0.5
"""Helpers take about half of this to start. Until there is this much work, it is done here."""
HELPERS_IDLE_SECONDS = 120
KILLED = "a process that was reading files was killed, perhaps for lack of memory"

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]
_seconds_of_work = 0.0


def in_threads(
    function: Callable[[T], R], items: Sequence[T]
) -> AbstractContextManager[Iterator[R]]:
    """For work that releases the GIL."""
    if (workers := _workers(items)) < 2:
        return nullcontext(map(function, items))
    return _mapped(ThreadPoolExecutor(workers), function, items)


def in_processes(
    function: Callable[[T], R], items: Sequence[T]
) -> AbstractContextManager[Iterator[R]]:
    """For work that holds the GIL. The function and the items must be picklable.

    A fork is quickest, but only safe in a program with one thread. Any other gets helpers.
    """
    if (workers := _workers(items)) < 2 or multiprocessing.current_process().daemon:
        return nullcontext(map(function, items))
    if threading.active_count() > 1 or sys.platform != "linux" or not hasattr(os, "fork"):
        return closing(_in_helpers(function, items))
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork"), _inherit, (function, items, os.getpid())
    )
    return _mapped(pool, _run_inherited, range(len(items)))


@contextmanager
def _mapped(
    pool: Executor, function: Callable[[T], R], items: Sequence[T]
) -> Iterator[Iterator[R]]:
    try:
        yield pool.map(function, items)
    except BrokenExecutor:
        raise ServiceError(Reason.WORK_FAILED, KILLED) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _in_helpers(function: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
    global _seconds_of_work
    if _seconds_of_work < HELPERS_FROM_SECONDS:
        start = time.perf_counter()
        first, items = function(items[0]), items[1:]
        _seconds_of_work += (time.perf_counter() - start) * len(items)
        yield first
    if _seconds_of_work < HELPERS_FROM_SECONDS or not sys.executable or hasattr(sys, "frozen"):
        yield from map(function, items)
        return
    settings = frozenset(each for each in os.environ.items() if each[0].startswith(PREFIX))
    try:
        yield from _helpers(settings).map(function, items)
    except BrokenExecutor:
        _helpers.cache_clear()
        raise ServiceError(Reason.WORK_FAILED, KILLED) from None


@lru_cache(1)
def _helpers(_settings: object) -> Any:
    """New interpreters, kept while the settings stay the same. Unlike the standard library's, they
    do not run the user's script again."""
    import loky

    workers = _workers(range(MOST_WORKERS))
    return loky.ProcessPoolExecutor(
        workers, timeout=HELPERS_IDLE_SECONDS, initializer=_serve, initargs=(os.getpid(),)
    )


def _workers(items: Sequence[object]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, len(items), MOST_WORKERS)


def _inherit(function: Callable[[Any], Any], items: Sequence[Any], parent: int) -> None:
    """Runs in the child, which gets its arguments through the fork and not by pickling."""
    global _inherited
    _inherited = function, items
    _serve(parent)


def _serve(parent: int) -> None:
    """A child that outlived its parent would hold the command's output open."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=end_with_parent, daemon=True).start()


def _run_inherited(place: int) -> Any:
    function, items = _inherited
    return function(items[place])
