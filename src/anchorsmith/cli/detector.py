"""`anchorsmith check`, `export` and `apply`."""

import difflib
import sys
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.cli.running import find_result, run_task, show
from anchorsmith.detectors import numbers
from anchorsmith.detectors.export import export as exported
from anchorsmith.errors import invalid


@click.command()
@click.argument("source")
@click.option("--result", metavar="RESULT", help="Check the anchors of an earlier fit.")
@options.of_task(v1.Spec.CHECK)
@options.on_server
@options.as_json
def check(source: str, result: str | None, server: str | None, as_json: bool, **spec: Any) -> None:
    """Score given anchors on the dataset at SOURCE, and exit with 1 if they miss a threshold."""
    if result:
        if spec["current"]:
            raise invalid("give --result or --current, not both")
        earlier = find_result(result, server)
        spec["current"] = numbers.flat(earlier)
        fitted: Any = {name: getattr(earlier.spec, name) for name in ("anchor_t", "match_iou")}
        fitted["resize"] = v1.Spec.Resize.Name(earlier.spec.resize)
        if earlier.spec.HasField("size"):
            fitted["size"] = earlier.spec.size.width, earlier.spec.size.height
        # A config or a detector that is named now has the say on how they are used.
        if not (spec["config"] or spec["detector"]):
            spec |= {name: value for name, value in fitted.items() if spec[name] is None}
    outcome = run_task(v1.Spec.CHECK, source, spec, server).check
    show(outcome, as_json)
    sys.exit(0 if outcome.passed else 1)


@click.command()
@click.argument("result")
@options.named("detector")
@options.server
def export(result: str, detector: str | None, server: str | None) -> None:
    """Print RESULT, a saved --json file or a name, in the form that a detector takes."""
    written = exported(find_result(result, server), detector or "")
    click.echo(written.text, nl=False)
    for note in written.notes:
        click.echo(note, err=True)


@click.command()
@click.argument("result")
@click.argument("file")
@click.option("--diff", "--dry-run", "diff", is_flag=True, help="Show the change; write nothing.")
@click.option(
    "--force", is_flag=True, help="Write anchors that were fitted for another input size."
)
@options.server
def apply(result: str, file: str, diff: bool, force: bool, server: str | None) -> None:
    """Write the anchors of RESULT into FILE, a YOLOv5 or YOLOv7 model YAML or a Darknet cfg."""
    from anchorsmith.detectors.config import Config

    config, anchors = Config(file), find_result(result, server)
    edit = config.edit(anchors, force)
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
