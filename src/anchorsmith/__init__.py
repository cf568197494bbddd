"""Anchor boxes for object detectors, from a dataset's annotations.

    result = anchorsmith.fit("path/to/dataset", detector="yolov5")
    print(result.verdict, result.anchors)

`fit`, `inspect`, `check`, `sweep` and `compare` run in this process, and their help lists their
options. `Client` runs the same on a service.

Names load on first use, so a program that only calls the service never imports numba, and one that
only fits in-process never imports gRPC.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError

if TYPE_CHECKING:
    from anchorsmith.client.client import Client
    from anchorsmith.pipeline.local import check, compare, fit, inspect, sweep
    from anchorsmith.results.outcome import Outcome
    from anchorsmith.results.result import Result

__version__ = "0.3.0"
__all__ = [
    "AnchorsmithError",
    "Client",
    "InputError",
    "Outcome",
    "Reason",
    "Result",
    "ServiceError",
    "check",
    "compare",
    "fit",
    "inspect",
    "sweep",
]

_HOMES = {"Client": "client.client", "Outcome": "results.outcome", "Result": "results.result"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'anchorsmith' has no attribute {name!r}")
    return getattr(import_module(f"anchorsmith.{_HOMES.get(name, 'pipeline.local')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
