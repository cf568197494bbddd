"""TensorFlow Object Detection: one scale, even steps an octave, and ratios of width to height."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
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
