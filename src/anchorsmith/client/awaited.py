"""The jobs that a client is waiting for, which end when it is interrupted."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc

from anchorsmith import v1
from anchorsmith.client.channel import PASSING, Channel

CANCEL_SECONDS = 8
"""For all of them. Docker waits ten seconds after SIGTERM."""

log = logging.getLogger("anchorsmith")


@dataclass(eq=False)
class Entry:
    request: v1.CreateJobRequest
    has_own_id: bool
    name: str = ""
    """Empty until the service has answered."""


class Awaited:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._entries = channel, set[Entry]()

    def create(self, request: v1.CreateJobRequest, has_own_id: bool, timeout: float) -> v1.Job:
        """Creates a job, which is awaited from before the service answers until it is forgotten."""
        entry = Entry(request, has_own_id)
        self._entries.add(entry)
        try:
            job: v1.Job = self._channel.call("CreateJob", lambda: request, timeout)
        except Exception:
            self._entries.discard(entry)
            raise
        entry.name = job.name
        return job

    def forget(self, name: str) -> None:
        self._entries -= {entry for entry in self._entries.copy() if entry.name == name}

    @contextmanager
    def cancelling_on_interrupt(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            self.cancel_all()
            raise

    def cancel_all(self) -> None:
        """A job with the user's own request id is deleted, so that the request can run again."""
        deadline = time.monotonic() + CANCEL_SECONDS
        for entry in self._entries.copy():
            self._entries.discard(entry)
            if not entry.name and self._channel.is_unreachable:
                continue
            try:
                # The job may exist though its creation was not answered. A repeat finds it.
                name = entry.name or self._call("CreateJob", entry.request, deadline).name
                if entry.has_own_id:
                    self._call("DeleteJob", v1.DeleteJobRequest(name=name), deadline)
                else:
                    self._call("CancelJob", v1.CancelJobRequest(name=name), deadline)
            except grpc.RpcError:
                log.warning("Could not cancel %s; it may go on.", entry.name or "the job")

    def _call(self, method: str, request: object, deadline: float) -> Any:
        while True:
            try:
                left = max(deadline - time.monotonic(), 0.2)
                return getattr(self._channel.stub, method)(request, left, self._channel.metadata)
            except grpc.RpcError as failure:
                if failure.code().name not in PASSING or time.monotonic() > deadline:
                    raise
            time.sleep(0.2)
