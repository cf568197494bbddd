"""A store's client and its errors.

Endpoints and credentials come from this process's environment. A store's error text can hold
keys, signatures and signed URLs, so only its status and code are passed on.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from typing import Any

import obstore
from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError

PREFIXES = {"s3": "AWS_", "gs": "GOOGLE_", "az": "AZURE_"}
CLIENT_OPTIONS = """
allow_http allow_invalid_certificates connect_timeout http1_only http2_only pool_idle_timeout
pool_max_idle_per_host proxy_ca_certificate proxy_excludes proxy_url randomize_addresses
read_timeout timeout user_agent
"""
# Plain HTTP is used only where the environment names such an endpoint.
DEFAULTS = {"allow_http": "true", "timeout": "30m", "read_timeout": "30s"}
RETRIES: Any = {
    "max_retries": 8,
    "retry_timeout": timedelta(seconds=30),
    "backoff": {
        "base": 2,
        "init_backoff": timedelta(seconds=0.1),
        "max_backoff": timedelta(seconds=0.3),
    },
}
FAILURES = (BaseError, OSError, UnicodeError)


def variables(url: str) -> dict[str, str]:
    """The environment's settings for this kind of store, in lower case and without the prefix."""
    prefix = PREFIXES[url.partition(":")[0]]
    return {
        name.removeprefix(prefix).lower(): value
        for name, value in os.environ.items()
        if name.startswith(prefix) and value
    }


def connect(url: str) -> Any:
    """One client serves a process, so that its connections stay open from shard to shard."""
    with translated(url):
        return _client(url, tuple(variables(url).items()), os.getpid())


@lru_cache(4)
def _client(url: str, settings: tuple[tuple[str, str], ...], process: int) -> Any:
    # Given any client option, obstore ignores all of the environment's.
    own = {name: value for name, value in settings if name in CLIENT_OPTIONS.split()}
    options: Any = DEFAULTS | own
    return obstore.store.from_url(url, client_options=options, retry_config=RETRIES)


def status_of(error: Exception) -> str:
    found = re.search(r"status code: (\d{3})", str(error))
    return found[1] if found else ""


@contextmanager
def translated(path: str) -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        raise ours(error, path) from None


def ours(error: Exception, path: str) -> AnchorsmithError:
    status, code = status_of(error), re.findall(r"<Code>(\w{1,40})</Code>", str(error))
    cause = " ".join([status, *code[:1]]).strip()
    if isinstance(error, PermissionDeniedError | UnauthenticatedError) or status in ("401", "403"):
        message = f"access to {path} was denied ({cause}); check the credentials"
        return InputError(Reason.STORAGE_DENIED, message)
    if isinstance(error, FileNotFoundError) or status == "404":
        return InputError(Reason.NOT_FOUND, f"there is nothing at {path} ({cause})")
    cause = cause or "no usable answer; check the endpoint, region, credentials and timeouts"
    return ServiceError(Reason.STORAGE_FAILED, f"cannot read {path}: {cause}")
