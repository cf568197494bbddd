"""`anchorsmith inspect`."""

import csv
import io
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, output
from anchorsmith.cli.help import command
from anchorsmith.cli.running import run_task
from anchorsmith.errors import error_for
from anchorsmith.files import write_whole
from anchorsmith.spec.options import MAX_PROBLEMS


@command("my-dataset --problems problems.csv")
@click.argument("source", type=options.PLACE)
@options.of_task(v1.Spec.INSPECT)
@click.option(
    "--problems",
    "problems_file",
    type=options.FILE,
    help="Write every problem of every split to this CSV file.",
)
@options.on_server
@output.option()
@options.as_json
def inspect(
    source: str,
    problems_file: Path | None,
    outputs: tuple[Path, ...],
    as_json: bool,
    **spec: Any,
) -> None:
    """Describe the dataset at SOURCE: its splits, classes, sizes and problems."""
    if problems_file:
        output.check_writable(problems_file)
        spec["problems"] = MAX_PROBLEMS
    inspection = run_task(v1.Spec.INSPECT, source, spec)
    if problems_file:
        write_whole(problems_file, _as_csv(inspection))
    output.show(inspection, as_json, outputs)
    if inspection.HasField("fault"):
        raise error_for(inspection.fault.reason, inspection.fault.message)


def _as_csv(inspection: v1.Inspection) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(("reason", "file", "line", "detail"))
    listed: set[tuple[str, str, int, str]] = set()
    for dataset in (inspection.dataset, *inspection.splits):
        found = [(p.reason, p.file, p.line, p.detail) for p in dataset.problems]
        for problem in found:
            reason, file, line, detail = problem
            # The chosen splits come twice: together, and each on its own.
            if problem not in listed:
                rows.writerow((reason, _as_text(file), line or "", _as_text(detail)))
        listed.update(found)
    # With the mark, a spreadsheet knows that it is UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
