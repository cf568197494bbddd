"""The `anchorsmith` command. Heavy imports wait inside the commands that need them."""

import errno
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import click

from anchorsmith.cli import batch, cache, catalog, detector, fit, help, inspect, jobs, study, up
from anchorsmith.errors import Reason, ServiceError, run_program

COMMANDS = {
    "Get anchors": (fit.fit, detector.apply, detector.export, detector.check, batch.batch),
    "Study a dataset": (inspect.inspect, study.report, study.sweep, study.compare),
    "Run jobs on a service": (up.up, jobs.submit, jobs.watch, jobs.get, jobs.cancel, jobs.jobs),
    "Manage what a service keeps": (
        catalog.results,
        catalog.versions,
        catalog.delete,
        catalog.purge,
    ),
    "Set up this machine": (help.completion, cache.clear_cache),
}


@contextmanager
def _own_exit_codes() -> Iterator[None]:
    """click would exit with 1 for these. The codes above 128 are those of a shell."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EBADF, errno.EIO):
            raise
        # Python would try again, as it exits, to write what is left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if error.errno == errno.EPIPE:
            sys.exit(141)
        raise ServiceError(
            Reason.STORAGE_FAILED, f"cannot write the output: {error.strerror}"
        ) from None


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{c.name:11}", c.get_short_help_str(200)) for c in commands])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _own_exit_codes():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _own_exit_codes():
            if not sys.stdout:
                raise OSError(errno.EBADF, "standard output is closed")
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="anchorsmith")
def cli() -> None:
    """Anchor boxes for object detectors, from a dataset's annotations.

    Start with `anchorsmith fit my-dataset --for yolov5`. Each command's --help has an example.
    """


for command in chain.from_iterable(COMMANDS.values()):
    cli.add_command(command)


def main() -> None:
    # Collecting garbage while numba loads, and again at exit, costs more than a whole fit.
    gc.set_threshold(1_000_000)
    # numba would import half of SciPy, where that is installed, to see if it has a BLAS.
    sys.modules.setdefault("scipy.linalg.cython_blas", None)  # type: ignore[arg-type]
    if sys.stdout:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        run_program(lambda: cli(prog_name="anchorsmith"))
    finally:
        gc.freeze()
