"""Fits on an object store that is 30 ms away, against s5cmd, which only copies the files."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch
from urllib.request import urlopen

import anchorsmith
from benchmarks import generate
from benchmarks.measure import ANCHORSMITH, command, duration, table, times
from benchmarks.stack import running
from support import distant_store

DELAY_SECONDS, COUNT, LIMITED_PER_SECOND = 0.03, 20_000, 3000
COLUMNS = "Work", "By", "Time", "Fetches", "s5cmd's time over it"
Row = list[object]


@generate.kept
def versions(folder: Path, count: int) -> None:
    """No two objects of a version are alike, or the cache would serve one for another."""
    labels, photo = (
        sorted((generate.yolo(count * 101 // 100) / "labels").iterdir()),
        generate.photo(),
    )
    for version, some in (("v1", labels[:count]), ("v2", labels), ("tenth", labels[::10])):
        for kind in ("images", "labels"):
            (folder / version / kind).mkdir(parents=True)
        for label in some:
            shutil.copy(label, folder / version / "labels")
            (folder / version / f"images/{label.stem}.jpg").write_bytes(photo + label.name.encode())


@contextmanager
def store(per_second: int = 0) -> Iterator[None]:
    words = [distant_store.__file__, versions(COUNT), DELAY_SECONDS, per_second]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, *map(str, words)], **pipes) as server,
        patch.dict(os.environ, distant_store.environment(server.stdout.readline().strip())),
    ):
        yield


def measured(work: Callable[[], object]) -> tuple[float, int]:
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    with urlopen(os.environ["AWS_ENDPOINT_URL"] + "/counts") as counts:
        return seconds, json.load(counts).get("fetches", 0)


def copying() -> tuple[float, int]:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        words = ["--endpoint-url", os.environ["AWS_ENDPOINT_URL"], "cp", "s3://sets/v1/*", folder]
        return measured(lambda: command([shutil.which("s5cmd"), *words]))


@contextmanager
def new_cache() -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory() as path,
        patch.dict(os.environ, ANCHORSMITH_CACHE_FOLDER=path),
    ):
        yield


def fits(by: str, fit: Callable[..., object], cases: list[tuple], peer: float) -> Iterator[Row]:
    for work, version, options in cases:
        seconds, fetches = measured(lambda: fit(f"s3://sets/{version}", **options))  # noqa: B023
        yield [work, by, duration(seconds), f"{fetches:,}", times(peer / seconds) if peer else ""]


def every_way(cases: list[tuple], peer: float = 0) -> Iterator[Row]:
    def whole_command(url: str, **options: object) -> None:
        flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items())
        command([*ANCHORSMITH, "fit", url, *flags])

    def checked(fit: Callable[..., anchorsmith.Result]) -> Callable[..., None]:
        return lambda url, **options: answers.append((url, options, fit(url, **options).levels))

    answers: list[tuple] = []
    for by, fit in (("library", checked(anchorsmith.fit)), ("CLI", whole_command)):
        with new_cache():
            yield from fits(by, fit, cases, peer)
    with running(roots=("s3://sets",)) as stack:
        yield from fits("service", checked(stack.client().fit), cases, peer)
    for url, options, levels in answers:
        on_disk = anchorsmith.fit(versions(COUNT) / url.rpartition("/")[2], **options)
        assert levels == on_disk.levels, f"{url} gave other anchors than its files on disk"


def run() -> None:
    def rows() -> Iterator[Row]:
        with store():
            peer = 0.0
            if shutil.which("s5cmd"):
                peer, fetches = copying()
                yield ["copy to memory", "s5cmd", duration(peer), f"{fetches:,}", ""]
            yield from every_way(
                [
                    ("first fit", "v1", {}),
                    ("a copy with 1% more files", "v2", {}),
                    ("another filter and size", "v2", {"min_size": 2, "size": 320}),
                ],
                peer,
            )
            yield from every_way([("first fit of a tenth", "tenth", {})])
        with store(LIMITED_PER_SECOND):
            yield from every_way([(f"first fit, at {LIMITED_PER_SECOND:,} a second", "v1", {})])

    table(f"{COUNT:,} labels and their images in an object store", COLUMNS, rows())
