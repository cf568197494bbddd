"""Prints an outcome, and saves it where --output and --metrics say."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import click
from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.cli.options import FILE, Decorator, remembered
from anchorsmith.errors import invalid
from anchorsmith.files import write_whole
from anchorsmith.results.outcome import Outcome
from anchorsmith.results.saved import REPORT_SUFFIXES, to_json
from anchorsmith.results.text import text

LARGEST_BYTES = 64 << 20
OUR_STARTS = re.compile(rb"Drawn by anchorsmith|^\xef\xbb\xbfreason,file,line,detail\r")
"""What a report and a list of problems have near their start."""
OUR_METRICS = re.compile(rb'\{(\s*"anchors\.[\w.]+": [-+.\de]+,?)+\s*\}\s*')

# It is read first, since the checks of other flags depend on it.
force = remembered(
    "--force", is_flag=True, is_eager=True, help="Write over a file that is not from anchorsmith."
)


def option(with_reports: bool = False) -> Decorator:
    """The flags --output and --force."""
    suffixes = [".json"]
    help = "Also save a .json file."
    if with_reports:
        suffixes += REPORT_SUFFIXES
        help = "Also save a .json file, or a report as .html, .png or .svg. Repeat for more."

    def check(context: click.Context, _: object, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        if context.resilient_parsing:
            return paths
        for path in paths:
            if path.suffix.lower() not in suffixes:
                ends = " or ".join(suffixes)
                raise invalid(f"--output must end in {ends}; `anchorsmith apply` edits a model")
            check_writable(path)
        return paths

    output = click.option(
        "-o", "--output", "outputs", type=FILE, multiple=True, callback=check, help=help
    )
    return lambda command: output(force(command))


metrics = click.option(
    "--metrics",
    "metrics_file",
    type=FILE,
    callback=lambda context, _, path: path and check_writable(path),
    help="Also save the figures as flat JSON, for DVC or MLflow.",
)


def show(
    outcome: Message, as_json: bool, outputs: Iterable[Path], metrics_file: Path | None = None
) -> None:
    """Saving comes first, since a reader of the text may close the pipe early."""
    try:
        save(outcome, outputs)
        if metrics_file:
            flat = json.dumps(Outcome(outcome).flat_metrics(), indent=2)
            write_whole(metrics_file, f"{flat}\n".encode())
    finally:
        click.echo(to_json(outcome) if as_json else text(outcome))


def save(outcome: Message, outputs: Iterable[Path]) -> None:
    for path in outputs:
        if path.suffix.lower() == ".json":
            write_whole(path, f"{to_json(outcome)}\n".encode())
        elif isinstance(outcome, v1.AnchorSet):
            from anchorsmith.results.report import write_report

            write_report(outcome, path)
        else:
            raise invalid(f"only a fit has a report, so {path} cannot be written")
        click.echo(f"Wrote {path}", err=True)


def check_writable(path: Path) -> Path:
    """Returns the path, unless its folder is missing or it holds someone else's file."""
    if not os.path.isdir(path.parent):
        raise invalid(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file() and not (click.get_current_context().meta["force"] or _is_ours(path)):
        raise invalid(f"{path} is not from anchorsmith; choose another name, or give --force")
    return path


def _is_ours(path: Path) -> bool:
    """Whether the file is a result, its metrics, a report or a list of problems, or is empty."""
    is_json = path.suffix.lower() == ".json"
    with path.open("rb") as file:
        old = file.read(LARGEST_BYTES if is_json else 4096)
    if not old or OUR_STARTS.search(old[:512]) or OUR_METRICS.fullmatch(old):
        return True
    # Without its zero bytes, UTF-16 can be searched as ASCII.
    plain = old.replace(b"\0", b"")
    return is_json and b'"spec"' in plain and b'"digest"' in plain
