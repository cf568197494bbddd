"""`anchorsmith fit`."""

from typing import Any

import click

from anchorsmith.cli import options, render
from anchorsmith.cli.progress import show_progress
from anchorsmith.result import to_json


@click.command()
@click.argument("source")
@options.fitting
@options.reading
@options.on_server
@options.as_json
def fit(source: str, server: str | None, as_json: bool, **spec: Any) -> None:
    """Fit anchors to the dataset at SOURCE."""
    with show_progress() as progress:
        if server:
            client = options.connect(server)
            job = client.submit(source, **spec)
            try:
                result = client.wait(job.name, progress).result
            except KeyboardInterrupt:
                client.cancel(job.name)
                raise
        else:
            from anchorsmith import local

            result = local.fit(source, progress=progress, **spec).message
    click.echo(to_json(result) if as_json else render.anchor_set(result))
