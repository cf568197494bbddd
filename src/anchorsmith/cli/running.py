"""Runs a task in this process or on a service, showing its progress."""

import os
import re
from contextlib import suppress
from typing import Any

from anchorsmith import v1
from anchorsmith.cli.options import connect
from anchorsmith.cli.progress import show_progress
from anchorsmith.pipeline.local import InProcess
from anchorsmith.results.saved import load_result
from anchorsmith.verbs import Verbs


def runner(server: str | None) -> Verbs:
    return connect(server) if server else InProcess()


def run_task(task: v1.Spec.Task, source: str, options: Any, server: str | None) -> v1.Job:
    """A job that holds the task's outcome."""
    with show_progress() as progress:
        return runner(server).run(task, source, options, progress)


def is_result(reference: str) -> bool:
    """Whether this names a result or its job, or is a file that one was saved in."""
    if not os.path.isfile(reference):
        return _is_name(reference)
    with suppress(OSError), open(reference, "rb") as file:
        start = file.read(1 << 16).replace(b"\0", b"")
        return bool(re.search(rb'"(algorithm_?revision|resolved_?spec)"', start, re.IGNORECASE))
    return False


def find_result(reference: str, server: str | None) -> v1.AnchorSet:
    if _is_name(reference):
        return connect(server).result(reference).message
    return load_result(reference)


def _is_name(reference: str) -> bool:
    named = re.fullmatch(r"projects/[^/]+/(jobs|anchorSets)/[^/]+|[0-9a-f]{16}", reference)
    return bool(named) and not os.path.exists(reference)
