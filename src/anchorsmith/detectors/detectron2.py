"""Detectron2: sizes for each level, and ratios of height to width."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
    text = f"""\
MODEL:
  ANCHOR_GENERATOR:
    SIZES: {[numbers.plain_list(level.sizes) for level in result.levels]}
    ASPECT_RATIOS: {[list(result.aspect_ratios)]}
"""
    return v1.Export(text=text)
