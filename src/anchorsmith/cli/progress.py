"""Progress on standard error: a bar on a terminal, and a few lines in the log of a long job."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from anchorsmith import v1

BAR_SECONDS = 0.05
LINE_SECONDS = 5.0
QUIET_SECONDS = 2.0
"""A log gets no line from a job that is done by then."""


def describe(progress: v1.Progress) -> str:
    text = v1.Progress.Stage.Name(progress.stage).lower()
    if progress.total > 1:
        text += f" {progress.done}/{progress.total}"
    if progress.reuse.reused and progress.stage <= v1.Progress.COMPRESSING:
        text += f", {progress.reuse.reused:,} of {progress.reuse.objects:,} objects reused"
    if progress.HasField("best_score"):
        text += f", best score so far {progress.best_score:.4f}"
    return text


@contextmanager
def show_progress() -> Iterator[Callable[[v1.Progress], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield _throttled(_print_line, LINE_SECONDS, QUIET_SECONDS)
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    # Without a refreshing thread, the process can still fork its readers.
    with Progress(
        BarColumn(),
        "{task.description}",
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
    ) as bar:
        task = bar.add_task("waiting")

        def draw(progress: v1.Progress) -> None:
            bar.update(
                task,
                description=describe(progress),
                total=progress.total,
                completed=progress.done,
                refresh=True,
            )

        yield _throttled(draw, BAR_SECONDS)


def _print_line(progress: v1.Progress) -> None:
    """A log that cannot be written is no reason to lose the job."""
    with suppress(OSError, AttributeError):
        os.write(sys.stderr.fileno(), f"{describe(progress)}\n".encode())


def _throttled(
    show: Callable[[v1.Progress], None], seconds: float, first_seconds: float = 0
) -> Callable[[v1.Progress], None]:
    """A new stage is shown at once, but nothing within `first_seconds`."""
    stage = 0
    shown_at = 0.0
    quiet_until = time.monotonic() + first_seconds

    def offer(progress: v1.Progress) -> None:
        nonlocal stage, shown_at
        now = time.monotonic()
        if now >= quiet_until and (progress.stage != stage or now - shown_at > seconds):
            stage = progress.stage
            shown_at = now
            show(progress)

    return offer
