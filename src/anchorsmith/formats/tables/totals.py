"""A spreadsheet's last row may add up the others, and is then no box."""

import re

import numpy as np

from anchorsmith.formats.labels import Labels

TOTAL = re.compile(
    r"((grand |sub)?totals?|tota(le|al)|sum(me|a)?|somme|gesamt|mean|average"
    r"|итого|合计|总计|合計)?[: ]*",
    re.IGNORECASE,
)
"""What such a row has in place of an image's name, which may be nothing."""


def without_totals(labels: Labels) -> Labels:
    """Drops the last image if it is one row that is called a total."""
    names = labels.images.names
    last = len(names) - 1
    if last > 0 and TOTAL.fullmatch(names[last]) and np.count_nonzero(labels.image == last) <= 1:
        labels = labels.of_images(np.arange(len(names)) != last)
        labels.notes.append("the last row holds totals, and is not a box")
    return labels
