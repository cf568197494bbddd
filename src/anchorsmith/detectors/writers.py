"""Writes anchors for the detectors whose configs are not read or edited here.

Each function returns the text to paste, and notes on where it goes. A result's ratios are of height
to width, and its levels come finest first.
"""

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.errors import invalid


def mmyolo(result: v1.AnchorSet) -> v1.Export:
    """MMYOLO: pairs by level, finest first."""
    text = f"""\
prior_generator = dict(
    type="mmdet.YOLOAnchorGenerator",
    base_sizes={numbers.by_level(result)},
    strides={numbers.strides(result)},
)
"""
    note = "This goes in model.bbox_head."
    each = numbers.anchors_a_level(result)
    if each != 3:
        note += f" In its head_module, set num_base_priors={each}."
    return v1.Export(text=text, notes=[note])


def mmdet_yolov3(result: v1.AnchorSet) -> v1.Export:
    """MMDetection's YOLOv3: pairs by level, coarsest first."""
    text = f"""\
anchor_generator = dict(
    type="YOLOAnchorGenerator",
    base_sizes={numbers.by_level(result)[::-1]},
    strides={numbers.strides(result)[::-1]},
)
"""
    return v1.Export(text=text, notes=["This goes in model.bbox_head."])


def paddle(result: v1.AnchorSet) -> v1.Export:
    """PaddleDetection: one list with masks, coarsest level first, needed in two places."""
    anchors = list(map(list, numbers.flat(result)))
    masks = numbers.masks(result)[::-1]
    text = f"""\
YOLOv3Head:
  anchors: {anchors}
  anchor_masks: {masks}
Gt2YoloTarget:
  anchors: {anchors}
  anchor_masks: {masks}
  downsample_ratios: {numbers.strides(result)[::-1]}
"""
    note = "Change both: Gt2YoloTarget is an entry of TrainReader's batch_transforms."
    return v1.Export(text=text, notes=[note])


def keras_yolo3(result: v1.AnchorSet) -> v1.Export:
    """keras-yolo3: one line of pairs, smallest first."""
    levels = len(result.levels)
    if levels not in (2, 3) or numbers.anchors_a_level(result) != 3:
        raise invalid(
            "keras-yolo3 takes two or three levels of three anchors; fit with --anchors 6 or 9"
        )
    note = (
        "keras-yolo3 never trains the first of six anchors. In yolo3/model.py, change every "
        "[[3,4,5], [1,2,3]] to [[3,4,5], [0,1,2]]."
    )
    text = numbers.joined(numbers.flat(result)) + "\n"
    return v1.Export(text=text, notes=[note] if levels == 2 else [])


def rknn(result: v1.AnchorSet) -> v1.Export:
    """RKNN's YOLO demos: a number a line, and the same as an array in C++."""
    rows = list(map(numbers.sides_of, numbers.by_level(result)))
    kind = "int"
    notes = []
    if not _are_whole(result):
        kind = "float"
        notes.append("The C++ demos declare int, and rounding would distort boxes: make it float.")
    array = str(rows).replace("[", "{").replace("]", "}")
    in_cpp = f"In C++: const {kind} anchor[{len(rows)}][{len(rows[0])}] = {array};"
    return v1.Export(
        text="".join(f"{side}\n" for row in rows for side in row), notes=[in_cpp, *notes]
    )


def hailo(result: v1.AnchorSet) -> v1.Export:
    """Hailo's NMS config: a decoder for each stride, with widths and heights in separate lists."""
    decoders = []
    for level in result.levels:
        widths = [_whole_px(anchor.width) for anchor in level.anchors]
        heights = [_whole_px(anchor.height) for anchor in level.anchors]
        decoders.append(f'{{"stride": {level.stride}, "w": {widths}, "h": {heights}}}')
    text = '{"bbox_decoders": [\n  ' + ",\n  ".join(decoders) + "\n]}\n"
    note = "Copy w and h into the decoder of the same stride, which also names your model's layer."
    if not _are_whole(result):
        note += (
            " Hailo takes whole numbers, so these are rounded, which distorts small boxes a little."
        )
    return v1.Export(text=text, notes=[note])


def torchvision(result: v1.AnchorSet) -> v1.Export:
    """torchvision: sizes for each level, and ratios of height to width."""
    sizes = tuple(tuple(numbers.plain_list(level.sizes)) for level in result.levels)
    text = f"""\
from torchvision.models.detection.anchor_utils import AnchorGenerator

anchor_generator = AnchorGenerator(
    sizes={sizes},
    aspect_ratios={(tuple(result.aspect_ratios),) * len(sizes)},
)
"""
    notes = [
        "Pass it to a builder such as fasterrcnn_resnet50_fpn as rpn_anchor_generator, "
        "or to retinanet_resnet50_fpn as anchor_generator.",
        "The _v2 builders refuse that keyword. There, set model.rpn.anchor_generator, or "
        "RetinaNet's model.anchor_generator, after building; that needs the stock number "
        "of anchors. The MobileNet builders have other levels, which these are not for.",
    ]
    return v1.Export(text=text, notes=notes)


def detectron2(result: v1.AnchorSet) -> v1.Export:
    """Detectron2: sizes for each level, and ratios of height to width."""
    text = f"""\
MODEL:
  ANCHOR_GENERATOR:
    SIZES: {[numbers.plain_list(level.sizes) for level in result.levels]}
    ASPECT_RATIOS: [{list(result.aspect_ratios)}]
"""
    return v1.Export(text=text)


def mmdet(result: v1.AnchorSet) -> v1.Export:
    """MMDetection's RetinaNet and RPN: multiples of the stride, and ratios of height to width."""
    text = f"""\
anchor_generator = dict(
    type="AnchorGenerator",
    scales={numbers.plain_list(result.scales)},
    ratios={list(result.aspect_ratios)},
    strides={numbers.strides(result)},
)
"""
    note = (
        "This goes in model.bbox_head or model.rpn_head. In a config that inherits, add "
        "_delete_=True: scales cannot stand beside octave_base_scale."
    )
    return v1.Export(text=text, notes=[note])


def tensorflow(result: v1.AnchorSet) -> v1.Export:
    """TensorFlow: one scale, even steps an octave, and ratios of width to height."""
    finest, coarsest = _pyramid_levels(result)
    text = f"""\
anchor_generator {{
  multiscale_anchor_generator {{
    min_level: {finest}
    max_level: {coarsest}
    anchor_scale: {result.scales[0]}
    aspect_ratios: {_width_to_height(result)[::-1]}
    scales_per_octave: {len(result.scales)}
  }}
}}
"""
    return v1.Export(text=text)


def tensorflow_ssd(result: v1.AnchorSet) -> v1.Export:
    """TensorFlow's SSD: a share of the input for each level, and ratios of width to height."""
    text = f"""\
anchor_generator {{
  ssd_anchor_generator {{
    num_layers: {len(result.scales)}
    scales: {list(result.scales)}
    aspect_ratios: {_in_stock_order(result)}
    reduce_boxes_in_lowest_layer: true
  }}
}}
"""
    return v1.Export(text=text, notes=["This goes in model.ssd, in place of the one there."])


def torchvision_ssd(result: v1.AnchorSet) -> v1.Export:
    """torchvision's SSD300 and SSDlite: seven shares of the input, and ratios used both ways."""
    # A level has two squares, and two anchors for each of its ratios.
    ratios = [result.aspect_ratios[: len(level.anchors) // 2 - 1] for level in result.levels]
    steps = None if result.spec.detector.endswith("lite") else numbers.strides(result)
    text = f"""\
from torchvision.models.detection.anchor_utils import DefaultBoxGenerator

anchor_generator = DefaultBoxGenerator(
    aspect_ratios={ratios},
    scales={list(result.scales)},
    steps={steps},
)
"""
    note = "Set it as model.anchor_generator after building the model. Pretrained heads still load."
    return v1.Export(text=text, notes=[note])


def efficientdet(result: v1.AnchorSet) -> v1.Export:
    """EfficientDet: one scale, even steps an octave, and ratios of width to height."""
    finest, coarsest = _pyramid_levels(result)
    text = f"""\
min_level: {finest}
max_level: {coarsest}
anchor_scale: {result.scales[0]}
num_scales: {len(result.scales)}
aspect_ratios: {_in_stock_order(result)}
"""
    note = "These go in the file for --hparams of Google's AutoML, or in the config of effdet."
    return v1.Export(text=text, notes=[note])


def _whole_px(side: float) -> int:
    return max(round(side), 1)


def _are_whole(result: v1.AnchorSet) -> bool:
    return all(side == _whole_px(side) for side in numbers.sides_of(numbers.flat(result)))


def _pyramid_levels(result: v1.AnchorSet) -> tuple[int, int]:
    """Returns the numbers of the finest and the coarsest level. Level n has the stride 2^n."""
    finest = min(numbers.strides(result)).bit_length() - 1
    return finest, finest + len(result.levels) - 1


def _width_to_height(result: v1.AnchorSet) -> list[float]:
    return [round(1 / ratio, 6) for ratio in result.aspect_ratios]


def _in_stock_order(result: v1.AnchorSet) -> list[float]:
    """Ratios of width to height from the middle one outwards, as in 1, 2, 0.5. A pretrained head
    then keeps each of its outputs for the most similar shape."""
    ratios = _width_to_height(result)
    places = sorted(range(len(ratios)), key=lambda place: abs(place - len(ratios) // 2))
    return [ratios[place] for place in places]
