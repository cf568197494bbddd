"""How each detector resizes and augments images, lays out its anchors and gives boxes to them."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from anchorsmith import v1
from anchorsmith.detectors import darknet, writers, yolov5
from anchorsmith.detectors.model import ConfigSyntax
from anchorsmith.errors import invalid

Form = Literal["pairs", "sizes", "scales", "octaves"]
"""What can be set: each anchor's width and height; or shared aspect ratios, crossed with sizes for
each level, with multiples of the stride, or with one multiple and even steps through the octave."""

Writer = Callable[[v1.AnchorSet], v1.Export]
Pairs = tuple[tuple[float, float], ...]
STOCK_RATIOS = (0.5, 1.0, 2.0)
ANCHOR_FREE = re.compile(r"yolo-?(v?([689]|\d\d)|x|nas|v5.?u)|ultralytics|fcos|centernet|.*detr")


@dataclass(frozen=True)
class Training:
    """What a trainer does to boxes by default. `engine.augment.Augmentation` has the meanings."""

    mosaic: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)
    translate: float = 0.0
    jitter: float = 0.0
    zoom: tuple[float, float] = (1.0, 1.0)
    smallest_px: float = 0.0
    least_area: float = 0.0
    most_aspect: float = math.inf


@dataclass(frozen=True)
class Profile:
    write: Writer
    resize: v1.Spec.Resize
    size: tuple[int, int]
    strides: tuple[int, ...]
    stock: Pairs
    """Level by level, finest first."""
    training: Training
    form: Form = "pairs"
    match_iou: float = 0.0
    """If it assigns by IoU: its threshold for foreground."""
    best_anchor: bool = False
    """Whether it gives each box to the anchor with the best IoU, however low."""
    skips_first_of_six: bool = False
    """Whether its masks for six anchors are 1,2,3 and 3,4,5."""
    least_matched: tuple[float, float] = (0.98, 0.9)
    """For `check`, overall and in a class. If lower, a little under `stock` on COCO."""
    by_long_side: bool = False
    """Whether it scales images by one number, whatever it pads them to."""
    counts: tuple[tuple[int, int], ...] = ()
    """If its code is written for only some: the numbers of anchors and of levels."""
    even_sides: bool = False
    """Whether it rounds half of each side to a whole number."""
    only_decodes: bool = False
    syntax: ConfigSyntax | None = None


def _pairs(text: str) -> Pairs:
    return tuple((float(w), float(h)) for w, h in re.findall(r"([\d.]+),([\d.]+)", text))


def crossed(sizes: Iterable[float], ratios: Iterable[float]) -> Pairs:
    """Ratios are of height to width."""
    return tuple((size / ratio**0.5, size * ratio**0.5) for size, ratio in product(sizes, ratios))


def _on_grid(
    write: Writer, form: Form, finest_stride: int, scale: int, steps: int, match_iou: float
) -> Profile:
    strides = tuple(finest_stride << level for level in range(5))
    sizes = [stride * scale * 2 ** (step / steps) for stride in strides for step in range(steps)]
    stock = crossed(map(int, sizes) if write is writers.torchvision else sizes, STOCK_RATIOS)
    least = (0.3, 0.1) if match_iou > 0.5 else (0.82, 0.4)
    return Profile(
        write,
        v1.Spec.SHORT_SIDE,
        (1333, 800),
        strides,
        stock,
        Training(),
        form,
        match_iou,
        least_matched=least,
    )


_V3 = _pairs("10,13 16,30 33,23  30,61 62,45 59,119  116,90 156,198 373,326")
_V4 = _pairs("12,16 19,36 40,28  36,75 76,55 72,146  142,110 192,243 459,401")
_TINY = _pairs("10,14 23,27 37,58  81,82 135,169 344,319")
_V2 = _pairs("18.33,21.68 59.98,66 106.83,175.18 252.25,112.89 312.66,293.38")
_P6 = _pairs(
    "19,27 44,40 38,94  96,68 86,152 180,137  140,301 303,264 238,542  436,615 739,380 925,792"
)
_MOSAIC = Training(
    mosaic=1, scale=(0.5, 1.5), translate=0.1, smallest_px=2, least_area=0.1, most_aspect=100
)
_CROPS = Training(jitter=0.3, smallest_px=1)
_MANY_SIZES = Training(zoom=(320 / 608, 1))
_DETECTRON2 = Training(zoom=(0.8, 1))
YOLOV5 = Profile(
    yolov5.write,
    v1.Spec.LETTERBOX,
    (640, 640),
    (8, 16, 32),
    _V3,
    _MOSAIC,
    by_long_side=True,
    syntax=yolov5,
)
_DARKNET = Profile(
    darknet.write,
    v1.Spec.STRETCH,
    (608, 608),
    (8, 16, 32),
    _V4,
    _CROPS,
    best_anchor=True,
    syntax=darknet,
)
_DARKNET_TINY = replace(
    _DARKNET, size=(416, 416), strides=(16, 32), stock=_TINY, least_matched=(0.96, 0.85)
)
_YOLOV2 = replace(
    _DARKNET,
    write=darknet.write_region,
    size=(416, 416),
    strides=(32,),
    stock=_V2,
    least_matched=(0.92, 0.7),
)

PROFILES = {
    "yolov5": YOLOV5,
    "yolov5-p6": replace(
        YOLOV5, size=(1280, 1280), strides=(8, 16, 32, 64), stock=_P6, least_matched=(0.98, 0.85)
    ),
    "yolov7": replace(
        YOLOV5,
        stock=_V4,
        training=replace(_MOSAIC, scale=(0.1, 2.0), translate=0.2, most_aspect=20),
        least_matched=(0.94, 0.7),
    ),
    "mmyolo": replace(
        YOLOV5, write=writers.mmyolo, training=replace(_MOSAIC, most_aspect=20), by_long_side=False
    ),
    "darknet": _DARKNET,
    "darknet-v3": replace(_DARKNET, size=(416, 416), stock=_V3, least_matched=(0.97, 0.85)),
    "darknet-tiny": _DARKNET_TINY,
    "darknet-v4-tiny": replace(_DARKNET_TINY, skips_first_of_six=True, least_matched=(0.77, 0.25)),
    "darknet-v2": _YOLOV2,
    "k210": replace(_YOLOV2, size=(224, 224), least_matched=(0.83, 0.45)),
    "mmdet-yolov3": Profile(
        writers.mmdet_yolov3,
        v1.Spec.LETTERBOX,
        (608, 608),
        (8, 16, 32),
        _V3,
        _MANY_SIZES,
        match_iou=0.5,
        least_matched=(0.65, 0.25),
    ),
    "paddle": replace(_DARKNET, write=writers.paddle, stock=_V3, training=_MANY_SIZES),
    "keras-yolo3": Profile(
        writers.keras_yolo3,
        v1.Spec.LETTERBOX,
        (416, 416),
        (8, 16, 32),
        _V3,
        Training(scale=(0.25, 2), translate=0.25, jitter=0.2, smallest_px=1),
        best_anchor=True,
        skips_first_of_six=True,
        counts=((6, 2), (9, 3)),
        least_matched=(0.94, 0.75),
    ),
    "rknn": replace(YOLOV5, write=writers.rknn, only_decodes=True),
    "hailo": replace(YOLOV5, write=writers.hailo, only_decodes=True),
    "torchvision": replace(_on_grid(writers.torchvision, "sizes", 4, 8, 1, 0.7), even_sides=True),
    "torchvision-retinanet": replace(
        _on_grid(writers.torchvision, "sizes", 8, 4, 3, 0.5), even_sides=True
    ),
    "detectron2": replace(
        _on_grid(writers.detectron2, "sizes", 4, 8, 1, 0.7), training=_DETECTRON2
    ),
    "detectron2-retinanet": replace(
        _on_grid(writers.detectron2, "sizes", 8, 4, 3, 0.5), training=_DETECTRON2
    ),
    "mmdet-rpn": _on_grid(writers.mmdet, "scales", 4, 8, 1, 0.7),
    "mmdet-retinanet": _on_grid(writers.mmdet, "scales", 8, 4, 3, 0.5),
    "tensorflow": replace(
        _on_grid(writers.tensorflow, "octaves", 8, 4, 2, 0.5),
        resize=v1.Spec.STRETCH,
        size=(640, 640),
        least_matched=(0.74, 0.3),
    ),
}
OTHER_NAMES = {
    "yolov2": "darknet-v2",
    "yolov3": "darknet-v3",
    "yolov4": "darknet",
    "yolov3-tiny": "darknet-tiny",
    "yolov4-tiny": "darknet-v4-tiny",
    "paddledetection": "paddle",
    "tf": "tensorflow",
}


def profile_name(typed: str) -> str:
    name = typed.lower().replace("_", "-").replace("mmdetection", "mmdet")
    name = OTHER_NAMES.get(name, name)
    if name in PROFILES:
        return name
    if ANCHOR_FREE.match(name):
        raise invalid(f"{typed} is anchor-free: it has no anchors to fit or to set")
    raise invalid(f"detector cannot be {typed!r}; choose from {', '.join(PROFILES)}")
