"""keras-yolo3: one line of pairs, smallest first."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
    return v1.Export(text=numbers.joined(numbers.flat(result)) + "\n")
