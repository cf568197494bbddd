"""A connection to the service: TLS, the token, safe retries, and statuses turned into errors."""

import logging
import os
import re
import time
from collections.abc import Callable
from typing import Any

import grpc
from google.protobuf import any_pb2, empty_pb2, unknown_fields, wrappers_pb2

from anchorsmith.errors import (
    AnchorsmithError,
    InputError,
    Reason,
    ServiceError,
    error_for,
    invalid,
)
from anchorsmith.files import read_whole
from anchorsmith.spec import names
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub

PASSING = ("UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN", "DEADLINE_EXCEEDED")
"""What a restart gives, or a proxy that cuts a call."""
OUTAGE_SECONDS = 60.0
"""How long to keep trying a service that has answered before."""
SILENT_SECONDS = 1.0
"""A wait that is longer is logged, and a refused TLS handshake is given up."""

log = logging.getLogger("anchorsmith")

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


class Channel:
    def __init__(
        self,
        server: str,
        token: str,
        tls: bool | None,
        ca_cert: str | os.PathLike[str] | None,
        patience_seconds: float,
    ) -> None:
        if not (token.isascii() and token.isprintable()):
            raise invalid("the token must be printable ASCII")
        is_local = _is_local(server)
        if tls is None:
            tls = bool(ca_cert or (token and not is_local))
        # gRPC would follow `http_proxy` even to loopback, and with a token in the clear.
        may_use_proxy = not is_local and (tls or not token)
        options = [*OPTIONS.items(), ("grpc.enable_http_proxy", int(may_use_proxy))]
        if tls:
            trusted = grpc.ssl_channel_credentials(
                read_whole(ca_cert, 1 << 24) if ca_cert else None
            )
            self._channel = grpc.secure_channel(server, trusted, options)
        else:
            self._channel = grpc.insecure_channel(server, options)
        self.stub: Any = AnchorServiceStub(self._channel)
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        self.is_unreachable = False
        """Whether the last attempt found nothing to connect to."""
        self._server, self._patience, self._logged_for = server, patience_seconds, 0.0

    def call(self, method: str, request: Callable[[], object], timeout: float) -> Any:
        """Every method is safe to repeat, since a new job always carries a `request_id`."""
        start = time.monotonic()
        while True:
            try:
                reply = getattr(self.stub, method)(
                    request(), timeout=timeout, metadata=self.metadata
                )
            except grpc.RpcError as failure:
                self.pause_or_raise(failure, start)
            else:
                self.is_unreachable = False
                self._patience = max(self._patience, OUTAGE_SECONDS)
                return reply

    def pause_or_raise(self, failure: Any, failing_since: float) -> None:
        waited, is_tls = time.monotonic() - failing_since, "handshake" in str(failure.details())
        self.is_unreachable = "failed to connect" in str(failure.details())
        patience = SILENT_SECONDS if is_tls else self._patience
        if failure.code().name not in PASSING or waited > patience:
            raise self._error(failure) from None
        if waited > SILENT_SECONDS and self._logged_for != failing_since:
            self._logged_for = failing_since
            log.warning("Waiting up to %.0f s for the service at %s.", patience, self._server)
        time.sleep(0.2)

    def close(self) -> None:
        self._channel.close()

    def _error(self, failure: Any) -> AnchorsmithError:
        if reason := _reason(failure):
            return error_for(reason, failure.details())
        if failure.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
            return InputError(
                Reason.LIMIT_EXCEEDED, f"the request is too large: {failure.details()}"
            )
        return ServiceError(
            Reason.UNAVAILABLE,
            f"no answer from an anchorsmith service at {self._server}; check that it runs, and "
            f"whether it uses TLS ({failure.code().name}: {failure.details()})",
        )


def _is_local(server: str) -> bool:
    address = re.sub(r"^(dns:(//[^/]*/)?|ipv[46]:)", "", server)
    host = re.sub(r":\d+$", "", address)
    return address.startswith("unix:") or host in ("0.0.0.0", "[::]") or names.is_loopback(host)


def _reason(failure: Any) -> str:
    """From the `google.rpc.ErrorInfo` of a status, read by field number to spare a dependency."""
    status = dict(failure.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    fields: Any = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(status))
    for detail in (any_pb2.Any.FromString(each.data) for each in fields if each.field_number == 3):
        if detail.TypeName() == "google.rpc.ErrorInfo":
            return wrappers_pb2.StringValue.FromString(detail.value).value
    return ""
