"""The commands for what a service keeps: results and dataset versions."""

from collections import Counter
from itertools import islice
from typing import Any

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.cli.help import command
from anchorsmith.cli.running import connect
from anchorsmith.results.phrases import counted, missed
from anchorsmith.results.saved import to_json
from anchorsmith.results.tables import table
from anchorsmith.revisions import ALGORITHM_REVISION
from anchorsmith.spec import names

OTHER_ALGORITHM = (
    "* Another revision of the algorithm made these figures, so they may not compare with the "
    "rest.\n  Fit the version again to renew them."
)


@command("--dataset streets --version 7")
@options.named("dataset", "version")
@options.limit
@options.server
@options.as_json
def results(dataset: str | None, version: str | None, limit: int, as_json: bool) -> None:
    """List results, newest first."""
    listed = connect().results(dataset or "", version or "")
    found = [result.message for result in islice(listed, limit)]
    if as_json:
        click.echo(to_json(v1.ListAnchorSetsResponse(anchor_sets=found)))
        return
    rows = [("Result", "Version", "For", "Anchors", "Mean IoU")]
    for result in found:
        spec = result.spec
        owner = " ".join(names.dataset_and_version(result.dataset_version))
        mean_iou = f"{result.metrics.mean_iou:.4f}"
        rows.append((result.name, owner, spec.detector, str(spec.anchors), mean_iou))
    click.echo(table(rows, text_columns=range(3)))


@command("streets")
@click.argument("dataset", default="")
@options.limit
@options.server
@options.as_json
def versions(dataset: str, limit: int, as_json: bool) -> None:
    """List the versions of DATASET, or of all datasets, with the newest result of each."""
    client = connect()
    found = list(islice(client.versions(dataset), limit))
    if as_json:
        click.echo(to_json(v1.ListDatasetVersionsResponse(dataset_versions=found)))
        return
    about = ["Version", "Pinned, UTC", "For", "Verdict"]
    rows = [[*about, "Images", "Boxes", "Mean IoU", "Missed before", "Missed after", ""]]
    for version in found:
        row = [version.name, ""]
        if version.HasField("create_time"):
            row[1] = f"{version.create_time.ToDatetime():%Y-%m-%d %H:%M}"
        newest = next(client.results(*names.dataset_and_version(version.name)), None)
        rows.append(row + (_scores(newest.message) if newest else [""] * 8))
    click.echo(table(rows, text_columns=range(len(about))))
    if any("*" in row for row in rows):
        click.echo(OTHER_ALGORITHM)


def _scores(result: v1.AnchorSet) -> list[str]:
    """The share that the anchors in use miss rises as the data drifts."""
    decision = result.verdict.decision
    return [
        result.spec.detector,
        v1.Verdict.Decision.Name(decision).lower() if decision else "",
        f"{result.dataset.images:,}",
        f"{result.dataset.boxes:,}",
        f"{result.metrics.mean_iou:.4f}",
        f"{missed(result.baseline.metrics):.1%}" if result.HasField("baseline") else "",
        f"{missed(result.metrics):.1%}",
        "" if result.algorithm_revision == ALGORITHM_REVISION else "*",
    ]


@command("projects/default/datasets/streets/versions/7 --force")
@click.argument("name")
@click.option("--force", is_flag=True, help="Delete a version's results with it.")
@options.server
def delete(name: str, force: bool) -> None:
    """Delete a job, a result or a version, by its full NAME."""
    connect().delete(name, force=force)
    click.echo(f"Deleted {name}")


@command("--keep 30", "--keep 30 --force", "--older-than 90 --label run=nightly --force")
@click.option("--dataset", default="", metavar="NAME", help="Only what belongs to this dataset.")
@click.option(
    "--older-than", "older_than_days", type=float, metavar="DAYS", help="Only what is this old."
)
@options.named("labels")
@click.option(
    "--keep", type=int, metavar="N", help="Only versions beyond the newest N of each dataset."
)
@click.option("--all", "everything", is_flag=True, help="Needed if nothing narrows the choice.")
@click.option("--force", is_flag=True, help="Delete them. Without this they are only listed.")
@options.server
def purge(force: bool, **filters: Any) -> None:
    """Clear out the results, versions and finished jobs that match every option given."""
    purged = connect().purge(force=force, **filters)
    for name in purged:
        click.echo(name)
    kinds = Counter(name.split("/")[2] for name in purged)
    amounts = (
        f"{counted(kinds['anchorSets'], 'result')}, {counted(kinds['datasets'], 'version')} and "
        f"{counted(kinds['jobs'], 'job')}"
    )
    click.echo(f"Deleted {amounts}." if force else f"--force would delete {amounts}.", err=True)
