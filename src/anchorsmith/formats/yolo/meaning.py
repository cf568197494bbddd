"""Settles what a YOLO dataset's rows mean, where no single row can tell.

Planning calls `settle` once, with a sample of files from all over the dataset, and every shard is
then read by the outcome. There are two questions:

- Are a row's four numbers a centre and a size, as they should be? If they only fit as two corners,
  the user is asked.
- Is a long row a polygon, or a box with keypoints after it? `kpt_shape` in `data.yaml` decides.
  Without it, they are polygons unless nearly all long rows have one length, are no oriented boxes,
  and have visibility flags or points that lie within the box. If both readings fit, the user is
  asked.
"""

import numpy as np

from anchorsmith.arrays import F64
from anchorsmith.errors import ambiguous
from anchorsmith.formats.base import Hints
from anchorsmith.formats.rows import is_text, split_rows

FEWEST_ROWS = 5
"""Before a pattern across rows is taken to mean something."""
NEARLY_ALL = 0.9


def settle(files: list[bytes], hints: Hints) -> None:
    """Sets `hints.keypoint_values` if the long rows are boxes with keypoints."""
    rows = split_rows(list(filter(is_text, files)) or [b""])
    if not hints.box_layout:
        _refuse_corners(rows.columns(1, 4)[np.isin(rows.widths, (5, 6))])

    long_widths = rows.widths[rows.widths >= 7]
    if hints.keypoint_values or not long_widths.size:
        return
    width = int(np.median(long_widths))
    if np.mean(long_widths == width) < NEARLY_ALL:
        return
    numbers = rows.columns(1, width - 1)[rows.widths == width]
    if not _are_oriented_boxes(numbers) and (
        _have_flags(numbers[:, 4:]) or _have_landmarks(numbers)
    ):
        hints.keypoint_values = width - 5


def _refuse_corners(boxes: F64) -> None:
    """Two corners that are read as a centre and a size reach far outside the image."""
    first, second = np.hsplit(boxes, 2)
    overhanging = (np.abs(first - 0.5) + 0.4 * second > 0.5).any(axis=1).sum()
    fit_as_corners = ((first < second) & (second <= 1.01)).all(axis=1).sum()
    if fit_as_corners > 0.98 * len(boxes) and overhanging > max(0.2 * len(boxes), 9):
        raise ambiguous(
            "many boxes reach far outside their image, and as two corners they would all fit; "
            "say which they are with --box-layout xyxy or cxcywh"
        )


def _are_oriented_boxes(numbers: F64) -> bool:
    """Whether each row is four points whose two diagonals have the same middle."""
    if numbers.shape[1] != 8:
        return False
    first, second, third, fourth = np.hsplit(numbers, 4)
    gaps = first + third - second - fourth
    return bool((np.abs(gaps) < 0.01).all(axis=1).mean() >= NEARLY_ALL)


def _have_flags(after_box: F64) -> bool:
    """Whether a visibility follows each point, or an identity follows a confidence."""
    count = after_box.shape[1]
    if count != 2 and count % 3:
        return False
    flags = after_box[:, 1:] if count == 2 else after_box[:, 2::3]
    # A polygon on the image's border has zeros and ones too. An odd count cannot be a polygon.
    is_enough = flags.size >= FEWEST_ROWS or count % 2
    return bool(is_enough and (flags % 1 == 0).all())


def _have_landmarks(numbers: F64) -> bool:
    """Whether pairs of x and y follow a box, as face detectors have them.

    Landmarks lie within their box. So may a small polygon, if its first two points are taken for a
    centre and a size. But then its second point lies there too.
    """
    count, width = numbers.shape
    if width % 2 or count < FEWEST_ROWS:
        return False
    pairs = numbers.reshape(count, -1, 2)
    centres = pairs[:, :1]
    sides = pairs[:, 1:2]
    is_within = np.asarray((np.abs(pairs - centres) <= 0.6 * sides).all(axis=2))
    is_absent = (pairs <= 0).all(axis=2)
    if (is_within | is_absent)[:, 2:].all(axis=1).mean() < NEARLY_ALL:
        return False
    if is_within[:, 1].mean() < 0.5:
        return True
    box_fits_image = (np.abs(centres - 0.5) + sides / 2 < 0.55).all(axis=2)
    if box_fits_image.mean() < NEARLY_ALL:
        return False
    raise ambiguous(
        "the rows make sense both as polygons and as boxes with landmarks; say which with "
        f"--columns class=1,points=2-{width + 1} or --columns class=1,cx=2,cy=3,w=4,h=5"
    )
