"""Darknet v2 and K210: one head, with anchors in cells of its grid."""

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.errors import invalid


def write(result: v1.AnchorSet) -> v1.Export:
    if len(result.levels) != 1:
        raise invalid(f"[region] is one head, not {len(result.levels)}; fit with --for darknet-v2")
    count = len(result.levels[0].anchors)
    note = f"In the [convolutional] before it, set filters=(classes+5)*{count}."
    return v1.Export(text=f"[region]\nanchors = {cells(result)}\nnum={count}\n", notes=[note])


def cells(result: v1.AnchorSet) -> str:
    stride = result.levels[0].stride
    sides = [
        numbers.plain(round(side / stride, 9)) for pair in numbers.flat(result) for side in pair
    ]
    return numbers.joined(zip(sides[::2], sides[1::2], strict=True))
