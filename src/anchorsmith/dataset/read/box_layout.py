"""Settles how a box's four numbers are meant, and notices when the boxes say otherwise."""

import numpy as np

from anchorsmith.arrays import F64, any_in_row
from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.formats.labels import BOXES_A_PIECE, BoxLayout, Labels, to_corners

CLEAR_LEAD = 0.1
"""The share of boxes by which one reading must misfit less than another."""
FEWEST_BOXES = 10
"""To doubt what a format says."""
IN_WORDS = {"xyxy": "two corners", "xywh": "a corner and a size", "cxcywh": "a centre and a size"}


def settle(
    labels: Labels, image_sizes: F64, asked: BoxLayout | None, file: str, may_doubt: bool
) -> BoxLayout:
    """Adds a note to `labels` if it overrules the format."""
    if not labels.layouts:
        if asked not in (None, "xyxy"):
            raise invalid(f"{file} says itself how its boxes are laid out; drop --box-layout")
        return "xyxy"
    usual = labels.layouts[0]
    if asked or np.isnan(labels.corners[:BOXES_A_PIECE]).all():
        return asked or usual
    if labels.areas is not None and usual != "xyxy" and _areas_are_of_corners(labels):
        labels.notes.append(
            f"the areas in {file} show that its boxes are two corners; read them so"
        )
        return "xyxy"
    if len(labels.layouts) > 1:
        return _best(_misfits(labels, image_sizes, labels.layouts), file)
    if may_doubt and len(labels.image) >= FEWEST_BOXES:
        _refuse_if_another_fits(labels, image_sizes, file)
    return usual


def _areas_are_of_corners(labels: Labels) -> bool:
    """An area may be of a mask, but then it fits neither reading."""
    assert labels.areas is not None
    left, top, third, fourth = labels.corners.T
    as_corners, as_size = (
        np.isclose(labels.areas, a, rtol=0.02)
        for a in ((third - left) * (fourth - top), third * fourth)
    )
    return bool(as_corners.mean() > 0.9 and as_size.mean() < 0.5)


def _refuse_if_another_fits(labels: Labels, image_sizes: F64, file: str) -> None:
    (usual,) = labels.layouts
    rival: BoxLayout = "xywh" if usual == "xyxy" else "xyxy"
    if (own := _misfits(labels, image_sizes, (usual,))[usual]) < CLEAR_LEAD:
        return
    if (theirs := _misfits(labels, image_sizes, (rival,))[rival]) < own - CLEAR_LEAD:
        raise InputError(
            Reason.AMBIGUOUS_DATASET,
            f"as {IN_WORDS[usual]}, {own:.0%} of the boxes in {file} lack area or leave "
            f"their image, and as {IN_WORDS[rival]} {theirs:.0%} do; say which they are with "
            f"--box-layout {rival} or {usual}",
        )


def _misfits(
    labels: Labels, image_sizes: F64, layouts: tuple[BoxLayout, ...]
) -> dict[BoxLayout, float]:
    """Under each reading, the share of boxes that lack area or leave their image."""
    frames, counts = np.where(image_sizes > 0, image_sizes, np.inf), dict.fromkeys(layouts, 0)
    for start in range(0, len(labels.image), BOXES_A_PIECE):
        span = slice(start, start + BOXES_A_PIECE)
        edge, slack = (
            (1.0, 0.002) if labels.normalized else (frames.take(labels.image[span], axis=0), 1.5)
        )
        for layout in layouts:
            corners = to_corners(labels.corners[span], layout)
            low, high = corners[:, :2], corners[:, 2:]
            counts[layout] += int(
                any_in_row((high <= low) | (low < -slack) | (high > edge + slack)).sum()
            )
    return {layout: count / len(labels.image) for layout, count in counts.items()}


def _best(misfits: dict[BoxLayout, float], file: str) -> BoxLayout:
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
