"""How each detector resizes and augments images, lays out its anchors and gives boxes to them.

`PROFILES` is the table of detectors. Most are written as a relative with a few fields replaced.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from anchorsmith import v1
from anchorsmith.augmentation import Augmentation
from anchorsmith.detectors import darknet, forms, numbers, writers, yolov5
from anchorsmith.errors import invalid

Writer = Callable[[v1.AnchorSet], v1.Export]
Pairs = tuple[numbers.Pair, ...]
LETTERBOX = v1.Spec.LETTERBOX
STRETCH = v1.Spec.STRETCH
STOCK_RATIOS = (0.5, 1.0, 2.0)
ANCHOR_FREE = re.compile(r"yolo-?(v?([689]|\d\d)|x|nas|v5.?u)|ultralytics|fcos|centernet|.*detr")


@dataclass(frozen=True)
class Profile:
    """One detector. Only the first five fields are required.

    It gives boxes to anchors by one of three rules, which `engine/matching.py` applies:

    - by default, as YOLOv5 does: to every anchor whose sides are within four times the box's;
    - with `best_anchor`, as Darknet does: to the one with the best IoU. The box still counts as
      missed if no anchor is within four times its sides, or if its anchor is in no mask;
    - with `match_iou`, as RetinaNet does: to those that reach that IoU where they stand.
    """

    write: Writer
    resize: v1.Spec.Resize
    size: tuple[int, int]
    """The usual input's width and height."""
    strides: tuple[int, ...]
    stock: Pairs
    """The anchors that it comes with, finest level first. The levels share them equally."""
    augmentation: Augmentation = field(default_factory=Augmentation)
    assumes: str = "no augmentation but mirroring"
    """Names the augmentation, and completes the printed sentence "Assumes ..."."""
    scale_surplus: float = 0.0
    """How far its scaling goes past 1 plus the hyperparameter `scale`."""
    form: forms.Form | None = None
    """How its scales and ratios give anchors. None if it lists widths and heights."""
    match_iou: float = 0.0
    """If it assigns by IoU: its threshold for foreground."""
    least_iou: float = 0.0
    """If it assigns by IoU: a box under this does not even get its best anchor."""
    mid_cell: bool = False
    """Whether its anchors stand in the middle of their cells, and not at the corner."""
    cells_fill_input: bool = False
    """Whether a grid's cells are shrunk to cover the input exactly."""
    per_level: tuple[int, ...] = ()
    """For SSD: how many anchors each level has. Its anchors scale with the input."""
    best_anchor: bool = False
    """Whether it gives each box to the anchor with the best IoU."""
    skips_first_of_six: bool = False
    """Whether its masks for six anchors are 1,2,3 and 3,4,5."""
    least_matched: tuple[float, float] = (0.98, 0.9)
    """The defaults of `--min-bpr` and `--min-class-bpr`. If the stock anchors fail those on COCO,
    set them just under what `anchorsmith check COCO --for NAME` reports."""
    by_long_side: bool = False
    """Whether it scales images by one number, whatever it pads them to."""
    counts: tuple[tuple[int, int], ...] = ()
    """If its code is written for only some: the numbers of anchors and of levels."""
    grain: float = 0.01
    """It rounds the sides that it makes from scales and ratios to multiples of this."""
    only_decodes: bool = False
    """Whether it only runs a trained model, so that there is nothing to fit for it."""


def _pairs(text: str) -> Pairs:
    return tuple(numbers.paired(list(map(float, re.findall(r"[\d.]+", text)))))


def _pyramid(steps: int, rounded: Callable[[float], float] = float) -> Pairs:
    """Returns the stock anchors of five levels that each have `steps` sizes, from 32 px up."""
    sizes = [rounded(size) for level in range(5) for size in forms.octave(32 << level, steps)]
    return tuple(forms.crossed(sizes, STOCK_RATIOS))


def _ssd(form: forms.Form, side: int, augmentation: Augmentation, assumes: str) -> Profile:
    size = side, side
    levels = forms.stock_ssd(form, size)
    stock = tuple(chain(*levels))
    return Profile(
        write=writers.torchvision_ssd if form.both_ways else writers.tensorflow_ssd,
        resize=STRETCH,
        size=size,
        strides=(16, 32, 64, 128, 256, 512),
        stock=stock,
        augmentation=augmentation,
        assumes=assumes,
        form=form,
        match_iou=0.5,
        mid_cell=True,
        cells_fill_input=True,
        per_level=tuple(map(len, levels)),
        least_matched=(0.52, 0.1),
        counts=((len(stock), len(levels)),),
    )


_V3 = _pairs("10,13 16,30 33,23  30,61 62,45 59,119  116,90 156,198 373,326")
_V4 = _pairs("12,16 19,36 40,28  36,75 76,55 72,146  142,110 192,243 459,401")
_TINY = _pairs("10,14 23,27 37,58  81,82 135,169 344,319")
_V2 = _pairs("18.33,21.68 59.98,66 106.83,175.18 252.25,112.89 312.66,293.38")
_P6 = _pairs(
    "19,27 44,40 38,94  96,68 86,152 180,137  140,301 303,264 238,542  436,615 739,380 925,792"
)
_MOSAIC = Augmentation(
    mosaic=1, scale=(0.5, 1.5), translate=0.1, smallest_px=2, least_area=0.1, most_aspect=100
)
_FROM_320_TO_608 = 320 / 608, 1
_CROPS = Augmentation(jitter=0.3, smallest_px=1)
YOLOV5 = Profile(
    write=yolov5.write,
    resize=LETTERBOX,
    size=(640, 640),
    strides=(8, 16, 32),
    stock=_V3,
    augmentation=_MOSAIC,
    assumes="YOLOv5's hyp.scratch-low.yaml",
    by_long_side=True,
)
NO_DETECTOR = replace(YOLOV5, by_long_side=False)
"""The defaults of a spec that names no detector."""
_DARKNET = Profile(
    write=darknet.write,
    resize=STRETCH,
    size=(608, 608),
    strides=YOLOV5.strides,
    stock=_V4,
    augmentation=_CROPS,
    assumes="the jitter of Darknet's own cfg",
    best_anchor=True,
)
_DARKNET_V3 = replace(_DARKNET, size=(416, 416), stock=_V3, least_matched=(0.97, 0.85))
_DARKNET_TINY = replace(_DARKNET_V3, strides=(16, 32), stock=_TINY, least_matched=(0.96, 0.85))
_YOLOV2 = replace(
    _DARKNET_V3, write=darknet.write_region, strides=(32,), stock=_V2, least_matched=(0.92, 0.7)
)
_YOLOV7 = replace(
    YOLOV5,
    stock=_V4,
    augmentation=replace(_MOSAIC, scale=(0.1, 2.0), translate=0.2, most_aspect=20),
    assumes="YOLOv7's hyp.scratch.p5.yaml",
    scale_surplus=0.1,
    least_matched=(0.94, 0.7),
)
# The two kinds of detector on a feature pyramid, here as MMDetection has them.
_RPN = Profile(
    write=writers.mmdet,
    resize=v1.Spec.SHORT_SIDE,
    size=(1333, 800),
    strides=(4, 8, 16, 32, 64),
    stock=_pyramid(steps=1),
    form=forms.SCALES,
    match_iou=0.7,
    least_matched=(0.3, 0.1),
)
_RETINANET = replace(
    _RPN,
    strides=(8, 16, 32, 64, 128),
    stock=_pyramid(steps=3),
    match_iou=0.5,
    least_matched=(0.82, 0.4),
)
_TORCHVISION = partial(replace, write=writers.torchvision, form=forms.SIZES, grain=2.0)
_DETECTRON2 = partial(
    replace,
    write=writers.detectron2,
    form=forms.SIZES,
    augmentation=Augmentation(zoom=(0.8, 1)),
    assumes="short sides from 640 to 800, as in Detectron2's base configs",
)
_OCTAVES = replace(_RETINANET, form=forms.OCTAVES, mid_cell=True)

PROFILES = {
    "yolov5": YOLOV5,
    "yolov5-p6": replace(
        YOLOV5, size=(1280, 1280), strides=(8, 16, 32, 64), stock=_P6, least_matched=(0.98, 0.85)
    ),
    "yolov7": _YOLOV7,
    "yolov7-tiny": replace(
        _YOLOV7,
        stock=_V3,
        augmentation=replace(_MOSAIC, scale=(0.5, 1.6), most_aspect=20),
        assumes="YOLOv7's hyp.scratch.tiny.yaml",
        least_matched=YOLOV5.least_matched,
    ),
    "mmyolo": replace(
        YOLOV5,
        write=writers.mmyolo,
        augmentation=replace(_MOSAIC, most_aspect=20),
        assumes="MMYOLO's config for YOLOv5s",
        by_long_side=False,
    ),
    "darknet": _DARKNET,
    "darknet-v3": _DARKNET_V3,
    "darknet-tiny": _DARKNET_TINY,
    "darknet-v4-tiny": replace(
        _DARKNET_TINY,
        augmentation=replace(_CROPS, resize=1.5),
        assumes="the jitter and resize of yolov4-tiny.cfg",
        skips_first_of_six=True,
        least_matched=(0.77, 0.25),
    ),
    "darknet-v2": _YOLOV2,
    "k210": replace(_YOLOV2, size=(224, 224), least_matched=(0.83, 0.45)),
    "mmdet-yolov3": replace(
        _DARKNET,
        write=writers.mmdet_yolov3,
        resize=LETTERBOX,
        stock=_V3,
        augmentation=Augmentation(expand=2, crop=0.5, keeps_aspect=True, zoom=_FROM_320_TO_608),
        assumes="MMDetection's config for YOLOv3 at many sizes",
        best_anchor=False,
        match_iou=0.5,
        mid_cell=True,
        least_matched=(0.65, 0.25),
    ),
    "paddle": replace(
        _DARKNET,
        write=writers.paddle,
        stock=_V3,
        augmentation=Augmentation(expand=4, crop=0.5, zoom=_FROM_320_TO_608),
        assumes="PaddleDetection's yolov3_reader.yml",
        least_matched=(0.94, 0.75),
    ),
    "keras-yolo3": replace(
        _DARKNET_V3,
        write=writers.keras_yolo3,
        augmentation=Augmentation(scale=(0.25, 2), aspect=0.3, roams=True, smallest_px=1),
        assumes="keras-yolo3's get_random_data",
        skips_first_of_six=True,
        counts=((6, 2), (9, 3)),
        least_matched=(0.94, 0.75),
    ),
    "rknn": replace(YOLOV5, write=writers.rknn, only_decodes=True),
    "hailo": replace(YOLOV5, write=writers.hailo, only_decodes=True),
    "torchvision": _TORCHVISION(_RPN),
    "torchvision-retinanet": _TORCHVISION(_RETINANET, stock=_pyramid(steps=3, rounded=int)),
    "detectron2": _DETECTRON2(_RPN),
    "detectron2-retinanet": _DETECTRON2(_RETINANET),
    "mmdet-rpn": replace(_RPN, least_iou=0.3),
    "mmdet-retinanet": _RETINANET,
    "tensorflow": replace(
        _OCTAVES,
        write=writers.tensorflow,
        resize=STRETCH,
        size=(640, 640),
        stock=_pyramid(steps=2),
        least_matched=(0.74, 0.3),
    ),
    "efficientdet": replace(
        _OCTAVES,
        write=writers.efficientdet,
        resize=LETTERBOX,
        size=(512, 512),
        augmentation=Augmentation(scale=(0.1, 2), roams=True),
        assumes="EfficientDet's scaling by 0.1 to 2",
        least_matched=(0.58, 0.15),
    ),
    "ssd": _ssd(forms.TENSORFLOW_SSD, 300, Augmentation(crop=0.85), "TensorFlow's ssd_random_crop"),
    "torchvision-ssd": replace(
        _ssd(
            forms.SSD300,
            300,
            Augmentation(expand=4, crop=0.5),
            "the zooming out and cropping of torchvision's reference training",
        ),
        strides=(8, 16, 32, 64, 100, 300),
        cells_fill_input=False,
    ),
    "torchvision-ssdlite": replace(
        _ssd(
            forms.SSDLITE,
            320,
            Augmentation(crop=0.5),
            "the cropping of torchvision's reference training",
        ),
        least_matched=(0.42, 0.04),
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
    "ssd-mobilenet": "ssd",
    "ssd300": "torchvision-ssd",
    "ssdlite": "torchvision-ssdlite",
    "effdet": "efficientdet",
    "efficientdet-d0": "efficientdet",
    "torchvision-faster-rcnn": "torchvision",
    "detectron2-faster-rcnn": "detectron2",
    "mmdet-faster-rcnn": "mmdet-rpn",
}
FAMILIES = {
    r".*r-?cnn|rpn": "torchvision, detectron2 or mmdet-rpn",
    r".*retina": "torchvision-retinanet, detectron2-retinanet, mmdet-retinanet or tensorflow",
    r".*ssd": "ssd for TensorFlow's, torchvision-ssd or torchvision-ssdlite",
    r"efficientdet": "efficientdet, with the --size of your model",
}
"""Names that several frameworks use, each with its own config, and the profiles to choose from."""


def profile_of(spec: v1.Spec) -> Profile:
    return PROFILES[profile_name(spec.detector)] if spec.detector else NO_DETECTOR


def profile_name(typed: str) -> str:
    """Returns the key in `PROFILES` for a name as the user typed it, or says what to type."""
    name = typed.lower().replace("_", "-").replace("mmdetection", "mmdet")
    name = OTHER_NAMES.get(name, name)
    if name in PROFILES:
        return name
    if ANCHOR_FREE.match(name):
        raise invalid(f"{typed} is anchor-free: it has no anchors to fit or to set")
    for pattern, profiles in FAMILIES.items():
        if re.match(pattern, name):
            raise invalid(f"for {typed}, choose the profile of your framework: {profiles}")
    raise invalid(f"detector cannot be {typed!r}; choose from {', '.join(PROFILES)}")
