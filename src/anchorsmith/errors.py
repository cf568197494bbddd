"""Errors, their stable reasons, and the gRPC status of each reason."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any

LONGEST_MESSAGE = 1500


class Reason(StrEnum):
    status: str
    """The name of the gRPC status code."""

    def __new__(cls, value: str, status: str = "") -> "Reason":
        reason = str.__new__(cls, value)
        reason._value_ = value
        reason.status = status
        return reason

    INVALID_REQUEST = "INVALID_REQUEST", "INVALID_ARGUMENT"
    NOT_FOUND = "NOT_FOUND", "NOT_FOUND"
    OUTSIDE_ROOTS = "OUTSIDE_ROOTS", "PERMISSION_DENIED"
    STORAGE_DENIED = "STORAGE_DENIED", "PERMISSION_DENIED"
    AMBIGUOUS_DATASET = "AMBIGUOUS_DATASET", "FAILED_PRECONDITION"
    BAD_DATASET = "BAD_DATASET", "FAILED_PRECONDITION"
    DATASET_CHANGED = "DATASET_CHANGED", "ABORTED"
    NO_BOXES = "NO_BOXES", "FAILED_PRECONDITION"
    TOO_FEW_SIZES = "TOO_FEW_SIZES", "FAILED_PRECONDITION"
    LIMIT_EXCEEDED = "LIMIT_EXCEEDED", "RESOURCE_EXHAUSTED"
    OVER_BUDGET = "OVER_BUDGET", "RESOURCE_EXHAUSTED"
    BUSY = "BUSY", "RESOURCE_EXHAUSTED"
    UNAUTHENTICATED = "UNAUTHENTICATED", "UNAUTHENTICATED"
    OTHER_PROJECT = "OTHER_PROJECT", "PERMISSION_DENIED"
    READ_ONLY = "READ_ONLY", "PERMISSION_DENIED"
    REQUEST_ID_REUSED = "REQUEST_ID_REUSED", "ALREADY_EXISTS"
    VERSION_CONFLICT = "VERSION_CONFLICT", "FAILED_PRECONDITION"
    VERSION_IN_USE = "VERSION_IN_USE", "FAILED_PRECONDITION"
    DEADLINE_EXCEEDED = "DEADLINE_EXCEEDED", "DEADLINE_EXCEEDED"
    CANCELLED = "CANCELLED", "CANCELLED"
    STORAGE_FAILED = "STORAGE_FAILED", "UNAVAILABLE"
    UNAVAILABLE = "UNAVAILABLE", "UNAVAILABLE"
    WORK_FAILED = "WORK_FAILED", "INTERNAL"


class AnchorsmithError(Exception):
    """Says what was wrong, where, and what to do next."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = printable(message[:LONGEST_MESSAGE])

    def __str__(self) -> str:
        return self.message


class InputError(AnchorsmithError, ValueError):
    """The request or the data is at fault; trying again will not help."""


class ServiceError(AnchorsmithError):
    """The service or the storage failed, was busy or could not be reached."""


def error_for(name: str, message: str) -> AnchorsmithError:
    """Rebuild an error that came over the wire."""
    reason = Reason.__members__.get(name, Reason.WORK_FAILED)
    is_passing = reason.status in ("UNAVAILABLE", "INTERNAL", "CANCELLED", "DEADLINE_EXCEEDED")
    if is_passing or reason == Reason.BUSY:
        return ServiceError(reason, message)
    return InputError(reason, message)


def invalid(message: str) -> InputError:
    return InputError(Reason.INVALID_REQUEST, message)


def bad_dataset(message: str) -> InputError:
    return InputError(Reason.BAD_DATASET, message)


def ambiguous(message: str) -> InputError:
    """For a dataset that can be read in more than one way. The message says how to choose."""
    return InputError(Reason.AMBIGUOUS_DATASET, message)


def printable(text: str) -> str:
    """Escape what a terminal would obey or protobuf would refuse, as in an odd file name."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


def some_of(names: list[str]) -> str:
    listed = ", ".join(names[:3])
    return f"{listed} and {len(names) - 3:,} more" if len(names) > 3 else listed


def where(problem: Any) -> str:
    """A problem's file, line and detail, as far as it has them."""
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file
    return f"{place}: {problem.detail}" if problem.detail else place


def exit_code(error: AnchorsmithError) -> int:
    return 2 if isinstance(error, InputError) else 3


def run_program(program: Callable[[], object]) -> None:
    """End with a message and an exit code. That is never 1, which says that a check failed."""
    try:
        program()
    except AnchorsmithError as error:
        _exit(f"Error: {error}", exit_code(error))
    except MemoryError:
        _exit("Error: out of memory", 3)
    except Exception:
        import traceback

        _exit(f"{traceback.format_exc()}Error: this is a fault in anchorsmith", 3)


def _exit(message: str, code: int) -> None:
    with suppress(OSError):
        print(message, file=sys.stderr)
    sys.exit(code)


@contextmanager
def needing_packages(feature: str, *packages: str) -> Iterator[None]:
    """Around what imports more than the light distribution, anchorsmith-client, installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = "install the full anchorsmith, with `pip install .` in its repository"
        if packages:
            remedy = f"run `pip install {' '.join(packages)}`"
        raise ModuleNotFoundError(
            f"{feature} needs {error.name}, which anchorsmith-client does not bring; {remedy}",
            name=error.name,
        ) from None


def within(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise invalid(f"{name} must be from {low:,} to {high:,}, not {value}")
