"""A file that is touched while the worker is connected and consuming, for a probe to look at."""

from pathlib import Path
from typing import Any

from celery import bootsteps

PERIOD_SECONDS = 5.0


def heartbeat(path: Path) -> type:
    class Heartbeat(bootsteps.StartStopStep):
        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, parent: Any) -> None:
            path.touch()
            self.timer = parent.timer.call_repeatedly(PERIOD_SECONDS, path.touch)

        def stop(self, parent: Any) -> None:
            if self.timer:
                self.timer.cancel()

    return Heartbeat
