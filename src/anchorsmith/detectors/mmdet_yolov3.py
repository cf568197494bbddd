"""MMDetection's YOLOv3: pairs by level, coarsest first."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
    text = f"""\
anchor_generator = dict(
    type="YOLOAnchorGenerator",
    base_sizes={numbers.by_level(result)[::-1]},
    strides={numbers.strides(result)[::-1]},
)
"""
    return v1.Export(text=text, notes=["This goes in model.bbox_head."])
