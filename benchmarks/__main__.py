import compileall
from functools import partial
from pathlib import Path

import click

import anchorsmith
from anchorsmith.pipeline.local import warm_up
from benchmarks import cost, fitting, interfaces, reading, service, stores, versions

SUITES = (
    "reading",
    "commands",
    "overhead",
    "workers",
    "fairness",
    "scale",
    "formats",
    "features",
    "versions",
    "fitting",
    "cost",
    "stores",
)
EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option(
    "--sizes", multiple=True, type=EXISTING, help=".npz files in place of generated boxes."
)
@click.option(
    "--voc", type=EXISTING, help="A small folder of VOC files in place of a generated one."
)
def main(suites: tuple[str, ...], sizes: tuple[Path, ...], voc: Path | None) -> None:
    """Print the timings of SUITES, or of all, as Markdown."""
    runs = {
        "reading": reading.readers,
        "commands": partial(reading.commands, voc),
        "overhead": service.overhead,
        "workers": service.workers,
        "fairness": service.fairness,
        "scale": service.scale,
        "formats": interfaces.formats,
        "features": interfaces.features,
        "versions": versions.run,
        "cost": cost.run,
        "stores": stores.run,
        "fitting": partial(fitting.run, list(sizes)),
    }
    warm_up(everything=True)
    # As an installed package has it, even where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(anchorsmith.__path__[0], quiet=1)
    for suite in suites or SUITES:
        runs[suite]()


main()
