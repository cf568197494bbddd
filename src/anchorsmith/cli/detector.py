"""`anchorsmith check`, `export` and `apply`."""

import difflib
import sys
from pathlib import Path
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options, output
from anchorsmith.cli.help import command
from anchorsmith.cli.running import find_result, run_task
from anchorsmith.detectors.export import export as exported
from anchorsmith.errors import invalid
from anchorsmith.files import write_whole
from anchorsmith.results.earlier import checking

MODEL_SUFFIXES = (".pt", ".pth", ".yaml", ".yml", ".cfg")


@command(
    "my-dataset --config yolov5s.yaml",
    "my-dataset --dataset streets --version 7 --result 6 --server HOST:PORT",
)
@click.argument("source", type=options.PLACE)
@click.option(
    "--result",
    metavar="RESULT",
    help="Check the anchors of an earlier fit: its file, or the name of its job, itself or its "
    "version. With --dataset, a version's own name is enough.",
)
@options.of_task(v1.Spec.CHECK)
@options.on_server
@output.option()
@output.metrics
@options.as_json
def check(
    source: str,
    result: str | None,
    outputs: tuple[Path, ...],
    metrics_file: Path | None,
    as_json: bool,
    **spec: Any,
) -> None:
    """Test whether the anchors in use suit a dataset. The exit code is 1 if they do not."""
    if result:
        spec = checking(find_result(result, spec), spec)
    outcome = run_task(v1.Spec.CHECK, source, spec)
    output.show(outcome, as_json, outputs, metrics_file)
    sys.exit(0 if outcome.passed else 1)


@command("result.json --for darknet", "best.pt --for rknn -o anchors.txt")
@click.argument("source", metavar="RESULT|MODEL", type=options.PLACE)
@options.named("detector", "strides")
@click.option(
    "--force",
    is_flag=True,
    help="Write over a file. For rknn and hailo, also: the model has just these anchors.",
)
@click.option(
    "-o",
    "--output",
    "path",
    type=options.FILE,
    help="Write a new file, and print only the notes.",
)
@options.server
def export(
    source: str,
    detector: str | None,
    strides: list[int] | None,
    force: bool,
    path: Path | None,
) -> None:
    """Print anchors in the form that a detector takes.

    RESULT is a file from `fit -o`, or a name on a service. MODEL is a YOLOv5 or YOLOv7 checkpoint
    or YAML, or a Darknet cfg.
    """
    from anchorsmith.detectors.config import Config

    is_trained = force
    if Path(source).suffix.lower() in MODEL_SUFFIXES:
        model = Config(source)
        anchors = model.anchor_set(strides or ())
        is_trained = force or model.is_trained
    elif strides:
        raise invalid("a result has its own strides; drop --strides")
    else:
        anchors = find_result(source)
    written = exported(anchors, detector or "", is_trained=is_trained)
    if not path:
        click.echo(written.text, nl=False)
    elif path.is_file() and not force and path.read_bytes() not in (b"", written.text.encode()):
        raise invalid(
            f"{path} exists and would lose all else; `anchorsmith apply` edits a model, and "
            "--force writes over the file"
        )
    else:
        write_whole(path, written.text.encode())
    for note in written.notes:
        click.echo(note, err=True)


@command("result.json yolov5s.yaml --diff", "result.json yolov5s.yaml")
@click.argument("result", type=options.PLACE)
@click.argument("file", type=options.PLACE)
@click.option("--diff", "--dry-run", "diff", is_flag=True, help="Show the change; write nothing.")
@click.option(
    "--force", is_flag=True, help="Write anchors that were fitted for another input size."
)
@options.named("strides")
@options.server
def apply(result: str, file: str, diff: bool, force: bool, strides: list[int] | None) -> None:
    """Write a result's anchors into a model's file.

    RESULT is a file from `fit -o`, or a name on a service. FILE is a YOLOv5 or
    YOLOv7 model YAML, or a Darknet cfg.
    """
    from anchorsmith.detectors.config import Config

    config = Config(file)
    anchors = find_result(result)
    edit = config.edit(anchors, force, strides or ())
    if edit.before == edit.after:
        click.echo(f"{file} already has these anchors.", err=diff)
        return
    if diff:
        before = edit.before.splitlines(keepends=True)
        after = edit.after.splitlines(keepends=True)
        click.echo("".join(difflib.unified_diff(before, after, file, file)), nl=False)
    else:
        config.save(edit)
        click.echo(f"Wrote the anchors into {file}.")
    if anchors.verdict.decision == v1.Verdict.KEEP:
        click.echo("The verdict of this fit was to keep the current anchors.", err=True)
    for note in edit.notes:
        click.echo(note, err=diff)
