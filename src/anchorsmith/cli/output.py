"""Prints an outcome, and saves it where --output says."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import click
from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.cli.options import Decorator
from anchorsmith.errors import invalid
from anchorsmith.files import write_whole
from anchorsmith.results.saved import REPORT_SUFFIXES, to_json
from anchorsmith.results.text import text

LARGEST_BYTES = 64 << 20
OUR_STARTS = re.compile(rb"Drawn by anchorsmith|^\xef\xbb\xbfreason,file,line,detail\r")
"""What a report and a list of problems have near their start."""


def option(with_reports: bool = False) -> Decorator:
    def check(context: click.Context, _: object, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        suffixes = (".json", *REPORT_SUFFIXES * with_reports)
        for path in () if context.resilient_parsing else paths:
            if path.suffix.lower() not in suffixes:
                ends = " or ".join(suffixes)
                raise invalid(f"--output must end in {ends}; `anchorsmith apply` edits a model")
            check_writable(path)
        return paths

    more = ", or a report as .html, .png or .svg. Repeat for more" if with_reports else ""
    output = click.option(
        "-o",
        "--output",
        "outputs",
        type=click.Path(dir_okay=False, path_type=Path),
        multiple=True,
        callback=check,
        help=f"Also save a .json file{more}.",
    )
    return lambda command: output(force(command))


force = click.option(
    "--force",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=lambda context, _, is_given: context.meta.update(force=is_given),
    help="Write over a file that is not from anchorsmith.",
)


def show(outcome: Message, as_json: bool, outputs: Iterable[Path]) -> None:
    """Saving comes first, since a reader of the text may close the pipe early."""
    try:
        save(outcome, outputs)
    finally:
        click.echo(to_json(outcome) if as_json else text(outcome))


def save(outcome: Message, outputs: Iterable[Path]) -> None:
    for path in outputs:
        if isinstance(outcome, v1.AnchorSet) and path.suffix.lower() in REPORT_SUFFIXES:
            from anchorsmith.results.report import write_report

            write_report(outcome, path)
        elif path.suffix.lower() == ".json":
            write_whole(path, f"{to_json(outcome)}\n".encode())
        else:
            raise invalid(f"only a fit has a report, so {path} cannot be written")
        click.echo(f"Wrote {path}", err=True)


def check_writable(path: Path) -> None:
    """Refuses a path whose folder is missing, or that holds someone else's file."""
    if not os.path.isdir(path.parent):
        raise invalid(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file() and not (click.get_current_context().meta.get("force") or _is_ours(path)):
        raise invalid(f"{path} is not from anchorsmith; choose another name, or give --force")


def _is_ours(path: Path) -> bool:
    """Whether the file is a result, a report or a list of problems, or else is empty."""
    is_json = path.suffix.lower() == ".json"
    with path.open("rb") as file:
        old = file.read(LARGEST_BYTES if is_json else 512)
    if not old or OUR_STARTS.search(old[:512]):
        return True
    plain = old.replace(b"\0", b"")
    return is_json and b'"spec"' in plain and b'"digest"' in plain
