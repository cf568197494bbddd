"""Settles what a box's four numbers mean in one file, and notices when the boxes say otherwise.

Under each layout, a box *misfits* if it has no area or leaves its image. For YOLO rows, planning
has decided this already, in `formats/yolo/meaning.py`.
"""

import numpy as np

from anchorsmith.arrays import F64, any_in_row
from anchorsmith.errors import ambiguous, invalid
from anchorsmith.formats.labels import BOXES_A_PIECE, BoxLayout, Labels, to_corners

CLEAR_LEAD = 0.1
"""The share of boxes by which one layout must misfit less than another."""
FEWEST_BOXES = 10
"""To doubt what a format says."""
IN_WORDS = {"xyxy": "two corners", "xywh": "a corner and a size", "cxcywh": "a centre and a size"}


def settle(
    labels: Labels, image_sizes: F64, asked: BoxLayout | None, file: str, may_doubt: bool
) -> BoxLayout:
    """Returns the layout, or asks the user to choose. Adds a note if it overrules the format."""
    if not labels.layouts:
        if asked not in (None, "xyxy"):
            raise invalid(f"{file} says itself how its boxes are laid out; drop --box-layout")
        return "xyxy"
    usual = labels.layouts[0]
    if asked or np.isnan(labels.corners[:BOXES_A_PIECE]).all():
        return asked or usual
    if labels.areas is not None and _are_areas_of_corners(labels.areas, labels):
        note = f"the areas in {file} show that its boxes are two corners; read them so"
        labels.notes.append(note)
        return "xyxy"

    if len(labels.layouts) > 1:
        misfits = {layout: _misfits(labels, image_sizes, layout) for layout in labels.layouts}
        # From a corner or from the centre, a box has the same size. Only corners are a real rival.
        as_corners = misfits.pop("xyxy", np.inf)
        best = min(misfits, key=misfits.__getitem__)
        if abs(as_corners - misfits[best]) < CLEAR_LEAD:
            raise ambiguous(
                f"the boxes in {file} make sense both as two corners and as a point with a size; "
                "say which with --box-layout xyxy, xywh or cxcywh"
            )
        return "xyxy" if as_corners < misfits[best] else best

    if may_doubt and len(labels.image) >= FEWEST_BOXES:
        own = _misfits(labels, image_sizes, usual)
        if own >= CLEAR_LEAD:
            rival: BoxLayout = "xywh" if usual == "xyxy" else "xyxy"
            theirs = _misfits(labels, image_sizes, rival)
            if theirs < own - CLEAR_LEAD:
                raise ambiguous(
                    f"as {IN_WORDS[usual]}, {own:.0%} of the boxes in {file} lack area or leave "
                    f"their image, and as {IN_WORDS[rival]} {theirs:.0%} do; say which they are "
                    f"with --box-layout {rival} or {usual}"
                )
    return usual


def _are_areas_of_corners(areas: F64, labels: Labels) -> bool:
    """An area may be that of a mask, but then it fits neither layout."""
    left, top, third, fourth = labels.corners.T
    fit_corners = np.isclose(areas, (third - left) * (fourth - top), rtol=0.02)
    fit_sizes = np.isclose(areas, third * fourth, rtol=0.02)
    return bool(fit_corners.mean() > 0.9 and fit_sizes.mean() < 0.5)


def _misfits(labels: Labels, image_sizes: F64, layout: BoxLayout) -> float:
    """Returns the share of the boxes that misfit."""
    edges = np.where(image_sizes > 0, image_sizes, np.inf)
    slack = 1.5
    if labels.normalized:
        edges[:] = 1
        slack = 0.002
    count = 0
    for start in range(0, len(labels.image), BOXES_A_PIECE):
        span = slice(start, start + BOXES_A_PIECE)
        low, high = np.hsplit(to_corners(labels.corners[span], layout), 2)
        edge = edges.take(labels.image[span], axis=0)
        count += any_in_row((high <= low) | (low < -slack) | (high > edge + slack)).sum()
    return count / len(labels.image)
