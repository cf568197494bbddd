"""`anchorsmith sweep`, `compare` and `report`."""

import os
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, render, render_studies  # noqa: F401 (it registers with `render.text`)
from anchorsmith.cli.running import find_result, is_result, run_task
from anchorsmith.errors import invalid


@click.command()
@click.argument("source")
@click.option("--over", metavar="anchors|size|method", help="What to vary. [default: anchors]")
@click.option("--values", type=options.words, metavar="A,B,C-D", help="Such as 3-12 or 320,640.")
@options.fitting
@options.reading
@options.on_server
@options.as_json
def sweep(source: str, server: str | None, as_json: bool, **spec: Any) -> None:
    """Score fits to SOURCE against the number of anchors, the input size or the method."""
    render.show(run_task(v1.Spec.SWEEP, source, spec, server).sweep, as_json)


@click.command()
@click.argument("a")
@click.argument("b")
@options.fitting
@options.reading
@options.on_server
@options.as_json
def compare(a: str, b: str, server: str | None, as_json: bool, **spec: Any) -> None:
    """Say whether the dataset B needs other anchors than those fitted to the dataset A."""
    render.show(run_task(v1.Spec.COMPARE, a, {**spec, "other": b}, server).comparison, as_json)


@click.command()
@click.argument("source", metavar="RESULT|SOURCE")
@click.option(
    "-o",
    "--output",
    "outputs",
    type=click.Path(dir_okay=False, path_type=Path),
    multiple=True,
    help="A .html page, or its picture as .png or .svg; repeat for more. [default: report.html]",
)
@options.fitting
@options.reading
@options.on_server
def report(source: str, outputs: tuple[Path, ...], server: str | None, **spec: Any) -> None:
    """Draw an earlier RESULT, or a new fit to the dataset at SOURCE."""
    from anchorsmith.report import write_report

    if not outputs and os.path.exists("report.html"):
        raise invalid("report.html exists; to replace it, name it with --output")
    if not is_result(source):
        result = run_task(v1.Spec.FIT, source, spec, server).result
    elif given := [
        name for name, value in spec.items() if value is not None and value is not False
    ]:
        raise invalid(f"{source} is a finished result, so {given[0]} cannot change it")
    else:
        result = find_result(source, server)
    for path in outputs or (Path("report.html"),):
        write_report(result, path)
        click.echo(path)
