"""The service's overhead, its scaling over workers, and very large jobs."""

import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import psutil
import redis

import anchorsmith
from anchorsmith import v1
from benchmarks import generate
from benchmarks.measure import ANCHORSMITH, command, duration, table, timed, times
from benchmarks.stack import Running, running


def many_jobs(stack: Running) -> None:
    client = stack.client()
    for job in [client.submit(generate.voc(1400), seed=seed) for seed in range(40)]:
        client.wait(job)


def large_job(stack: Running) -> None:
    stack.client().fit(generate.yolo_with_images(100_000))


def workers() -> None:
    def rows() -> Iterator[list[object]]:
        spent = {}
        generate.cached(generate.yolo_with_images(100_000))
        for count in (1, 2):
            with running(count) as stack:
                spent[count] = [timed(partial(work, stack))[0] for work in (many_jobs, large_job)]
        titles = "40 jobs of 1,400 VOC files", "one job of 100,000 YOLO files with images"
        for title, one, two in zip(titles, spent[1], spent[2], strict=True):
            yield [title, duration(one), duration(two), times(one / two)]

    table("One worker and two", ("Work", "One", "Two", "Gain"), rows())


def fairness() -> None:
    small, seeds = generate.voc(100), iter(range(10**6))
    others: dict[str, list[dict[str, int]]] = {
        "nothing": [],
        "1,000 jobs of 1,400 VOC files": [{"seed": seed} for seed in range(1000)],
        "one job of 256 anchors and 10,000 restarts": [{"anchors": 256, "restarts": 10_000}],
    }

    def rows(stack: Running) -> Iterator[list[object]]:
        mine, theirs, alone = stack.client(), stack.client(), 0.0
        for title, jobs in others.items():
            queued = [theirs.submit(generate.voc(1400), **options) for options in jobs]
            time.sleep(1)
            spent = []
            for _ in range(30):
                start = time.perf_counter()
                mine.fit(small, seed=next(seeds))
                spent.append(time.perf_counter() - start)
                time.sleep(0.03)
            if queued and theirs.get(queued[-1].name).state > v1.Job.RUNNING:
                raise RuntimeError("the other project's work ended too soon")
            for job in queued:
                theirs.cancel(job.name)
            median = statistics.median(spent)
            alone = alone or median
            ratios = times(median / alone), times(max(spent) / alone)
            yield [title, duration(median), duration(max(spent)), *ratios]

    columns = "Another project has", "Median", "Longest", "Median over alone", "Longest over that"
    with running() as stack:
        table("A small job in a shared service", columns, rows(stack))


def overhead() -> None:
    def rows(stack: Running) -> Iterator[list[object]]:
        client, seeds = stack.client(), iter(range(10**6))
        for count in (100, 1400):
            source = generate.voc(count)
            here, _ = timed(partial(anchorsmith.fit, source))
            there, _ = timed(lambda source=source: client.fit(source, seed=next(seeds)))
            yield [f"{count:,} VOC files", duration(here), duration(there), duration(there - here)]

        # Restarts of one anchor are next to no work, so this times the handling of units alone.
        stats, tiny = redis.Redis.from_url(stack.redis_url), generate.voc(4)
        before, start = stats.info("cpu"), time.perf_counter()
        jobs = [client.wait(client.submit(tiny, anchors=1, seed=seed)) for seed in range(40)]
        units, after = sum(stage.units for job in jobs for stage in job.stages), stats.info("cpu")
        used = sum(after[key] - before[key] for key in ("used_cpu_sys", "used_cpu_user"))
        each = duration((time.perf_counter() - start) / units)
        yield [f"one empty unit (Redis CPU: {duration(used / units)})", "", each, ""]

    with running() as stack:
        table("A small job", ("Job", "In-process", "Warm service", "More"), rows(stack))


def scale() -> None:
    def rows(stack: Running) -> Iterator[list[object]]:
        database, processes = redis.Redis.from_url(stack.redis_url), psutil.Process(stack.pid)
        for boxes in (3_000_000, 30_000_000):
            source, peaks, done = (
                generate.cached(generate.yolo(boxes // 100, 100)),
                {},
                threading.Event(),
            )
            idle = database.info("memory")["used_memory"]

            def watch(peaks: dict[str, float] = peaks, done: threading.Event = done) -> None:
                children = processes.children(recursive=True)
                while not done.wait(0.05):
                    with suppress(psutil.Error):
                        largest = max(child.memory_info().rss for child in children)
                        peaks["process"] = max(peaks.get("process", 0), largest)
                    peaks["redis"] = max(
                        peaks.get("redis", 0), database.info("memory")["used_memory"]
                    )

            cli, cli_peak = command([*ANCHORSMITH, "fit", source, "--resize=stretch"])
            threading.Thread(target=watch).start()
            start = time.perf_counter()
            stack.client().fit(source, resize="stretch")
            remote = time.perf_counter() - start
            done.set()
            memory = f"{peaks['process'] / 1e6:.0f}", f"{(peaks['redis'] - idle) / boxes:.1f}"
            yield [f"{boxes:,}", duration(cli), f"{cli_peak:.0f}", duration(remote), *memory]

    columns = "Boxes", "CLI", "Peak MB", "Service", "Peak MB of a process", "Redis, bytes a box"
    with running() as stack:
        table("YOLO files of 100 boxes each", columns, rows(stack))
