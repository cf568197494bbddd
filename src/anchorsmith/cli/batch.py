"""`anchorsmith batch`."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.cli.batch_file import Entry, read_entries
from anchorsmith.cli.help import command
from anchorsmith.cli.running import connect, uses_service
from anchorsmith.client.signals import exiting_on_sigterm
from anchorsmith.errors import AnchorsmithError, exit_code, invalid
from anchorsmith.pipeline.local import InProcess
from anchorsmith.results.saved import to_json
from anchorsmith.spec.options import LOCATIONS, OPTIONS
from anchorsmith.spec.parsing import parse
from anchorsmith.spec.tasks import TASKS

NAME_OF_FLAG = {options.flag_of(name).split("/")[0].removeprefix("--"): name for name in OPTIONS}
ECHOED_KEYS: tuple[str, ...] = ("source", "dataset", "version")
CALLS_AT_ONCE = 16
BUSY_SECONDS = 600
"""How long an entry waits for room on a service that is at its limits."""


@command("datasets.yaml --for yolov5 > results.jsonl")
@click.argument("file", type=options.FILE)
@options.of_task(v1.Spec.FIT)
@options.on_server
def batch(file: Path, **given: Any) -> None:
    """Fit every dataset that FILE lists, and print one JSON line for each, in order.

    Options here are the defaults for all of them. On a service, running it again fits only what
    has changed. The exit code is 0 only if all succeeded.
    """
    from concurrent.futures import ThreadPoolExecutor

    defaults = {name: value for name, value in given.items() if value is not None}
    entries = read_entries(file)
    client = connect(BUSY_SECONDS) if uses_service() else None
    if client:
        # Fail once, and not once an entry, if the service is not there.
        next(client.versions(), None)

    def begin(entry: Entry) -> v1.Job:
        """Queues the entry's job on the service. In-process, it runs the job."""
        settings = defaults | _options(entry, file.parent)
        source = settings.pop("source")
        start = client.start if client else InProcess().run
        return start(v1.Spec.FIT, source, settings)

    codes = []
    pool = ThreadPoolExecutor(CALLS_AT_ONCE)
    try:
        with exiting_on_sigterm():
            # All are queued at once, so that the service sees the backlog and can scale to it.
            queued = [pool.submit(begin, entry) for entry in entries if client]
            for place, entry in enumerate(entries):
                line = {key: entry[key] for key in ECHOED_KEYS if key in entry}
                try:
                    job = client.wait(queued[place].result()) if client else begin(entry)
                    result = json.loads(to_json(job.result))
                    line.update(
                        state="SUCCEEDED", job=job.name, cache_hit=job.cache_hit, result=result
                    )
                    codes.append(0)
                except AnchorsmithError as error:
                    cause = {"reason": error.reason, "message": error.message}
                    line.update(state="FAILED", error=cause)
                    codes.append(exit_code(error))
                    click.echo(f"Failed: {error.message}", err=True)
                click.echo(json.dumps(line))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        if client:
            client.cancel_awaited()
    click.echo(f"{codes.count(0):,} of {len(codes):,} succeeded", err=True)
    sys.exit(max(codes))


def _options(entry: Entry, folder: Path) -> Entry:
    """Parses an entry as the command line would, with paths that start at the file's folder."""
    parsed = {}
    for key, value in entry.items():
        name = NAME_OF_FLAG.get(key, key)
        if name != "source":
            TASKS[v1.Spec.FIT].refuse_others([name])
            value = parse(name, value)
        is_path = name in (*LOCATIONS, "config") and isinstance(value, str)
        if is_path and os.path.lexists(folder / value):
            value = str(folder / value)
        parsed[name] = value
    if not isinstance(parsed.get("source"), str):
        raise invalid(f"the entry {entry} has no source")
    return parsed
