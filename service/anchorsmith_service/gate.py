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

from anchorsmith.errors import AnchorsmithError, InputError, Reason, printable
from anchorsmith.server.jobs.budget import FULL
from anchorsmith_service.access import Access, Caller
from anchorsmith_service.metrics import CALL_SECONDS

Context = grpc.aio.ServicerContext[Any, Any]
KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
READING = ("Get", "List", "Watch", "Export", "ServerReflection")
"""How the methods that change nothing begin."""

log = logging.getLogger(__name__)


class Gate(grpc.aio.ServerInterceptor):
    def __init__(self, access: Access) -> None:
        self._access = access

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler, method = await continuation(handler_call_details), handler_call_details.method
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
                    self._access.caller(context.invocation_metadata())
                    yield each

        return handler._replace(**{kind: stream if handler.response_streaming else reply})

    @asynccontextmanager
    async def _guard(self, method: str, request: Any, context: Context) -> AsyncIterator[None]:
        start, reason, message, caller = time.perf_counter(), None, "", Caller()
        try:
            caller = self._access.caller(context.invocation_metadata())
            if caller.read_only and not method.startswith(READING):
                raise InputError(Reason.READ_ONLY, f"this token may only read, and not {method}")
            yield
        except AnchorsmithError as error:
            reason, message = error.reason, error.message
        except OutOfMemoryError:
            reason, message = Reason.BUSY, FULL
        except RedisError:
            reason, message = Reason.UNAVAILABLE, "the service cannot use its Redis; try again"
        code = reason.status if reason else "OK"
        CALL_SECONDS.labels(method, code).observe(time.perf_counter() - start)
        if code in ("UNAUTHENTICATED", "PERMISSION_DENIED"):
            log.warning("refused %s: %s", method, reason, extra=_who(caller, context))
        elif reason in (Reason.OVER_BUDGET, Reason.BUSY):
            log.warning("refused %s: %s", method, message, extra=_who(caller, context))
        elif method.startswith(("Delete", "Cancel")):
            name = printable(request.name[:400])
            log.info("%s %s: %s", method, name, reason or code, extra=_who(caller, context))
        if reason:
            await _abort(context, reason, message)


def _who(caller: Caller, context: Context) -> dict[str, str]:
    return {"caller": caller.token_name, "project": caller.project, "peer": context.peer()}


async def _abort(context: Context, reason: Reason, message: str) -> None:
    # The message travels twice in headers, once percent-encoded, and they hold 8 kB in all.
    short = message.encode()[:1500].decode(errors="ignore")
    status = status_pb2.Status(code=code_pb2.Code.Value(reason.status), message=short)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=reason, domain="anchorsmith"))
    wire = rpc_status.to_status(status)
    await context.abort(wire.code, wire.details, wire.trailing_metadata)
