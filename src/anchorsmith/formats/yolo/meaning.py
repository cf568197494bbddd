"""What a YOLO dataset's rows mean, where no single row can tell. It is settled once, in
planning."""

from dataclasses import replace

import numpy as np

from anchorsmith.arrays import F64
from anchorsmith.formats.base import Hints, Unreadable
from anchorsmith.formats.rows import is_text, split_rows

FEWEST_ROWS = 5
"""Before a pattern across rows is taken to mean something."""
NEARLY_ALL = 0.9


def settle(files: list[bytes], hints: Hints) -> Hints:
    rows = split_rows([data for data in files if is_text(data)] or [b""])
    if not hints.box_layout:
        _refuse_corners(rows.columns(1, 4)[np.isin(rows.widths, (5, 6))])
    long_widths = rows.widths[rows.widths >= 7]
    if hints.keypoint_values or not long_widths.size:
        return hints
    # Polygons of many lengths need no second look.
    width = int(np.median(long_widths))
    if np.mean(long_widths == width) < NEARLY_ALL:
        return hints
    numbers = rows.columns(1, width - 1)[rows.widths == width]
    boxes, rest = numbers[:, :4], numbers[:, 4:]
    if _are_oriented_boxes(numbers):
        return hints
    if _have_flags(rest) or _are_landmarks(boxes, rest):
        return replace(hints, keypoint_values=width - 5)
    return hints


def _refuse_corners(boxes: F64) -> None:
    """Two corners that are read as a centre and a size reach far outside the image."""
    first, second = boxes[:, :2], boxes[:, 2:]
    overhanging = (np.abs(first - 0.5) + 0.4 * second > 0.5).any(axis=1).sum()
    fit_as_corners = ((first < second) & (second <= 1.01)).all(axis=1).sum()
    if fit_as_corners > 0.98 * len(boxes) and overhanging > max(0.2 * len(boxes), 9):
        raise Unreadable(
            "many boxes reach far outside their image, and as two corners they would all fit; "
            "say which they are with --box-layout xyxy or cxcywh"
        )


def _are_oriented_boxes(numbers: F64) -> bool:
    """Whether each row is four points whose two diagonals have the same middle."""
    if numbers.shape[1] != 8:
        return False
    gaps = numbers[:, 0:2] + numbers[:, 4:6] - numbers[:, 2:4] - numbers[:, 6:8]
    return bool((np.abs(gaps) < 0.01).all(axis=1).mean() >= NEARLY_ALL)


def _have_flags(rest: F64) -> bool:
    """Whether a visibility follows each point, or an identity follows a confidence."""
    if rest.shape[1] != 2 and rest.shape[1] % 3:
        return False
    flags = rest[:, 1:] if rest.shape[1] == 2 else rest[:, 2::3]
    # A polygon on the image's border has zeros and ones too.
    is_enough = flags.size >= FEWEST_ROWS or rest.shape[1] % 2
    return bool(is_enough and (flags % 1 == 0).all())


def _are_landmarks(boxes: F64, rest: F64) -> bool:
    """Whether pairs of x and y follow a box, as face detectors have them.

    Landmarks lie within their box. So may a small polygon, if its first two points are taken for a
    centre and a size. But then its second point lies there too.
    """
    if rest.shape[1] % 2 or len(rest) < FEWEST_ROWS:
        return False
    centres, sides = boxes[:, None, :2], boxes[:, None, 2:]
    points = np.hstack((boxes[:, 2:], rest)).reshape(len(rest), -1, 2)
    is_within = np.asarray((np.abs(points - centres) <= 0.6 * sides).all(axis=2))
    is_absent = (points <= 0).all(axis=2)
    if (is_within | is_absent)[:, 1:].all(axis=1).mean() < NEARLY_ALL:
        return False
    if is_within[:, 0].mean() < 0.5:
        return True
    if (np.abs(centres - 0.5) + sides / 2 < 0.55).all(axis=2).mean() < NEARLY_ALL:
        return False
    raise Unreadable(
        "the rows make sense both as polygons and as boxes with landmarks; say which with "
        f"--columns class=1,points=2-{rest.shape[1] + 5} or --columns class=1,cx=2,cy=3,w=4,h=5"
    )
