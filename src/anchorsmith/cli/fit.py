"""`anchorsmith fit`."""

from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.cli.running import run_task, show


@click.command()
@click.argument("source")
@options.of_task(v1.Spec.FIT)
@options.on_server
@options.as_json
def fit(source: str, server: str | None, as_json: bool, **spec: Any) -> None:
    """Fit anchors to the dataset at SOURCE."""
    show(run_task(v1.Spec.FIT, source, spec, server).result, as_json)
