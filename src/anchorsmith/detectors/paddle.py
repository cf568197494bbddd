"""PaddleDetection: one list with masks, coarsest level first, needed in two places."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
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
