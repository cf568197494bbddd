"""How every kernel is compiled.

There is no fastmath, and sums that steer the search are integer sums. Results then do not depend
on the vector width of the processor, so a mixed fleet of workers gives one answer. Kernels are
serial because numba's thread pool does not survive the fork of a Celery worker.
"""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy")
    return cast(Callable[P, R], compile_(function))


class _CompileNotice(event.Listener):
    """Compiling is a long silence, so say once that it is happening."""

    said = False

    def on_start(self, compiling: event.Event) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith(__package__)
        if ours and not self.said:
            self.said = True
            logging.getLogger("anchorsmith").warning(
                "Compiling the engine for this machine. That takes a few seconds, once."
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
