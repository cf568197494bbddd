"""A connection to the service: TLS, the token, safe retries, and statuses turned into errors."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc
from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError, Reason, error_for, invalid
from anchorsmith.files import read_whole
from anchorsmith.spec import names
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub

PASSING_CODES = ("UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN", "DEADLINE_EXCEEDED")
"""What a restart gives, or a proxy that cuts a call."""
OUTAGE_SECONDS = 60.0
"""How long to keep trying a service that has answered before."""
SILENT_SECONDS = 1.0
"""A wait that is longer is logged, and a refused TLS handshake is given up."""
PAUSE_SECONDS = 0.2
OPTIONS = {
    "grpc.max_receive_message_length": -1,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Pings notice a server that has gone silent in the middle of a watch.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
}

log = logging.getLogger("anchorsmith")


class Channel:
    def __init__(
        self,
        server: str,
        token: str,
        tls: bool | None,
        ca_cert: str | os.PathLike[str] | None,
        patience_seconds: float,
        busy_seconds: float,
    ) -> None:
        """The last two are how long to wait for a first answer, and for room on a busy service."""
        if not (token.isascii() and token.isprintable()):
            raise invalid("the token must be printable ASCII")
        is_local = _is_local(server)
        if tls is None:
            tls = bool(ca_cert or (token and not is_local))
        # gRPC would follow `http_proxy` even to loopback, and with a token in the clear.
        may_use_proxy = not is_local and (tls or not token)
        options = [*OPTIONS.items(), ("grpc.enable_http_proxy", int(may_use_proxy))]
        if tls:
            authority = read_whole(ca_cert, 1 << 24) if ca_cert else None
            credentials = grpc.ssl_channel_credentials(authority)
            self._channel = grpc.secure_channel(server, credentials, options)
        else:
            self._channel = grpc.insecure_channel(server, options)
        self._stub = AnchorServiceStub(self._channel)
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._server = server
        self._patience_seconds = patience_seconds
        self._busy_seconds = busy_seconds
        self._logged_at = 0.0
        self.is_unreachable = False
        """Whether the last attempt found nothing to connect to."""

    def replies(
        self,
        method: str,
        make_request: Callable[[], object],
        timeout: float | None = None,
        hurry_seconds: float = 0,
    ) -> Iterator[Any]:
        """Yields a call's reply, or each reply of a stream. A call that fails is made again.

        Every method is safe to repeat, since a new job always carries a `request_id`. `timeout` is
        for one attempt. With `hurry_seconds`, attempts go on for that long, and BUSY ends them.
        """
        waiting_since = time.monotonic()
        while True:
            try:
                answer = getattr(self._stub, method)(make_request(), timeout, self._metadata)
                for reply in [answer] if isinstance(answer, Message) else answer:
                    self.is_unreachable = False
                    self._patience_seconds = max(self._patience_seconds, OUTAGE_SECONDS)
                    yield reply
                    waiting_since = time.monotonic()
                return
            except grpc.RpcError as failure:
                self._pause_or_raise(failure, waiting_since, hurry_seconds)

    def close(self) -> None:
        self._channel.close()

    def _pause_or_raise(self, failure: Any, waiting_since: float, hurry_seconds: float) -> None:
        error = self._error(failure)
        details = str(failure.details())
        self.is_unreachable = "failed to connect" in details
        if error.reason == Reason.BUSY and not hurry_seconds:
            patience = self._busy_seconds
        elif failure.code().name not in PASSING_CODES:
            patience = 0
        elif "handshake" in details:
            patience = SILENT_SECONDS
        else:
            patience = hurry_seconds or self._patience_seconds

        now = time.monotonic()
        waited = now - waiting_since
        if waited >= patience:
            raise error from None
        if waited > SILENT_SECONDS and self._logged_at < waiting_since:
            self._logged_at = now
            log.warning("Waiting up to %.0f s for the service at %s.", patience, self._server)
        time.sleep(PAUSE_SECONDS)

    def _error(self, failure: Any) -> AnchorsmithError:
        """Returns the service's own error, or else one for what gRPC or a proxy says."""
        details = failure.details()
        status = dict(failure.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
        for detail in v1.Refusal.FromString(status).details:
            if detail.TypeName() == "google.rpc.ErrorInfo":
                return error_for(v1.Refusal.Info.FromString(detail.value).reason, details)
        code = failure.code().name
        if code == "RESOURCE_EXHAUSTED":
            return error_for(Reason.LIMIT_EXCEEDED, f"the request is too large: {details}")
        return error_for(
            Reason.UNAVAILABLE,
            f"no answer from an anchorsmith service at {self._server}; check that it runs, and "
            f"whether it uses TLS ({code}: {details})",
        )


def _is_local(server: str) -> bool:
    address = re.sub(r"^(dns:(//[^/]*/)?|ipv[46]:)", "", server)
    host = re.sub(r":\d+$", "", address)
    return address.startswith("unix:") or host in ("0.0.0.0", "[::]") or names.is_loopback(host)
