"""Anchors as config files have them: plain numbers, exact, and without a needless `.0`.

A *pair* is an anchor's width and height. *Sides* are pairs laid end to end: w, h, w, h.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

from anchorsmith import v1

Pair = tuple[float, float]


def plain(value: float) -> float:
    return int(value) if value % 1 == 0 else value


def plain_list(values: Iterable[float]) -> list[float]:
    return list(map(plain, values))


def paired(sides: Sequence[float]) -> list[Pair]:
    """Raises `ValueError` if a side is left over."""
    return list(zip(sides[::2], sides[1::2], strict=True))


def sides_of(pairs: Iterable[Pair]) -> list[float]:
    return list(chain(*pairs))


def as_anchors(pairs: Iterable[Pair]) -> list[v1.Anchor]:
    return [v1.Anchor(width=width, height=height) for width, height in pairs]


def as_pairs(anchors: Iterable[v1.Anchor]) -> list[Pair]:
    return [(plain(anchor.width), plain(anchor.height)) for anchor in anchors]


def by_level(result: v1.AnchorSet) -> list[list[Pair]]:
    """Each level's pairs, finest first."""
    return [as_pairs(level.anchors) for level in result.levels]


def flat(result: v1.AnchorSet) -> list[Pair]:
    """All pairs, finest level first."""
    return list(chain(*by_level(result)))


def strides(result: v1.AnchorSet) -> list[int]:
    return [level.stride for level in result.levels]


def anchors_a_level(result: v1.AnchorSet) -> int:
    return len(result.levels[0].anchors)


def masks(result: v1.AnchorSet) -> list[list[int]]:
    """Each level's places in the flat list, finest first."""
    each = anchors_a_level(result)
    return [list(range(first, first + each)) for first in range(0, len(flat(result)), each)]


def joined(pairs: Iterable[Pair]) -> str:
    """Such as `10,13, 16,30`."""
    return ", ".join(f"{width},{height}" for width, height in pairs)
