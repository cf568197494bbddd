"""MMYOLO: pairs by level, finest first."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
    text = f"""\
prior_generator = dict(
    type="mmdet.YOLOAnchorGenerator",
    base_sizes={numbers.by_level(result)},
    strides={numbers.strides(result)},
)
"""
    return v1.Export(text=text, notes=["This goes in model.bbox_head."])
