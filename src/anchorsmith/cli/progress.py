"""Progress on standard error: a bar on a terminal, and a line a stage anywhere else."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from anchorsmith import v1

BAR_SECONDS, LINE_SECONDS = 0.05, 5.0


def describe(progress: v1.Progress) -> str:
    text = v1.Progress.Stage.Name(progress.stage).lower()
    if progress.total > 1:
        text += f" {progress.done}/{progress.total}"
    if progress.reuse.reused and progress.stage <= v1.Progress.COMPRESSING:
        text += f", {progress.reuse.reused:,} of {progress.reuse.objects:,} objects reused"
    if progress.HasField("best_score"):
        text += f", best so far {progress.best_score:.4f}"
    return text


@contextmanager
def show_progress() -> Iterator[Callable[[v1.Progress], None]]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield _throttled(_print_line, LINE_SECONDS)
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
            bar.update(task, description=describe(progress), total=progress.total)
            bar.update(task, completed=progress.done, refresh=True)

        yield _throttled(draw, BAR_SECONDS)


def _print_line(progress: v1.Progress) -> None:
    """A log that cannot be written is no reason to lose the job."""
    with suppress(OSError, AttributeError):
        os.write(sys.stderr.fileno(), f"{describe(progress)}\n".encode())


def _throttled(
    show: Callable[[v1.Progress], None], seconds: float
) -> Callable[[v1.Progress], None]:
    stage, shown_at = 0, 0.0

    def offer(progress: v1.Progress) -> None:
        nonlocal stage, shown_at
        if progress.stage != stage or time.monotonic() - shown_at > seconds:
            stage, shown_at = progress.stage, time.monotonic()
            show(progress)

    return offer
