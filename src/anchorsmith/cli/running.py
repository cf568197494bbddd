"""Chooses between this process and a service, and runs a task there with its progress shown."""

from typing import TYPE_CHECKING, Any

import click

from anchorsmith import v1
from anchorsmith.cli.options import CONNECTION
from anchorsmith.cli.progress import show_progress
from anchorsmith.pipeline.local import InProcess
from anchorsmith.results.earlier import is_name
from anchorsmith.results.saved import load_result
from anchorsmith.spec import names
from anchorsmith.spec.tasks import TASKS

if TYPE_CHECKING:
    from anchorsmith.client.client import Client


def connect(busy_seconds: float = 0) -> "Client":
    """Returns a client that follows the command's flags, and is closed when the command ends."""
    from anchorsmith.client.client import Client

    context = click.get_current_context()
    connection = {name: context.meta[name] for name in CONNECTION}
    return context.with_resource(Client(**connection, busy_seconds=busy_seconds))


def uses_service(*sources: object) -> bool:
    """Whether the command was given a service, or the name of a version, and not --local."""
    flags = click.get_current_context().meta
    is_asked = flags["server"] or any(map(names.is_version, sources))
    return bool(is_asked) and not flags["local"]


def run_task(task: v1.Spec.Task, source: str, options: dict[str, Any]) -> Any:
    """Returns the task's outcome, as a message."""
    runner = connect() if uses_service(source, options.get("other")) else InProcess()
    with show_progress() as progress:
        return getattr(runner.run(task, source, options, progress), TASKS[task].outcome)


def find_result(reference: str, options: dict[str, Any] | None = None) -> v1.AnchorSet:
    """Returns the result in a file, or on the service. `options` are those of a check."""
    options = options or {}
    if is_name(reference) or options.get("dataset"):
        return connect().find_result(reference, options).message
    return load_result(reference)
