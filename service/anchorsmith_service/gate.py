"""Every call but a health check passes here: its token is checked, its errors become statuses,
it is counted, and a refusal or a delete is logged."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from google.rpc import code_pb2, error_details_pb2, status_pb2
from grpc_status import rpc_status
from redis import OutOfMemoryError, RedisError

from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError, printable
from anchorsmith_service.access import Access, Caller
from anchorsmith_service.budget import FULL
from anchorsmith_service.metrics import CALL_SECONDS

Context = grpc.aio.ServicerContext[Any, Any]
KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
READING = ("Get", "List", "Watch", "Export", "ServerReflection")
"""How the methods that change nothing begin."""
DELETING = ("Delete", "Cancel", "Purge")

log = logging.getLogger(__name__)


class Gate(grpc.aio.ServerInterceptor):
    def __init__(self, access: Access) -> None:
        self._access = access

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        method = handler_call_details.method
        if handler is None or method.startswith("/grpc.health.v1.Health/"):
            return handler
        kind = next(kind for kind in KINDS if getattr(handler, kind))
        behaviour = getattr(handler, kind)
        name = method.rpartition("/")[2]

        async def reply(request: Any, context: Context) -> Any:
            async with self._guard(name, request, context):
                return await behaviour(request, context)

        async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
            async with (
                self._guard(name, request, context),
                aclosing(behaviour(request, context)) as replies,
            ):
                async for each in replies:
                    # The token may have been revoked since the stream began.
                    self._access.caller(context)
                    yield each

        return handler._replace(**{kind: stream if handler.response_streaming else reply})

    @asynccontextmanager
    async def _guard(self, method: str, request: Any, context: Context) -> AsyncIterator[None]:
        start = time.perf_counter()
        caller = Caller()
        refusal = None
        try:
            caller = self._access.caller(context)
            if caller.read_only and not method.startswith(READING):
                raise InputError(Reason.READ_ONLY, f"this token may only read, and not {method}")
            yield
        except AnchorsmithError as error:
            refusal = error
        except OutOfMemoryError:
            refusal = ServiceError(Reason.BUSY, FULL)
        except RedisError:
            refusal = ServiceError(
                Reason.UNAVAILABLE, "the service cannot use its Redis; try again"
            )

        reason = refusal and refusal.reason
        code = reason.status if reason else "OK"
        CALL_SECONDS.labels(method, code).observe(time.perf_counter() - start)
        who = {"caller": caller.token_name, "project": caller.project, "peer": context.peer()}
        if code in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
            log.warning("refused %s: %s", method, reason, extra=who)
        elif reason in (Reason.OVER_BUDGET, Reason.BUSY):
            log.warning("refused %s: %s", method, refusal, extra=who)
        elif method.startswith(DELETING):
            # A purge has filters in the place of a name.
            what = getattr(request, "name", None) or " ".join(str(request).split())
            log.info("%s %s: %s", method, printable(what[:400]), reason or code, extra=who)
        if refusal:
            await _abort(context, refusal.reason, refusal.message)


async def _abort(context: Context, reason: Reason, message: str) -> None:
    # The message travels twice in headers, once percent-encoded, and they hold 8 kB in all.
    short = message.encode()[:1500].decode(errors="ignore")
    status = status_pb2.Status(code=code_pb2.Code.Value(reason.status), message=short)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=reason, domain="anchorsmith"))
    wire = rpc_status.to_status(status)
    await context.abort(wire.code, wire.details, wire.trailing_metadata)
