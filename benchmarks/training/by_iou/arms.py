"""The anchor sets that a study compares, each fitted to one fold's training images.

A set has `sizes` and `ratios`, each with a list for every level. For SSD, `sizes` has its seven
scales in pixels, and each ratio is used both ways.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import differential_evolution

from benchmarks.training import dataset
from benchmarks.training.by_iou.models import SSD_STRIDES, anchor_sides, input_size
from benchmarks.training.records import Anchors, Settings

Samples = list[dataset.Sample]
SSD_SCALES = [0.07, 0.15, 0.33, 0.51, 0.69, 0.87, 1.05]
SSD_RATIOS_A_LEVEL = [1, 2, 2, 2, 1, 1]
LEVEL_SIZES = np.array([32, 64, 128, 256, 512])
PROFILES = {"retinanet": "torchvision-retinanet", "faster-rcnn": "torchvision"}


def _crossed(scales: np.ndarray, ratios: list[float]) -> Anchors:
    return {"sizes": np.outer(LEVEL_SIZES, scales).tolist(), "ratios": [list(ratios)] * 5}


def _ssd(sizes: np.ndarray, ratios: list[float]) -> Anchors:
    by_level = [list(ratios[:count]) for count in SSD_RATIOS_A_LEVEL]
    return {"sizes": sizes.tolist(), "ratios": by_level}


def _stock(samples: Samples, settings: Settings) -> Anchors:
    if settings.detector == "ssd":
        return _ssd(np.multiply(SSD_SCALES, settings.input_px), [2, 3])
    steps = 3 if settings.detector == "retinanet" else 1
    anchors = _crossed(2 ** (np.arange(steps) / steps), [0.5, 1, 2])
    return anchors | {"sizes": np.floor(anchors["sizes"]).tolist()}


def _halved(samples: Samples, settings: Settings) -> Anchors:
    stock = _stock(samples, settings)
    return stock | {"sizes": np.divide(stock["sizes"], 2).tolist()}


def _centred(samples: Samples, settings: Settings) -> Anchors:
    """The scales and ratios with the best mean IoU when each anchor is centred on each box."""
    boxes = np.array(
        [np.multiply(box[3:], input_size(s.image_px, settings)) for s in samples for box in s.boxes]
    )
    boxes = np.random.default_rng(0).permutation(boxes)[:1000, None]

    def anchors(logs: np.ndarray) -> Anchors:
        values = np.exp(logs).round(3)
        if settings.detector == "ssd":
            sizes = np.linspace(*np.sort(values[:2]), 7) * settings.input_px
            return _ssd(sizes, np.sort(values[2:]).tolist())
        return _crossed(np.sort(values[:-3]), np.sort(values[-3:]).tolist())

    def loss(logs: np.ndarray) -> float:
        sides = anchor_sides(anchors(logs), settings)
        overlap = np.minimum(boxes, sides).prod(axis=2)
        return -(overlap / (boxes.prod(axis=2) + sides.prod(axis=1) - overlap)).max(axis=1).mean()

    bounds = {
        "ssd": [(0.01, 1.05)] * 2 + [(1, 20)] * 2,
        "retinanet": [(0.4, 2)] * 3 + [(0.05, 20)] * 3,
        "faster-rcnn": [(0.4, 2)] + [(0.05, 20)] * 3,
    }[settings.detector]
    best = differential_evolution(loss, np.log(bounds), maxiter=30, popsize=8, rng=0, polish=False)
    return anchors(best.x)


def _advice(samples: Samples, settings: Settings, **options: object) -> Anchors:
    """The study's images are only cut and mirrored, so the detector's own augmentation is off."""
    options |= {"size": settings.input_px, "augment": False}
    if settings.detector != "ssd":
        profile = PROFILES[settings.detector]
        result = dataset.fit(samples, detector=profile, resize="letterbox", **options)
        sizes = [list(level.sizes) for level in result.levels]
        return {"sizes": sizes, "ratios": [list(result.aspect_ratios)] * len(sizes)}
    result = dataset.fit(samples, detector="torchvision-ssd", strides=SSD_STRIDES, **options)
    return _ssd(np.multiply(result.scales, settings.input_px), list(result.aspect_ratios))


def _limited(samples: Samples, settings: Settings) -> Anchors:
    """The advice, with each aspect ratio clipped to between 1/3 and 3."""
    advice = _advice(samples, settings)
    ratios = [np.clip(level, 1 / 3, 3).round(3).tolist() for level in advice["ratios"]]
    return advice | {"ratios": ratios}


def _halfway(samples: Samples, settings: Settings) -> Anchors:
    """The geometric mean of the stock anchors and the advice, size by size and ratio by ratio."""
    stock = _stock(samples, settings)
    advice = _advice(samples, settings)
    sizes = np.sqrt(np.multiply(stock["sizes"], advice["sizes"])).tolist()
    levels = zip(stock["ratios"], advice["ratios"], strict=True)
    ratios = [np.sqrt(np.multiply(*level)).round(3).tolist() for level in levels]
    return {"sizes": sizes, "ratios": ratios}


ARMS: dict[str, Callable[[Samples, Settings], Anchors]] = {
    "stock": _stock,
    "advice": _advice,
    "halved": _halved,
    "centred": _centred,
    "refit": lambda samples, settings: _advice(samples, settings, refit=True),
    "limited": _limited,
    "halfway": _halfway,
}


def anchors_of(arm: str, samples: Samples, settings: Settings) -> Anchors:
    anchors = ARMS[arm](samples, settings)
    sizes = np.round(np.array(anchors["sizes"], float), 2).tolist()
    return {"sizes": sizes, "ratios": [list(map(float, level)) for level in anchors["ratios"]]}
