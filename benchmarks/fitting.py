"""Fitting sizes that are already in memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import anchorsmith
from anchorsmith.arrays import F32, F64
from anchorsmith.engine.score import means, tally
from benchmarks import generate, peers
from benchmarks.measure import duration, table, timed, times


def ours(sizes: F32, **options: str) -> F64:
    return anchorsmith.fit(sizes, **options).anchors


CONTENDERS = {
    "anchorsmith": ours,
    "anchorsmith, `--objective ratio`": partial(ours, objective="ratio"),
    "YOLOv5 `kmean_anchors`": peers.yolov5,
    "scikit-learn KMeans on logs, one run": peers.scikit_learn,
    "NumPy IoU k-means, one run": peers.plain_numpy,
}


def inputs(files: list[Path]) -> Iterator[tuple[str, F32]]:
    """Each file holds `boxes`: rows of box width, box height, image width and image height."""
    for path in files:
        rows = np.load(path)["boxes"]
        rows = rows[(rows[:, :2] > 0).all(axis=1)]
        yield path.stem, rows[:, :2] * 640 / rows[:, 2:].max(axis=1, keepdims=True)
    if not files:
        yield from (("generated", generate.sizes(count)) for count in (4000, 40_000, 850_000))


def run(files: list[Path]) -> None:
    def rows() -> Iterator[list[object]]:
        for fit in CONTENDERS.values():
            fit(generate.sizes(100))  # Imports are not timed.
        for name, sizes in inputs(files):
            base = None
            for contender, fit in CONTENDERS.items():
                seconds, anchors = timed(partial(fit, sizes))
                base = base or seconds
                scores = means(
                    tally(sizes.T.copy(), np.zeros(len(sizes), int), anchors).sums.sum(axis=1)
                )[0]
                speed = duration(seconds), times(seconds / base)
                quality = f"{scores[0]:.4f}", f"{scores[1]:.4f}"
                yield [f"{name}, {len(sizes):,}", contender, *speed, *quality]

    columns = "Boxes", "Tool", "Time", "Times ours", "Mean IoU", "Fitness"
    table("Fitting nine anchors", columns, rows())
