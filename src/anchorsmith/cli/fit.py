"""`anchorsmith fit`."""

from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, render
from anchorsmith.cli.running import run_task


@click.command()
@click.argument("source")
@options.fitting
@options.reading
@options.on_server
@options.as_json
def fit(source: str, server: str | None, as_json: bool, **spec: Any) -> None:
    """Fit anchors to the dataset at SOURCE."""
    render.show(run_task(v1.Spec.FIT, source, spec, server).result, as_json)
