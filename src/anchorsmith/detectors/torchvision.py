"""torchvision: sizes for each level, and ratios of height to width."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
    sizes = tuple(tuple(numbers.plain_list(level.sizes)) for level in result.levels)
    text = f"""\
from torchvision.models.detection.anchor_utils import AnchorGenerator

anchor_generator = AnchorGenerator(
    sizes={sizes},
    aspect_ratios={(tuple(result.aspect_ratios),) * len(sizes)},
)
"""
    note = "Pass it as rpn_anchor_generator to Faster R-CNN, or as anchor_generator to RetinaNet."
    return v1.Export(text=text, notes=[note])
