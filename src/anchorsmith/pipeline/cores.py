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
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from anchorsmith.errors import Reason, ServiceError

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 16
HAS_FORK = sys.platform == "linux" and hasattr(os, "fork")
NEW_PROCESSES_FROM_SECONDS = 1.0
"""New interpreters take a part of this to start. Less work is done in the program itself."""
KILLED = "a process that was reading files was killed, perhaps for lack of memory"

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]


def in_threads(
    function: Callable[[T], R], items: Sequence[T]
) -> AbstractContextManager[Iterator[R]]:
    """For work that releases the GIL."""
    workers = _workers(items)
    if workers < 2:
        return nullcontext(map(function, items))
    return _mapped(ThreadPoolExecutor(workers), function, items)


@contextmanager
def in_processes(function: Callable[[T], R], items: Sequence[T]) -> Iterator[Iterator[R]]:
    """For work that holds the GIL. The function and the items must be picklable.

    The processes end with the work, so nothing is left for a later fork or an exit to trip over.
    A fork is quickest, but only safe in a program with one thread. Any other gets new interpreters.
    """
    # A daemon, such as a data loader's worker, may not have children.
    is_parallel = _workers(items) > 1 and not multiprocessing.current_process().daemon
    can_fork = HAS_FORK and threading.active_count() == 1
    done = []
    if is_parallel and not can_fork:
        # The first item shows whether the rest are worth new interpreters.
        start = time.perf_counter()
        done = [function(items[0])]
        items = items[1:]
        is_long = (time.perf_counter() - start) * len(items) >= NEW_PROCESSES_FROM_SECONDS
        is_parallel = is_long and bool(sys.executable) and not hasattr(sys, "frozen")
    if not is_parallel:
        yield chain(done, map(function, items))
        return

    if can_fork:
        new_pool: Any = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("fork"))
    else:
        # Unlike the standard library's new interpreters, these do not run the user's script again.
        import loky

        new_pool = loky.ProcessPoolExecutor
    # A process gets all the items as it starts, which costs a fork nothing, and then only places.
    pool = new_pool(_workers(items), initializer=_inherit, initargs=(function, items, os.getpid()))
    with _mapped(pool, _run_inherited, range(len(items))) as results:
        yield chain(done, results)


@contextmanager
def _mapped(
    pool: Executor, function: Callable[[T], R], items: Sequence[T]
) -> Iterator[Iterator[R]]:
    """Ends the pool afterwards, without the work that has not begun."""
    with pool:
        futures = []
        try:
            futures += [pool.submit(function, item) for item in items]
            yield (future.result() for future in futures)
        except BrokenExecutor:
            raise ServiceError(Reason.WORK_FAILED, KILLED) from None
        finally:
            for future in futures:
                future.cancel()


def _workers(items: Sequence[object]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, len(items), MOST_WORKERS)


def _inherit(function: Callable[[Any], Any], items: Sequence[Any], parent: int) -> None:
    """Runs in the child. One that outlived its parent would hold the command's output open."""
    global _inherited
    _inherited = function, items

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
