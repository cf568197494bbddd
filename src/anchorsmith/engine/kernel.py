"""How every kernel is compiled.

There is no fastmath, and sums that steer the search are integer sums. Results then do not depend
on the vector width of the processor, so a mixed fleet of workers gives one answer. Kernels are
serial because numba's thread pool does not survive the fork of a Celery worker.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy")
    return cast(Callable[P, R], compile_(function))
