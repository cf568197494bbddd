"""How each detector resizes images, lays out its anchors and matches boxes to them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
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
class Profile:
    write: Writer
    resize: v1.Spec.Resize
    size: tuple[int, int]
    strides: tuple[int, ...]
    stock: Pairs
    """Level by level, finest first."""
    form: Form = "pairs"
    match_iou: float = 0.0
    """Under this IoU with every anchor a box is background. 0 goes by the ratio of sides."""
    even_sides: bool = False
    """Whether the detector rounds half of each side to a whole number."""
    syntax: ConfigSyntax | None = None


def _pairs(text: str) -> Pairs:
    return tuple((float(w), float(h)) for w, h in re.findall(r"([\d.]+),([\d.]+)", text))


def _crossed(
    write: Writer, form: Form, finest_stride: int, scale: int, steps: int, match_iou: float
) -> Profile:
    strides = tuple(finest_stride << level for level in range(5))
    sizes = [stride * scale * 2 ** (step / steps) for stride in strides for step in range(steps)]
    stock = tuple(
        (round(size / ratio**0.5, 2), round(size * ratio**0.5, 2))
        for size in sizes
        for ratio in STOCK_RATIOS
    )
    return Profile(write, v1.Spec.SHORT_SIDE, (1333, 800), strides, stock, form, match_iou)


_V3 = _pairs("10,13 16,30 33,23  30,61 62,45 59,119  116,90 156,198 373,326")
_V4 = _pairs("12,16 19,36 40,28  36,75 76,55 72,146  142,110 192,243 459,401")
_TINY = _pairs("10,14 23,27 37,58  81,82 135,169 344,319")
_V2 = _pairs("18.33,21.68 59.98,66 106.83,175.18 252.25,112.89 312.66,293.38")
_P6 = _pairs(
    "19,27 44,40 38,94  96,68 86,152 180,137  140,301 303,264 238,542  436,615 739,380 925,792"
)
YOLOV5 = Profile(yolov5.write, v1.Spec.LETTERBOX, (640, 640), (8, 16, 32), _V3, syntax=yolov5)
_DARKNET = Profile(darknet.write, v1.Spec.STRETCH, (608, 608), (8, 16, 32), _V4, syntax=darknet)
_YOLOV2 = Profile(darknet.write_region, v1.Spec.STRETCH, (416, 416), (32,), _V2)

PROFILES = {
    "yolov5": YOLOV5,
    "yolov5-p6": replace(YOLOV5, size=(1280, 1280), strides=(8, 16, 32, 64), stock=_P6),
    "yolov7": replace(YOLOV5, stock=_V4),
    "mmyolo": replace(YOLOV5, write=writers.mmyolo),
    "darknet": _DARKNET,
    "darknet-v3": replace(_DARKNET, size=(416, 416), stock=_V3),
    "darknet-tiny": replace(_DARKNET, size=(416, 416), strides=(16, 32), stock=_TINY),
    "darknet-v2": _YOLOV2,
    "k210": replace(_YOLOV2, size=(224, 224)),
    "mmdet-yolov3": replace(YOLOV5, write=writers.mmdet_yolov3, size=(608, 608), match_iou=0.5),
    "paddle": replace(_DARKNET, write=writers.paddle, stock=_V3),
    "keras-yolo3": replace(YOLOV5, write=writers.keras_yolo3, size=(416, 416)),
    "rknn": replace(YOLOV5, write=writers.rknn),
    "hailo": replace(YOLOV5, write=writers.hailo),
    "torchvision": replace(_crossed(writers.torchvision, "sizes", 4, 8, 1, 0.3), even_sides=True),
    "torchvision-retinanet": replace(
        _crossed(writers.torchvision, "sizes", 8, 4, 3, 0.4), even_sides=True
    ),
    "detectron2": _crossed(writers.detectron2, "sizes", 4, 8, 1, 0.3),
    "detectron2-retinanet": _crossed(writers.detectron2, "sizes", 8, 4, 3, 0.4),
    "mmdet-rpn": _crossed(writers.mmdet, "scales", 4, 8, 1, 0.3),
    "mmdet-retinanet": _crossed(writers.mmdet, "scales", 8, 4, 3, 0.4),
    "tensorflow": replace(
        _crossed(writers.tensorflow, "octaves", 8, 4, 2, 0.5),
        resize=v1.Spec.STRETCH,
        size=(640, 640),
    ),
}
OTHER_NAMES = {
    "yolov2": "darknet-v2",
    "yolov3": "darknet-v3",
    "yolov4": "darknet",
    "yolov3-tiny": "darknet-tiny",
    "yolov4-tiny": "darknet-tiny",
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
