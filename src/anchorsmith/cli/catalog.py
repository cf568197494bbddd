"""The commands for what a service keeps: results and dataset versions."""

from itertools import islice

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.cli.help import command
from anchorsmith.results.phrases import missed
from anchorsmith.results.saved import to_json
from anchorsmith.results.tables import table
from anchorsmith.spec import names


@command("--dataset streets --version 7")
@options.named("dataset", "version")
@options.limit
@options.server
@options.as_json
def results(
    dataset: str | None, version: str | None, limit: int, server: str | None, as_json: bool
) -> None:
    """List results, newest first."""
    found = [
        r.message
        for r in islice(options.connect(server).results(dataset or "", version or ""), limit)
    ]
    if as_json:
        click.echo(to_json(v1.ListAnchorSetsResponse(anchor_sets=found)))
        return
    rows = [
        [
            r.name,
            " ".join(names.dataset_and_version(r.dataset_version)),
            r.spec.detector,
            f"{r.spec.anchors}",
            f"{r.metrics.mean_iou:.4f}",
        ]
        for r in found
    ]
    click.echo(table([["Result", "Version", "For", "Anchors", "Mean IoU"], *rows], range(3)))


@command("streets")
@click.argument("dataset", default="")
@options.limit
@options.server
@options.as_json
def versions(dataset: str, limit: int, server: str | None, as_json: bool) -> None:
    """List the versions of DATASET, or of all datasets, with the newest result of each."""
    client = options.connect(server)
    found = list(islice(client.versions(dataset), limit))
    if as_json:
        click.echo(to_json(v1.ListDatasetVersionsResponse(dataset_versions=found)))
        return
    rows = []
    for each in found:
        words = names.dataset_and_version(each.name)
        pinned = (
            f"{each.create_time.ToDatetime():%Y-%m-%d %H:%M}" if each.create_time.seconds else ""
        )
        newest = next(client.results(*words), None)
        rows.append([each.name, pinned, *(_scores(newest.message) if newest else [""] * 7)])
    heading = ["Version", "Pinned, UTC", "For", "Verdict", "Images", "Boxes", "Mean IoU"]
    click.echo(table([[*heading, "Missed before", "Missed after"], *rows], range(4)))


def _scores(result: v1.AnchorSet) -> list[str]:
    """The share that the anchors in use miss rises as the data drifts."""
    decision, before = result.verdict.decision, result.baseline.metrics
    return [
        result.spec.detector,
        v1.Verdict.Decision.Name(decision).lower() if decision else "",
        f"{result.dataset.images:,}",
        f"{result.dataset.boxes:,}",
        f"{result.metrics.mean_iou:.4f}",
        f"{missed(before):.1%}" if result.HasField("baseline") else "",
        f"{missed(result.metrics):.1%}",
    ]


@command("projects/default/datasets/streets/versions/7 --force")
@click.argument("name")
@click.option("--force", is_flag=True, help="Delete a version's results with it.")
@options.server
def delete(name: str, force: bool, server: str | None) -> None:
    """Delete a job, a result or a version, by its full NAME."""
    options.connect(server).delete(name, force=force)
    click.echo(f"Deleted {name}")
