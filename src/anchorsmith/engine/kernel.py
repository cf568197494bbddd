"""How every kernel is compiled, and the constants that kernels share.

There is no fastmath, and sums that steer the search are integer sums. Results then do not depend
on the vector width of the processor, so a mixed fleet of workers gives one answer. Kernels are
serial because numba's thread pool does not survive the fork of a Celery worker.
"""

import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache

P = ParamSpec("P")
R = TypeVar("R")

UNIT = np.float32(2**29)
"""A score of 1 in fixed point. A weighted mean of scores then fits in an int32."""

# A plain 0.0 would turn a whole loop to float64, which has half as many lanes in a vector.
ZERO = np.float32(0)
HALF = np.float32(0.5)
ONE = np.float32(1)

# The rows of sizes and of a table, and the columns of anchors. `table[:WEIGHT]` is the sizes.
WIDTH = 0
HEIGHT = 1
WEIGHT = 2


class _ForgivingCache(FunctionCache):
    """A full disk, or a file that it cut short, costs time and nothing else."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compiles the function on its first call, and keeps the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # With nowhere to write, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _ForgivingCache(function)  # type: ignore[attr-defined, no-untyped-call]
    return cast(Callable[P, R], compiled)


class _CompileNotice(event.Listener):
    """Compiling is a long silence, so say once that it is happening."""

    said = False

    def on_start(self, compiling: event.Event) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith(__package__)
        if ours and not self.said:
            self.said = True
            logging.getLogger("anchorsmith").warning(
                "Compiling some numerical code. That takes a few seconds, and later runs reuse it."
            )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
