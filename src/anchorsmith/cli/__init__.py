"""The `anchorsmith` command. Heavy imports wait inside the commands that need them."""

import gc
import sys

import click

from anchorsmith.cli import batch, catalog, detector, fit, inspect, jobs, study, up
from anchorsmith.errors import run_program


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="anchorsmith")
def cli() -> None:
    """Anchor boxes for object detectors, from a dataset's annotations."""


for command in (
    fit.fit,
    inspect.inspect,
    detector.check,
    detector.export,
    detector.apply,
    study.sweep,
    study.compare,
    study.report,
    up.up,
    jobs.submit,
    jobs.get,
    jobs.watch,
    jobs.cancel,
    jobs.jobs,
    batch.batch,
    catalog.results,
    catalog.versions,
    catalog.delete,
):
    cli.add_command(command)


def main() -> None:
    # Collecting garbage while numba loads, and again at exit, costs more than a whole fit.
    gc.set_threshold(1_000_000)
    # numba would import half of SciPy, where that is installed, to see if it has a BLAS.
    sys.modules.setdefault("scipy.linalg.cython_blas", None)  # type: ignore[arg-type]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        run_program(lambda: cli(prog_name="anchorsmith"))
    finally:
        gc.freeze()
