"""How a job went, in words: how long it waited, and what each stage took."""

import time

from anchorsmith import v1
from anchorsmith.errors import printable, some_of
from anchorsmith.results.phrases import counted
from anchorsmith.results.tables import paragraphs, table


def history_table(job: v1.Job) -> str:
    """A row for each stage, and then a line for each setback."""
    rows = [["Stage", "Waited", "Ran", "Units", "Retries", "Workers"]]
    for record in job.stages:
        times = [f"{seconds:.2f} s" for seconds in _waited_and_ran(record)]
        workers = printable(some_of(list(record.workers)))
        counts = f"{record.units:,}", f"{record.retries}"
        rows.append([_name(record.stage), *times, *counts, workers])
    setbacks = "\n".join(
        f"{each.time.ToDatetime():%F %T} UTC, {_name(each.stage)}: {printable(each.message)}"
        for each in job.setbacks
    )
    return paragraphs(job.stages and table(rows, (0, 5)), setbacks)


def history_line(job: v1.Job) -> str:
    """The stages on one line, for a log."""
    parts = []
    for record in job.stages:
        waited, ran = _waited_and_ran(record)
        parts.append(
            f"{_name(record.stage)} waited {waited:.2f} s, ran {ran:.2f} s, "
            f"{counted(record.units, 'unit')}, {counted(record.retries, 'retry', 'retries')}, "
            f"on {some_of(list(record.workers)) or 'no worker'}"
        )
    return "; ".join(parts)


def _waited_and_ran(record: v1.StageRecord) -> tuple[float, float]:
    """In seconds. A stage that has not ended is measured up to now."""
    ready = record.ready_time.ToMilliseconds() / 1000
    end = record.end_time.ToMilliseconds() / 1000 or time.time()
    start = record.start_time.ToMilliseconds() / 1000 or end
    return max(start - ready, 0), max(end - start, 0)


def _name(stage: int) -> str:
    return v1.Progress.Stage.Name(stage).lower()
