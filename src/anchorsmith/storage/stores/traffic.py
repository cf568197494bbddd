"""The requests of this process. They share one pool of threads, which bounds how many are open.

obstore's blocking calls on many threads take half the processor time of its asynchronous ones.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from typing import Any, TypeVar

from obstore.exceptions import BaseError

from anchorsmith.environment import Count, FromEnvironment, load
from anchorsmith.storage.stores.connection import status_of

T = TypeVar("T")
R = TypeVar("R")

SLOW_DOWN, PAUSE_SECONDS = ("429", "503"), 0.3


class _Settings(FromEnvironment, frozen=True):
    store_requests: Count = 512


class Traffic:
    def __init__(self) -> None:
        # Each request takes a socket, and the program needs some files for itself.
        files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else 1024
        self._at_once, self._answered = min(load(_Settings).store_requests, files // 2), 0
        self.pool = ThreadPoolExecutor(self._at_once, "anchorsmith-requests")

    def each(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Side by side, with the results in order. The first failure ends the rest."""
        results: list[Any] = [None] * len(items)
        left = deque(range(len(items)))

        def work() -> None:
            while True:
                try:
                    place = left.popleft()
                except IndexError:
                    return
                results[place] = function(items[place])

        try:
            for done in as_completed([self.pool.submit(work) for _ in items[: self._at_once]]):
                done.result()
        finally:
            left.clear()
        return results

    def patiently(self, request: Callable[[], R]) -> R:
        """A request that is told to slow down keeps its thread while it waits, so fewer are sent.

        It outlasts the client's own retries for as long as other requests get through.
        """
        while True:
            before = self._answered
            try:
                answer = request()
            except BaseError as error:
                if status_of(error) not in SLOW_DOWN or self._answered == before:
                    raise
                time.sleep(PAUSE_SECONDS)
            else:
                self._answered += 1
                return answer


_of_process, _starting = cache(lambda process: Traffic()), threading.Lock()


def shared() -> Traffic:
    with _starting:
        return _of_process(os.getpid())
