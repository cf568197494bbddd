"""`anchorsmith sweep`, `compare` and `report`."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, output
from anchorsmith.cli.help import command
from anchorsmith.cli.running import find_result, run_task
from anchorsmith.errors import invalid
from anchorsmith.results.earlier import is_name

DEFAULT_REPORT = Path("report.html")


@command("my-dataset --values 3-12", "my-dataset --for yolov5 --over size --values 320,640,1280")
@click.argument("source", type=options.PLACE)
@options.of_task(v1.Spec.SWEEP)
@options.on_server
@output.option()
@options.as_json
def sweep(source: str, outputs: tuple[Path, ...], as_json: bool, **spec: Any) -> None:
    """Score fits to SOURCE against the number of anchors, the input size or the method."""
    output.show(run_task(v1.Spec.SWEEP, source, spec), as_json, outputs)


@command(
    "datasets/v1 datasets/v2 --for yolov5",
    "6 7 --dataset streets --for yolov5 --server HOST:PORT --fail-on-refit",
)
@click.argument("a", type=options.PLACE)
@click.argument("b", type=options.PLACE)
@click.option("--fail-on-refit", is_flag=True, help="Exit with 1 if the verdict is to refit.")
@options.of_task(v1.Spec.COMPARE)
@options.on_server
@output.option()
@output.metrics
@options.as_json
def compare(
    a: str,
    b: str,
    fail_on_refit: bool,
    outputs: tuple[Path, ...],
    metrics_file: Path | None,
    as_json: bool,
    **spec: Any,
) -> None:
    """Say whether the dataset B needs other anchors than those fitted to the dataset A.

    Each is a source, or a version's full name. With --dataset, both are versions of that dataset.
    """
    comparison = run_task(v1.Spec.COMPARE, a, spec | {"other": b})
    output.show(comparison, as_json, outputs, metrics_file)
    if fail_on_refit and comparison.decision == v1.Comparison.REFIT:
        sys.exit(1)


@command("result.json -o report.html", "my-dataset --for yolov5 -o picture.png")
@click.argument("source", metavar="RESULT|SOURCE", type=options.PLACE)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=options.FILE,
    multiple=True,
    help="A .html page, or its picture as .png or .svg; repeat for more. [default: report.html]",
)
@output.force
@options.of_task(v1.Spec.FIT)
@options.on_server
def report(source: str, outputs: tuple[Path, ...], **spec: Any) -> None:
    """Draw an earlier RESULT, or a new fit to the dataset at SOURCE."""
    from anchorsmith.results.report import write_report

    if not outputs and DEFAULT_REPORT.exists():
        raise invalid(f"{DEFAULT_REPORT} exists; to replace it, name it with --output")
    for path in outputs:
        output.check_writable(path)
    given = [name for name, value in spec.items() if value is not None]
    if not (is_name(source) or _is_saved_result(source)):
        result = run_task(v1.Spec.FIT, source, spec)
    elif given:
        raise invalid(f"{source} is a finished result, so {given[0]} cannot change it")
    else:
        result = find_result(source)
    for path in outputs or [DEFAULT_REPORT]:
        write_report(result, path)
        click.echo(path)


def _is_saved_result(path: str) -> bool:
    """Whether a result or its job was saved in this file, by us or by grpcurl."""
    start = b""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            start = file.read(1 << 16).replace(b"\0", b"")
    return bool(re.search(rb'"(algorithm_?revision|resolved_?spec)"', start, re.IGNORECASE))
