"""The jobs that a client is waiting for, which end when it is interrupted."""

import logging
import time
from typing import Any

from anchorsmith import v1
from anchorsmith.client.channel import PAUSE_SECONDS, Channel
from anchorsmith.errors import AnchorsmithError, Reason

CANCEL_SECONDS = 8
"""For all of them. Docker waits ten seconds after SIGTERM."""

log = logging.getLogger("anchorsmith")


class _AwaitedJob:
    name = ""
    """Empty until the service has answered."""

    def __init__(self, request: v1.CreateJobRequest, has_own_id: bool) -> None:
        self.request = request
        self.has_own_id = has_own_id


class Awaited:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._jobs = set[_AwaitedJob]()

    def create(self, request: v1.CreateJobRequest, has_own_id: bool, timeout: float) -> v1.Job:
        """Creates a job, which is awaited from before the service answers until it is forgotten."""
        awaited = _AwaitedJob(request, has_own_id)
        self._jobs.add(awaited)
        try:
            job: v1.Job = next(self._channel.replies("CreateJob", lambda: request, timeout))
        except Exception:
            self._jobs.discard(awaited)
            raise
        awaited.name = job.name
        return job

    def forget(self, name: str) -> None:
        self._jobs -= {job for job in self._jobs.copy() if job.name == name}

    def cancel_all(self) -> None:
        """A job with the user's own request id is deleted, so that the request can run again."""
        deadline = time.monotonic() + CANCEL_SECONDS

        def call(method: str, request: object) -> Any:
            left = max(deadline - time.monotonic(), PAUSE_SECONDS)
            return next(self._channel.replies(method, lambda: request, left, hurry_seconds=left))

        for job in self._jobs.copy():
            self._jobs.discard(job)
            if not job.name and self._channel.is_unreachable:
                continue
            try:
                # The job may exist though its creation was not answered. A repeat finds it.
                name = job.name or call("CreateJob", job.request).name
                if job.has_own_id:
                    call("DeleteJob", v1.DeleteJobRequest(name=name))
                else:
                    call("CancelJob", v1.CancelJobRequest(name=name))
            except AnchorsmithError as error:
                if error.reason != Reason.BUSY:
                    log.warning("Could not cancel %s; it may go on.", job.name or "the job")
