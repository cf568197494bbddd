"""Prints an outcome, and saves it where --output says."""

import os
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


def option(with_reports: bool = False) -> Decorator:
    def check(context: click.Context, _: object, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        for path in () if context.resilient_parsing else paths:
            _check(path, (".json", *REPORT_SUFFIXES * with_reports))
        return paths

    more = ", or a report as .html, .png or .svg. Repeat for more" if with_reports else ""
    return click.option(
        "-o",
        "--output",
        "outputs",
        type=click.Path(dir_okay=False, path_type=Path),
        multiple=True,
        callback=check,
        help=f"Also save a .json file{more}.",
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


def _check(path: Path, suffixes: tuple[str, ...]) -> None:
    """Before the job runs. A slip must not replace a model or a file of annotations."""
    if path.suffix.lower() not in suffixes:
        raise invalid(
            f"--output must end in {' or '.join(suffixes)}; `anchorsmith apply` edits a model"
        )
    if not os.path.isdir(path.parent):
        raise invalid(f"cannot write {path}: there is no folder {path.parent}")
    if path.suffix.lower() == ".json" and path.is_file() and (size := path.stat().st_size):
        old = path.read_bytes().replace(b"\0", b"") if size < LARGEST_BYTES else b""
        if not (b'"spec"' in old and b'"digest"' in old):
            raise invalid(f"{path} is not from anchorsmith; delete it, or choose another --output")
