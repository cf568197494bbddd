"""Turns a box's four numbers into corners, settling from the data what a format leaves open."""

import numpy as np

from anchorsmith.arrays import F64, any_in_row
from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.formats.labels import BoxLayout, Labels, to_corners

CLEAR_LEAD = 0.1
"""The share of boxes by which one reading must misfit less than another."""


def settle(labels: Labels, image_sizes: F64, asked: BoxLayout | None, file: str) -> None:
    """Leaves corners in `labels.corners`."""
    layout = labels.layouts[0]
    if asked and labels.layouts == ("xyxy",) != (asked,):
        raise invalid(f"{file} says itself how its boxes are laid out; drop --box-layout")
    if asked or (len(labels.layouts) > 1 and not np.isnan(labels.corners).all()):
        layout = asked or _best(labels, image_sizes, file)
    to_corners(labels.corners, layout)
    labels.layouts = ("xyxy",)


def _best(labels: Labels, image_sizes: F64, file: str) -> BoxLayout:
    """The reading under which the fewest boxes lack area or leave their image."""
    frames = np.where(image_sizes > 0, image_sizes, np.inf)[labels.image]
    edge, slack = (1.0, 0.002) if labels.normalized else (frames, 1.5)
    misfits = {}
    for layout in labels.layouts:
        corners = to_corners(labels.corners.copy(), layout)
        low, high = corners[:, :2], corners[:, 2:]
        misfits[layout] = any_in_row((high <= low) | (low < -slack) | (high > edge + slack)).mean()
    best = min(misfits, key=misfits.__getitem__)
    # From a corner or from the centre, a box has the same size; only "xyxy" is a real rival.
    rivals = [layout for layout in misfits if (layout == "xyxy") != (best == "xyxy")]
    if any(misfits[rival] - misfits[best] < CLEAR_LEAD for rival in rivals):
        raise InputError(
            Reason.AMBIGUOUS_DATASET,
            f"the boxes in {file} make sense both as two corners and as a point with a size; "
            "say which with --box-layout xyxy, xywh or cxcywh",
        )
    return best
