"""`anchorsmith batch`."""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.cli.batch_file import Entry, read_entries
from anchorsmith.errors import AnchorsmithError, Reason, exit_code, invalid
from anchorsmith.options import LOCATIONS, to_spec
from anchorsmith.result import to_json

AT_ONCE = 16
BUSY_SECONDS = 600
"""How long an entry waits for room on a service that is at its limits."""


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.fitting
@options.reading
@options.on_server
def batch(file: Path, server: str | None, **given: Any) -> None:
    """Fit every dataset that FILE lists, and print one JSON line for each, in order.

    Options here are the defaults for all of them. On a service, running it again fits only what
    has changed. The exit code is 0 only if all succeeded.
    """
    defaults = {name: value for name, value in given.items() if value is not None}
    entries, run = read_entries(file), _runner(server)

    def attempt(entry: Entry) -> tuple[Entry, int]:
        line: Entry = {
            name: entry[name] for name in ("source", "dataset", "version") if name in entry
        }
        try:
            job = run(_located(defaults, entry, file.parent))
        except AnchorsmithError as error:
            failure = {"reason": error.reason, "message": error.message}
            return {**line, "state": "FAILED", "error": failure}, exit_code(error)
        done = {"state": "SUCCEEDED", "job": job.name, "cache_hit": job.cache_hit}
        return {**line, **done, "result": json.loads(to_json(job.result))}, 0

    from concurrent.futures import ThreadPoolExecutor

    codes = []
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        for line, code in (pool.map if server else map)(attempt, entries):
            click.echo(json.dumps(line))
            codes.append(code)
            if code:
                click.echo(f"Failed: {line['error']['message']}", err=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    click.echo(f"{codes.count(0):,} of {len(codes):,} succeeded", err=True)
    sys.exit(max(codes))


def _located(defaults: Entry, entry: Entry, folder: Path) -> Entry:
    """An entry's options, parsed as the command line's are, with paths from the file's folder."""
    parameters = {flag.lstrip("-"): p for p in batch.params for flag in (*p.opts, p.name or "")}
    parsed = dict(defaults)
    for key, value in entry.items():
        parameter = parameters.get(key)
        name = parameter.name if parameter and parameter.name else key
        if (
            name in (*LOCATIONS, "config")
            and isinstance(value, str)
            and os.path.lexists(folder / value)
        ):
            value = str(folder / value)
        elif parameter and isinstance(value, str) and not parameter.multiple:
            try:
                value = parameter.type(value)
            except click.BadParameter as error:
                raise invalid(f"{key} of {entry.get('source')}: {error.message}") from None
        parsed[name] = [int(v) for v in value if str(v).isdecimal()] if name == "strides" else value
    if not isinstance(parsed.get("source"), str):
        raise invalid(f"the entry {entry} has no source")
    return parsed


def _runner(server: str | None) -> Callable[[Entry], v1.Job]:
    client = options.connect(server) if server else None
    if client:
        # Fail once, and not once an entry, if the service is not there.
        next(client.versions(), None)

    def run(entry: Any) -> v1.Job:
        source = entry.pop("source")
        if not client:
            from anchorsmith import local

            own: Any = {k: v for k, v in entry.items() if k not in ("dataset", "version", "labels")}
            return local.run(to_spec(source, own))
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                return client.run(v1.Spec.FIT, source, entry)
            except AnchorsmithError as error:
                if error.reason != Reason.BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.5)

    return run
