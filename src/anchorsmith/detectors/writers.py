"""Writes anchors for the detectors whose configs are not read or edited here."""

import json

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
    if (each := len(result.levels[0].anchors)) != 3:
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
    anchors, masks = [list(pair) for pair in numbers.flat(result)], numbers.masks(result)[::-1]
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
    if [len(level.anchors) for level in result.levels] not in ([3, 3], [3, 3, 3]):
        raise invalid(
            "keras-yolo3 takes two or three levels of three anchors; fit with --anchors 6 or 9"
        )
    note = (
        "keras-yolo3 never trains the first of six anchors. In yolo3/model.py, change every "
        "[[3,4,5], [1,2,3]] to [[3,4,5], [0,1,2]]."
    )
    text = numbers.joined(numbers.flat(result)) + "\n"
    return v1.Export(text=text, notes=[note] if len(result.levels) == 2 else [])


def rknn(result: v1.AnchorSet) -> v1.Export:
    """RKNN's YOLO demos: a number a line, and the same as an array in C++."""
    exact = [[side for pair in level for side in pair] for level in numbers.by_level(result)]
    rows = [[max(round(side), 1) for side in level] for level in exact]
    array = str(rows if rows == exact else exact).replace("[", "{").replace("]", "}")
    kind = "int" if rows == exact else "float"
    notes = [f"In C++: const {kind} anchor[{len(rows)}][{len(rows[0])}] = {array};"]
    if rows != exact:
        notes.append("The C++ demos declare int, and rounding would distort boxes: make it float.")
    return v1.Export(text="".join(f"{side}\n" for row in exact for side in row), notes=notes)


def hailo(result: v1.AnchorSet) -> v1.Export:
    """Hailo's NMS config: a decoder for each stride, with widths and heights in separate lists."""
    exact = numbers.by_level(result)
    whole = [[(max(round(w), 1), max(round(h), 1)) for w, h in level] for level in exact]
    decoders = [
        json.dumps({"stride": stride, "w": [w for w, _ in pairs], "h": [h for _, h in pairs]})
        for stride, pairs in zip(numbers.strides(result), whole, strict=True)
    ]
    text = '{"bbox_decoders": [\n  ' + ",\n  ".join(decoders) + "\n]}\n"
    note = "Copy w and h into the decoder of the same stride, which also names your model's layer."
    if whole != exact:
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
    ASPECT_RATIOS: {[list(result.aspect_ratios)]}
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
    strides = numbers.strides(result)
    text = f"""\
anchor_generator {{
  multiscale_anchor_generator {{
    min_level: {strides[0].bit_length() - 1}
    max_level: {strides[-1].bit_length() - 1}
    anchor_scale: {result.scales[0]}
    aspect_ratios: {[round(1 / ratio, 6) for ratio in reversed(result.aspect_ratios)]}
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
    ratios = [list(result.aspect_ratios)[: len(level.anchors) // 2 - 1] for level in result.levels]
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
    strides = numbers.strides(result)
    text = f"""\
min_level: {strides[0].bit_length() - 1}
max_level: {strides[-1].bit_length() - 1}
anchor_scale: {result.scales[0]}
num_scales: {len(result.scales)}
aspect_ratios: {_in_stock_order(result)}
"""
    note = "These go in the file for --hparams of Google's AutoML, or in the config of effdet."
    return v1.Export(text=text, notes=[note])


def _in_stock_order(result: v1.AnchorSet) -> list[float]:
    """Ratios of width to height from the middle one outwards, as in 1, 2, 0.5. A pretrained head
    then keeps each of its outputs for the most similar shape."""
    ratios = [round(1 / ratio, 6) for ratio in result.aspect_ratios]
    places = sorted(range(len(ratios)), key=lambda place: abs(place - len(ratios) // 2))
    return [ratios[place] for place in places]
