"""Spreads in-process work over this machine's cores.

Each function gives the results in order. Work starts at once, so the caller can do something else
meanwhile.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

from anchorsmith.errors import Reason, ServiceError
from anchorsmith.storage.base import IDLE_THREADS

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 16

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]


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
    """For work that holds the GIL. Where forking is not safe it runs here, one item at a time.

    Threads would be slower than that. Spawned processes would take longer to start than most
    datasets take to read, and would run the user's script again.
    """
    # tqdm leaves a sleeping thread behind in most programs that train models. It is harmless.
    threads = [
        thread
        for thread in threading.enumerate()
        if type(thread).__name__ != "TMonitor" and not thread.name.startswith(IDLE_THREADS)
    ]
    alone = len(threads) == 1 and not multiprocessing.current_process().daemon
    if (workers := _workers(items)) < 2 or not (
        alone and sys.platform == "linux" and hasattr(os, "fork")
    ):
        return nullcontext(map(function, items))
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork"), _inherit, (function, items)
    )
    return _mapped(pool, _run_inherited, range(len(items)))


@contextmanager
def _mapped(
    pool: Executor, function: Callable[[T], R], items: Sequence[T]
) -> Iterator[Iterator[R]]:
    try:
        yield pool.map(function, items)
    except BrokenExecutor:
        message = "a process that was reading files was killed, perhaps for lack of memory"
        raise ServiceError(Reason.WORK_FAILED, message) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _workers(items: Sequence[object]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, len(items), MOST_WORKERS)


def _inherit(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    """Runs in the child, which gets both arguments through the fork and not by pickling."""
    global _inherited
    _inherited = function, items
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A child that lived on would hold the command's output open."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_inherited(place: int) -> Any:
    function, items = _inherited
    return function(items[place])
