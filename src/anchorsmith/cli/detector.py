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
from anchorsmith.detectors import numbers
from anchorsmith.detectors.export import export as exported
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.errors import invalid
from anchorsmith.files import write_whole

MODEL_SUFFIXES = (".pt", ".pth", ".yaml", ".yml", ".cfg")


@command("my-dataset --config yolov5s.yaml")
@click.argument("source", type=options.PLACE)
@click.option("--result", metavar="RESULT", help="Check the anchors of an earlier fit.")
@options.of_task(v1.Spec.CHECK)
@options.on_server
@output.option()
@options.as_json
def check(
    source: str,
    result: str | None,
    server: str | None,
    outputs: tuple[Path, ...],
    as_json: bool,
    **spec: Any,
) -> None:
    """Test whether the anchors in use suit a dataset. The exit code is 1 if they do not."""
    if result:
        if spec["current"]:
            raise invalid("give --result or --current, not both")
        earlier = find_result(result, server)
        spec["current"] = {"pixels": numbers.flat(earlier)}
        # A config or a detector that is named now has the say on how they are used.
        if not (spec["config"] or spec["detector"]):
            spec |= {name: value for name, value in _use_of(earlier).items() if spec[name] is None}
    outcome = run_task(v1.Spec.CHECK, source, spec, server).check
    output.show(outcome, as_json, outputs)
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
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a new file, and print only the notes.",
)
@options.server
def export(
    source: str,
    detector: str | None,
    strides: list[int] | None,
    force: bool,
    path: Path | None,
    server: str | None,
) -> None:
    """Print anchors in the form that a detector takes.

    RESULT is a file from `fit -o`, or a name on a service. MODEL is a YOLOv5 or YOLOv7 checkpoint
    or YAML, or a Darknet cfg.
    """
    from anchorsmith.detectors.config import Config

    is_trained = force
    if Path(source).suffix.lower() in MODEL_SUFFIXES:
        model = Config(source)
        anchors, is_trained = model.anchor_set(strides or ()), force or model.is_trained
    elif strides:
        raise invalid("a result has its own strides; drop --strides")
    else:
        anchors = find_result(source, server)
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
def apply(
    result: str, file: str, diff: bool, force: bool, strides: list[int] | None, server: str | None
) -> None:
    """Write a result's anchors into a model's file.

    RESULT is a file from `fit -o`, or the name of a job or a result on a service. FILE is a YOLOv5
    or YOLOv7 model YAML, or a Darknet cfg.
    """
    from anchorsmith.detectors.config import Config

    config, anchors = Config(file), find_result(result, server)
    edit = config.edit(anchors, force, strides or ())
    if edit.before == edit.after:
        click.echo(f"{file} already has these anchors.", err=diff)
        return
    if diff:
        before, after = edit.before.splitlines(True), edit.after.splitlines(True)
        click.echo("".join(difflib.unified_diff(before, after, file, file)), nl=False)
    else:
        config.save(edit)
        click.echo(f"Wrote the anchors into {file}.")
    if anchors.verdict.decision == v1.Verdict.KEEP:
        click.echo("The verdict of this fit was to keep the current anchors.", err=True)
    for note in edit.notes:
        click.echo(note, err=diff)


def _use_of(result: v1.AnchorSet) -> dict[str, Any]:
    """The options that say how a result's anchors meet the boxes."""
    fitted = result.spec
    names = "detector", "strides", "anchor_t", "match_iou", "augment", "hyperparameters"
    use = {field.name: value for field, value in fitted.ListFields() if field.name in names}
    use["resize"] = v1.Spec.Resize.Name(fitted.resize)
    for name in ("size", "tile"):
        if fitted.HasField(name):
            use[name] = getattr(fitted, name).width, getattr(fitted, name).height
    if fitted.detector and fitted.scale_jitter:
        use["hyperparameters"] = {**fitted.hyperparameters, "scale": fitted.scale_jitter}
    if fitted.detector and PROFILES[fitted.detector].only_decodes:
        use["detector"] = "yolov5"
    # They are written with a mask for every anchor.
    if fitted.detector == "darknet-v4-tiny":
        use["detector"] = "darknet-tiny"
    # Such a result has a threshold for anchors that are centred on their boxes.
    if fitted.detector and result.algorithm_revision == 1:
        use.pop("match_iou", None)
    return use
