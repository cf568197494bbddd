"""`anchorsmith fit`."""

from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, output
from anchorsmith.cli.help import command
from anchorsmith.cli.running import run_task


@command(
    "my-dataset",
    "my-dataset --for yolov5",
    "my-dataset --config yolov5s.yaml -o result.json -o report.html",
    "s3://sets/streets/7 --for yolov5 --server HOST:PORT --dataset streets --version 7",
)
@click.argument("source", type=options.PLACE)
@options.of_task(v1.Spec.FIT)
@options.on_server
@output.option(with_reports=True)
@output.metrics
@options.as_json
def fit(
    source: str, outputs: tuple[Path, ...], metrics_file: Path | None, as_json: bool, **spec: Any
) -> None:
    """Fit anchors to a dataset, and say whether they are worth changing to.

    SOURCE is the dataset's folder, one of its files, an archive, or an s3://, gs:// or az:// URL.
    Alone, it prints the anchors that fit best. With --for or --config, it says whether to change
    those in use.
    """
    output.show(run_task(v1.Spec.FIT, source, spec), as_json, outputs, metrics_file)
