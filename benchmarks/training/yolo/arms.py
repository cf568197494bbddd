"""The anchor sets that a study compares, each fitted to one fold's training images."""

import random
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike
from yolov5.utils.autoanchor import kmean_anchors

from benchmarks.training import dataset
from benchmarks.training.records import Anchors, Settings

STOCK_PX = [10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326]


def _autoanchor(samples: list[dataset.Sample], input_px: int) -> ArrayLike:
    random.seed(0)
    np.random.seed(0)
    labels = [np.reshape([(0, *box[1:]) for box in sample.boxes], (-1, 5)) for sample in samples]
    boxes = SimpleNamespace(shapes=np.array([s.image_px for s in samples]), labels=labels)
    return kmean_anchors(boxes, img_size=input_px, verbose=False)


def _fit(samples: list[dataset.Sample], input_px: int, **options: object) -> ArrayLike:
    levels = dataset.fit(samples, size=input_px, **options).levels
    return [(anchor.width, anchor.height) for level in levels for anchor in level.anchors]


ARMS: dict[str, Callable[[list[dataset.Sample], int], ArrayLike]] = {
    "stock": lambda *_: STOCK_PX,
    "autoanchor": _autoanchor,
    "advice": partial(_fit, detector="yolov5"),
    "refit": partial(_fit, detector="yolov5", refit=True),
    "plain": _fit,
    "kmeans-euclidean": partial(_fit, method="kmeans-euclidean"),
    "kmeans++": partial(_fit, method="kmeans++"),
}


def anchors_of(arm: str, samples: list[dataset.Sample], settings: Settings) -> Anchors:
    """`arm` is a name in `ARMS`, or 18 numbers with commas between."""
    sides = ARMS[arm](samples, settings.input_px) if arm in ARMS else arm.split(",")
    return np.array(sides, float).reshape(9, 2).round(2).tolist()
