"""Runs a task in this process or on a service, showing its progress."""

import os
import re
from typing import Any

from anchorsmith import v1
from anchorsmith.cli.options import connect
from anchorsmith.cli.progress import show_progress
from anchorsmith.names import DEFAULT_SERVER
from anchorsmith.options import to_spec


def run_task(task: v1.Spec.Task, source: str, options: Any, server: str | None) -> v1.Job:
    """A job that holds the task's outcome."""
    spec = to_spec(source, options, task)
    with show_progress() as progress:
        if server:
            return connect(server).run(spec, progress)
        from anchorsmith import local

        return local.run(spec, progress)


def find_result(reference: str, server: str | None) -> v1.AnchorSet:
    """From a saved file, or by the name of a result or of its job."""
    if os.path.exists(reference) or not re.fullmatch(r"projects/.*|[0-9a-f]{16}", reference):
        from anchorsmith.saved import load_result

        return load_result(reference)
    return connect(server or DEFAULT_SERVER).result(reference).message
