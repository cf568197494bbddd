"""The commands for what a service keeps: results and dataset versions."""

from itertools import islice

import click

from anchorsmith import v1
from anchorsmith.cli import options
from anchorsmith.results.saved import to_json
from anchorsmith.results.tables import table


@click.command()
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
            " ".join(r.dataset_version.split("/")[3::2]),
            r.spec.detector,
            f"{r.spec.anchors}",
            f"{r.metrics.mean_iou:.4f}",
        ]
        for r in found
    ]
    click.echo(table([["Result", "Version", "For", "Anchors", "Mean IoU"], *rows], range(3)))


@click.command()
@click.argument("dataset", default="")
@options.limit
@options.server
@options.as_json
def versions(dataset: str, limit: int, server: str | None, as_json: bool) -> None:
    """List the versions of DATASET, or of all datasets, with the content they are pinned to."""
    found = list(islice(options.connect(server).versions(dataset), limit))
    if as_json:
        click.echo(to_json(v1.ListDatasetVersionsResponse(dataset_versions=found)))
        return
    rows = [[each.name, *pinned] for each in found for pinned in sorted(each.digests.items())]
    click.echo(table([["Version", "Split", "Digest"], *rows], range(3)))


@click.command()
@click.argument("name")
@click.option("--force", is_flag=True, help="Delete a version's results with it.")
@options.server
def delete(name: str, force: bool, server: str | None) -> None:
    """Delete a job, a result or a version, by its full NAME."""
    options.connect(server).delete(name, force=force)
    click.echo(f"Deleted {name}")
