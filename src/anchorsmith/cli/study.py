"""`anchorsmith sweep`, `compare` and `report`."""

import os
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, output
from anchorsmith.cli.help import command
from anchorsmith.cli.running import find_result, is_result, run_task
from anchorsmith.errors import invalid


@command("my-dataset --values 3-12", "my-dataset --for yolov5 --over size --values 320,640,1280")
@click.argument("source", type=options.PLACE)
@options.of_task(v1.Spec.SWEEP)
@options.on_server
@output.option()
@options.as_json
def sweep(
    source: str, server: str | None, outputs: tuple[Path, ...], as_json: bool, **spec: Any
) -> None:
    """Score fits to SOURCE against the number of anchors, the input size or the method."""
    output.show(run_task(v1.Spec.SWEEP, source, spec, server).sweep, as_json, outputs)


@command("datasets/v1 datasets/v2 --for yolov5")
@click.argument("a", type=options.PLACE)
@click.argument("b", type=options.PLACE)
@options.of_task(v1.Spec.COMPARE)
@options.on_server
@output.option()
@options.as_json
def compare(
    a: str, b: str, server: str | None, outputs: tuple[Path, ...], as_json: bool, **spec: Any
) -> None:
    """Say whether the dataset B needs other anchors than those fitted to the dataset A."""
    output.show(
        run_task(v1.Spec.COMPARE, a, {**spec, "other": b}, server).comparison, as_json, outputs
    )


@command("result.json -o report.html", "my-dataset --for yolov5 -o picture.png")
@click.argument("source", metavar="RESULT|SOURCE", type=options.PLACE)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=click.Path(dir_okay=False, path_type=Path),
    multiple=True,
    help="A .html page, or its picture as .png or .svg; repeat for more. [default: report.html]",
)
@output.force
@options.of_task(v1.Spec.FIT)
@options.on_server
def report(source: str, outputs: tuple[Path, ...], server: str | None, **spec: Any) -> None:
    """Draw an earlier RESULT, or a new fit to the dataset at SOURCE."""
    from anchorsmith.results.report import write_report

    if not outputs and os.path.exists("report.html"):
        raise invalid("report.html exists; to replace it, name it with --output")
    for path in outputs:
        output.check_writable(path)
    if not is_result(source):
        result = run_task(v1.Spec.FIT, source, spec, server).result
    elif given := [name for name, value in spec.items() if value is not None]:
        raise invalid(f"{source} is a finished result, so {given[0]} cannot change it")
    else:
        result = find_result(source, server)
    for path in outputs or (Path("report.html"),):
        write_report(result, path)
        click.echo(path)
