"""`anchorsmith batch`."""

import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.cli.batch_file import Entry, read_entries
from anchorsmith.cli.help import command
from anchorsmith.client.signals import exiting_on_sigterm
from anchorsmith.errors import AnchorsmithError, Reason, exit_code, invalid
from anchorsmith.pipeline.local import InProcess
from anchorsmith.results.saved import to_json
from anchorsmith.spec.options import LOCATIONS, OPTIONS
from anchorsmith.spec.parsing import parse
from anchorsmith.spec.tasks import TASKS

if TYPE_CHECKING:
    from anchorsmith.client.client import Client

BY_FLAG = {options.flag_of(name).split("/")[0].removeprefix("--"): name for name in OPTIONS}
ECHOED: tuple[str, ...] = ("source", "dataset", "version")
CALLS_AT_ONCE = 16
BUSY_SECONDS = 600
"""How long an entry waits for room on a service that is at its limits."""


@command("datasets.yaml --for yolov5 > results.jsonl")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.of_task(v1.Spec.FIT)
@options.on_server
def batch(file: Path, server: str | None, **given: Any) -> None:
    """Fit every dataset that FILE lists, and print one JSON line for each, in order.

    Options here are the defaults for all of them. On a service, running it again fits only what
    has changed. The exit code is 0 only if all succeeded.
    """
    defaults = {name: value for name, value in given.items() if value is not None}
    entries, client = read_entries(file), options.connect(server) if server else None
    if client:
        # Fail once, and not once an entry, if the service is not there.
        next(client.versions(), None)

    def begin(entry: Entry) -> v1.Job:
        """Queues the entry's job on the service. In-process, it runs the job."""
        settings = defaults | _options(entry, file.parent)
        source = settings.pop("source")
        if client:
            return _start(client, source, settings)
        settings |= dict.fromkeys(("dataset", "version", "labels", "repin"))
        return InProcess().run(v1.Spec.FIT, source, settings)

    from concurrent.futures import ThreadPoolExecutor

    codes = []
    pool = ThreadPoolExecutor(CALLS_AT_ONCE)
    try:
        with exiting_on_sigterm():
            # All are queued at once, so that the service sees the backlog and can scale to it.
            jobs = [pool.submit(begin, entry) for entry in entries] if client else []
            for place, entry in enumerate(entries):
                line = {key: entry[key] for key in ECHOED if key in entry}
                try:
                    job = client.wait(jobs[place].result()) if client else begin(entry)
                    line |= {"state": "SUCCEEDED", "job": job.name, "cache_hit": job.cache_hit}
                    line["result"] = json.loads(to_json(job.result))
                    codes.append(0)
                except AnchorsmithError as error:
                    line["state"] = "FAILED"
                    line["error"] = {"reason": error.reason, "message": error.message}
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
    """Parsed as the command line's are, with paths from the file's folder."""
    parsed = {}
    for key, value in entry.items():
        name = BY_FLAG.get(key, key)
        if name != "source":
            TASKS[v1.Spec.FIT].refuse_others([name])
            value = parse(name, value)
        is_path = name in (*LOCATIONS, "config") and isinstance(value, str)
        parsed[name] = str(folder / value) if is_path and os.path.lexists(folder / value) else value
    if not isinstance(parsed.get("source"), str):
        raise invalid(f"the entry {entry} has no source")
    return parsed


def _start(client: "Client", source: str, settings: Entry) -> v1.Job:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            return client.start(v1.Spec.FIT, source, settings)
        except AnchorsmithError as error:
            if error.reason != Reason.BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.5)
