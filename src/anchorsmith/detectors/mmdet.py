"""MMDetection's RetinaNet and RPN: multiples of the stride, and ratios of height to width."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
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
