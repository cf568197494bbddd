"""The one place where errors become gRPC statuses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.rpc import code_pb2, error_details_pb2, status_pb2
from grpc_status import rpc_status
from redis import RedisError

from anchorsmith.errors import AnchorsmithError, Reason

Context = grpc.aio.ServicerContext[Any, Any]


@asynccontextmanager
async def reporting(context: Context) -> AsyncIterator[None]:
    try:
        yield
    except AnchorsmithError as error:
        await _abort(context, error.reason, error.message)
    except RedisError:
        await _abort(context, Reason.UNAVAILABLE, "the service cannot reach Redis; try again")


async def _abort(context: Context, reason: Reason, message: str) -> None:
    # The message travels twice in headers, once percent-encoded, and they hold 8 kB in all.
    short = message.encode()[:1500].decode(errors="ignore")
    status = status_pb2.Status(code=code_pb2.Code.Value(reason.status), message=short)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=reason, domain="anchorsmith"))
    wire = rpc_status.to_status(status)
    await context.abort(wire.code, wire.details, wire.trailing_metadata)
