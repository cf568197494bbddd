"""A spreadsheet's last row may add up the others, and is then no box."""

import re

import numpy as np

from anchorsmith.formats.labels import Labels

TOTAL = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|合计|总计|合計", re.IGNORECASE
)


def without_totals(labels: Labels) -> Labels:
    """Drops the last image if it is one row that is called a total, or that holds the sums."""
    images = labels.images
    last = len(images.files) - 1
    own_boxes = np.flatnonzero(labels.image == last)
    if last < 1 or not images.names or len(own_boxes) > 1:
        return labels
    name = images.names[last]
    is_total = bool(TOTAL.fullmatch(name.rstrip(": ")))
    if len(own_boxes) and len(labels.image) > 3 and not is_total:
        # The sums include the row itself, so they are twice a row of totals.
        sums = np.array([side.sum(dtype=float, where=~np.isnan(side)) for side in labels.corners.T])
        agrees = np.isclose(labels.corners[own_boxes[0]], sums / 2, rtol=1e-3) & (sums > 0)
        is_total = agrees.all() or (agrees.any() and not name)
    if is_total:
        labels = labels.of_images(np.arange(last + 1) != last)
        labels.notes.append("the last row holds totals, and is not a box")
    return labels
