"""A store's client, the threads that its requests run on, and its errors.

Endpoints and credentials come from this process's environment. A store's error text can hold
keys, signatures and signed URLs, so only its status and code are passed on.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, lru_cache
from typing import Any

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError

from anchorsmith.environment import Count, FromEnvironment, load
from anchorsmith.errors import InputError, Reason, ServiceError

PREFIXES = {"s3": "AWS_", "gs": "GOOGLE_", "az": "AZURE_"}
CLIENT_OPTIONS = """
allow_http allow_invalid_certificates connect_timeout http1_only http2_only pool_idle_timeout
pool_max_idle_per_host proxy_ca_certificate proxy_excludes proxy_url randomize_addresses
read_timeout timeout user_agent
"""
# Plain HTTP is used only where the environment names such an endpoint.
DEFAULT_OPTIONS = {"allow_http": "true", "timeout": "30m", "read_timeout": "30s"}
FAILURES = (BaseError, OSError, UnicodeError)

FIRST_CONTACT_SECONDS = 2
"""How long the first request to a store is retried. A wrong endpoint should fail quickly."""
PATIENCE_SECONDS = 60
"""How long any later request is retried. One that waits keeps its thread, so a store that says to
slow down gets fewer requests."""


class StoreSettings(FromEnvironment, frozen=True):
    store_requests: Count = 512


def variables(url: str) -> dict[str, str]:
    """The environment's settings for this kind of store, in lower case and without the prefix."""
    prefix = PREFIXES[url.partition(":")[0]]
    return {
        name.removeprefix(prefix).lower(): value
        for name, value in os.environ.items()
        if name.startswith(prefix) and value
    }


def connect(url: str, is_first_contact: bool = False) -> Any:
    """Returns the bucket's client. A process keeps it, so that its connections stay open."""
    retry_seconds = FIRST_CONTACT_SECONDS if is_first_contact else PATIENCE_SECONDS
    with translated(url):
        return _client(url, tuple(variables(url).items()), retry_seconds, os.getpid())


@lru_cache(8)
def _client(
    url: str, settings: tuple[tuple[str, str], ...], retry_seconds: int, process: int
) -> Any:
    # Given any client option, obstore ignores all of the environment's.
    given = {name: value for name, value in settings if name in CLIENT_OPTIONS.split()}
    options: Any = DEFAULT_OPTIONS | given
    patience = timedelta(seconds=retry_seconds)
    retries: Any = {
        "max_retries": 1000,
        "retry_timeout": patience,
        "backoff": {"base": 2, "init_backoff": timedelta(seconds=0.1), "max_backoff": patience / 8},
    }
    return obstore.store.from_url(url, client_options=options, retry_config=retries)


def request_threads() -> ThreadPoolExecutor:
    """All requests of a process run on these, which bounds how many are open.

    obstore's blocking calls on many threads take half the processor time of its asynchronous ones.
    """
    return _threads_of(os.getpid())


@cache
def _threads_of(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_most_requests(), "anchorsmith-requests")


def _most_requests() -> int:
    # Each request takes a socket, and the program needs some files for itself.
    open_files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else 1024
    return min(load(StoreSettings).store_requests, open_files // 2)


def side_by_side(request: Callable[[str], Any], paths: Sequence[str]) -> list[Any]:
    """Returns the answer for each path, in order. The first failure ends the rest.

    Each thread takes paths until none is left, which costs less than a future for each.
    """
    answers = {}
    waiting = iter(paths)

    def take_paths() -> None:
        for path in waiting:
            answers[path] = request(path)

    threads = [request_threads().submit(take_paths) for _ in paths[: _most_requests()]]
    try:
        for thread in as_completed(threads):
            thread.result()
    finally:
        # This leaves no path for the threads that are still running.
        list(waiting)
    return [answers[path] for path in paths]


def status_of(error: Exception) -> str:
    """The HTTP status in one of obstore's errors, if it has one."""
    found = re.search(r"status code: (\d{3})", str(error))
    return found[1] if found else ""


@contextmanager
def translated(path: str) -> Iterator[None]:
    """Raises a store's errors as ours."""
    try:
        yield
    except FAILURES as error:
        raise translate(error, path) from None


def translate(error: Exception, path: str) -> Exception:
    status = status_of(error)
    codes = re.findall(r"<Code>(\w{1,40})</Code>", str(error))
    cause = " ".join([status, *codes[:1]]).strip()
    if isinstance(error, PermissionDeniedError | UnauthenticatedError) or status in ("401", "403"):
        message = f"access to {path} was denied ({cause}); check the credentials"
        return InputError(Reason.STORAGE_DENIED, message)
    if isinstance(error, FileNotFoundError) or status == "404":
        return InputError(Reason.NOT_FOUND, f"there is nothing at {path} ({cause})")
    cause = cause or "no usable answer; check the endpoint, region, credentials and timeouts"
    return ServiceError(Reason.STORAGE_FAILED, f"cannot read {path}: {cause}")
