"""The commands that manage jobs on a service."""

from itertools import islice
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, output
from anchorsmith.cli.help import command
from anchorsmith.cli.progress import describe, show_progress
from anchorsmith.cli.running import connect
from anchorsmith.errors import invalid, printable
from anchorsmith.results.history import history_table
from anchorsmith.results.saved import to_json
from anchorsmith.results.tables import table
from anchorsmith.results.text import text


@command("my-dataset --for yolov5 --dataset streets --version 7")
@click.argument("source", type=options.PLACE)
@options.of_task(v1.Spec.FIT)
@options.server
@options.as_json
def submit(source: str, as_json: bool, **spec: Any) -> None:
    """Queue a fit on the service and print the job's name."""
    job = connect().submit(source, **spec)
    click.echo(to_json(job) if as_json else job.name)


@command("JOB -o result.json")
@click.argument("job")
@options.server
@output.option(with_reports=True)
@options.as_json
def get(job: str, outputs: tuple[Path, ...], as_json: bool) -> None:
    """Print a job as it stands: how each stage went, and its result if it has one."""
    _print(connect().get(job), as_json, outputs)


@command("JOB")
@click.argument("job")
@options.server
@output.option(with_reports=True)
@options.as_json
def watch(job: str, outputs: tuple[Path, ...], as_json: bool) -> None:
    """Follow a job to its end. The exit code is the job's."""
    from anchorsmith.client.client import succeeded

    with show_progress() as progress:
        for snapshot in connect().watch(job):
            if snapshot.state == v1.Job.RUNNING:
                progress(snapshot.progress)
    if snapshot.state == v1.Job.SUCCEEDED:
        _print(snapshot, as_json, outputs)
    elif as_json:
        _print(snapshot, as_json, ())
    succeeded(snapshot)


@command("JOB")
@click.argument("job")
@options.server
@options.as_json
def cancel(job: str, as_json: bool) -> None:
    """Stop a job."""
    stopped = connect().cancel(job)
    click.echo(to_json(stopped) if as_json else f"{stopped.name}: {_state(stopped)}")


@command("--state failed --label team=vision")
@click.option(
    "--state", "states", multiple=True, help="List only jobs in this state, such as failed."
)
@options.named("labels", "dataset", "version")
@options.limit
@options.server
@options.as_json
def jobs(limit: int, as_json: bool, **filters: Any) -> None:
    """List jobs, newest first."""
    found = list(islice(connect().jobs(**filters), limit))
    if as_json:
        click.echo(to_json(v1.ListJobsResponse(jobs=found)))
        return
    rows = [
        [job.name, _state(job), f"{job.create_time.ToDatetime():%F %T}", printable(job.spec.source)]
        for job in found
    ]
    click.echo(table([["Job", "State", "Created, UTC", "Source"], *rows], range(4)))


def _print(job: v1.Job, as_json: bool, outputs: tuple[Path, ...]) -> None:
    outcome = None
    if job.state == v1.Job.SUCCEEDED:
        outcome = getattr(job, str(job.WhichOneof("outcome")))
        output.save(outcome, outputs)
    elif outputs:
        raise invalid(f"{job.name} has nothing to save: its state is {_state(job)}")
    if as_json:
        click.echo(to_json(job))
        return
    click.echo(f"{job.name}: {_state(job)}")
    if job.creator:
        click.echo(f"Created by {job.creator}")
    if job.obstacle:
        click.echo(f"Waiting: {printable(job.obstacle)}")
    if job.HasField("error"):
        click.echo(job.error.message)
    if history := history_table(job):
        click.echo(f"\n{history}")
    if outcome:
        click.echo(f"\n{text(outcome)}")


def _state(job: v1.Job) -> str:
    if job.state == v1.Job.RUNNING:
        return describe(job.progress)
    state = v1.Job.State.Name(job.state).lower()
    return f"{state}, from the cache" if job.cache_hit else state
