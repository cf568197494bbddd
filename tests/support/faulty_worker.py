"""A real worker whose units misbehave when their job has a label that says so.

The label `fault` is "STAGE ACTION". The action `pause` holds the first attempt at each unit of that
stage, so that a test can strike there; `crash`, `raise` and `hang` strike every attempt.
"""

import os
import signal
import sys
import time
from pathlib import Path

from anchorsmith import v1
from anchorsmith_worker import stages
from anchorsmith_worker.__main__ import main

COMMAND = [sys.executable, __file__]


def misbehaving(stage, function):
    def run(context):
        where, _, action = context.job.labels.get("fault", "").partition(" ")
        if where == v1.Progress.Stage.Name(stage):
            if action == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            if action == "raise":
                raise MemoryError
            marker = Path(context.job.labels.get("marker", "/"))
            if action == "hang" or not marker.exists():
                if action == "pause":
                    marker.write_text(str(os.getpid()))
                time.sleep(float(context.job.labels.get("seconds", 600)))
        return function(context)

    return run


if __name__ == "__main__":
    stages.STAGES.update({stage: misbehaving(stage, f) for stage, f in stages.STAGES.items()})
    main()
