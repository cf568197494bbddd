"""How anchors follow from the scales and aspect ratios in a detector's config.

Each form is a function that returns the anchors of every level. The search works out from it what
each number does, so a side must be a constant times powers of at most two of the numbers. Ratios
are of height to width, and both lists rise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

Numbers = Sequence[float]
Pair = tuple[float, float]
Levels = list[list[Pair]]


@dataclass(frozen=True)
class Head:
    """What a form needs to know of the model."""

    strides: Sequence[int]
    size: tuple[int, int]
    """The input's width and height."""
    steps: int
    """How many sizes each level has."""


@dataclass(frozen=True)
class Form:
    anchors: Callable[[Numbers, Numbers, Head], Levels]
    ordinary_scales: Callable[[Head], Numbers]
    """Scales to start a search from where the anchors in use cannot be the start."""
    listed_scales: Callable[[Numbers, Head], Numbers]
    """What a result lists in `scales`."""
    example: str
    """Of `--current`."""
    steps_in_one: int = 1000
    """New scales are whole multiples of 1 over this."""


def crossed(sizes: Numbers, ratios: Numbers) -> list[Pair]:
    return [(size / ratio**0.5, size * ratio**0.5) for size, ratio in product(sizes, ratios)]


def _by_sizes(sizes: Numbers, ratios: Numbers, head: Head) -> Levels:
    """Each level has its own sizes, in pixels."""
    starts = range(0, len(sizes), head.steps)
    return [crossed(sizes[start : start + head.steps], ratios) for start in starts]


def _by_scales(scales: Numbers, ratios: Numbers, head: Head) -> Levels:
    """All levels share some multiples of their stride."""
    return [crossed([stride * scale for scale in scales], ratios) for stride in head.strides]


def _by_octaves(scales: Numbers, ratios: Numbers, head: Head) -> Levels:
    """One multiple of the stride, and even steps from there through the octave."""
    return _by_scales(octave(scales[0], head.steps), ratios, head)


def octave(first: float, steps: int) -> list[float]:
    return [first * 2 ** (step / steps) for step in range(steps)]


SIZES = Form(
    anchors=_by_sizes,
    ordinary_scales=lambda head: [n for s in head.strides for n in octave(4 * s, head.steps)],
    listed_scales=lambda sizes, head: [],
    example="sizes=32,64,128,256,512 ratios=0.5,1,2",
    steps_in_one=1,
)
SCALES = Form(
    anchors=_by_scales,
    ordinary_scales=lambda head: octave(4, head.steps),
    listed_scales=lambda scales, head: scales,
    example="scales=4,5,6 ratios=0.5,1,2",
)
OCTAVES = Form(
    anchors=_by_octaves,
    ordinary_scales=lambda head: [4],
    listed_scales=lambda scales, head: [round(n, 6) for n in octave(scales[0], head.steps)],
    example="anchor_scale=4 scales_per_octave=2 aspect_ratios=0.5,1,2",
)
