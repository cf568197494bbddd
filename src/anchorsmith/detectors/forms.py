"""How anchors follow from the scales and aspect ratios in a detector's config.

Some detectors do not list their anchors. They list *scales* and *aspect ratios*, and make an anchor
of each scale in each ratio. A `Form` is one way of doing that.

A form's main part is a function that returns the anchors of every level. The search works out from
it what each number does, so a side must be a constant times powers of the numbers.
Ratios are of height to width, and both lists rise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

from anchorsmith.detectors.numbers import Pair

Numbers = Sequence[float]
Levels = list[list[Pair]]


class Head(NamedTuple):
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
    example: str
    """Of `--current`."""
    listed_scales: Callable[[Numbers, Head], Numbers] = lambda scales, head: scales
    """What a result lists in `scales`."""
    steps_in_one: int = 1000
    """New scales are whole multiples of 1 over this."""
    ssd_ratios: Numbers = ()
    """For SSD, whose levels have unequal and fixed numbers of anchors: its stock ratios."""
    both_ways: bool = False
    """Whether each ratio is also used turned, and sides are cut to the input, as in torchvision."""


def crossed(sizes: Numbers, ratios: Numbers = (1,)) -> list[Pair]:
    """Returns an anchor of each size in each ratio. A size is the side of an equal square."""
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


def _tensorflow_ssd(scales: Numbers, ratios: Numbers, head: Head) -> Levels:
    """Scales are shares of the input. The first level has three anchors of fixed shapes, and each
    other level also has a square between its scale and the next."""
    side = min(head.size)
    levels = [crossed([0.1 * side]) + crossed([scales[0] * side], [0.5, 2])]
    for scale, following in pairwise([*scales[1:], 1]):
        between = (scale * following) ** 0.5
        levels.append(crossed([scale * side], ratios) + crossed([between * side]))
    return levels


def _torchvision_ssd(counts: Sequence[int], scales: Numbers, ratios: Numbers, head: Head) -> Levels:
    """Each level has two squares, and the first `counts` of the ratios both ways."""
    input_width, input_height = head.size
    levels = []
    for count, (scale, following) in zip(counts, pairwise(scales), strict=True):
        turned = [each for ratio in ratios[:count] for each in (1 / ratio, ratio)]
        shares = crossed([scale, (scale * following) ** 0.5]) + crossed([scale], turned)
        levels.append([(width * input_width, height * input_height) for width, height in shares])
    return levels


def evenly(first: float, last: float) -> list[float]:
    """Returns the scales of SSD's six levels, in even steps."""
    return [round(first + (last - first) * level / 5, 6) for level in range(6)]


def octave(first: float, steps: int) -> list[float]:
    """Returns `steps` scales from `first` towards its double, each the same times the last."""
    return [first * 2 ** (step / steps) for step in range(steps)]


SIZES = Form(
    anchors=_by_sizes,
    ordinary_scales=lambda head: [
        size for stride in head.strides for size in octave(4 * stride, head.steps)
    ],
    listed_scales=lambda sizes, head: [],
    example="sizes=32,64,128,256,512 ratios=0.5,1,2",
    steps_in_one=1,
)
SCALES = Form(
    anchors=_by_scales,
    ordinary_scales=lambda head: octave(4, head.steps),
    example="scales=4,5,6 ratios=0.5,1,2",
)
OCTAVES = Form(
    anchors=_by_octaves,
    ordinary_scales=lambda head: [4],
    listed_scales=lambda scales, head: [round(n, 6) for n in octave(scales[0], head.steps)],
    example="anchor_scale=4 scales_per_octave=2 aspect_ratios=0.5,1,2",
)
TENSORFLOW_SSD = Form(
    anchors=_tensorflow_ssd,
    ordinary_scales=lambda head: evenly(0.2, 0.95),
    example="min_scale=0.2 max_scale=0.95 aspect_ratios=1,2,0.5,3,0.333, or six scales",
    ssd_ratios=(0.333, 0.5, 1, 2, 3),
)
SSD300 = Form(
    anchors=partial(_torchvision_ssd, (1, 2, 2, 2, 1, 1)),
    ordinary_scales=lambda head: [0.07, 0.15, 0.33, 0.51, 0.69, 0.87, 1.05],
    example="scales=0.07,0.15,0.33,0.51,0.69,0.87,1.05 ratios=2,3, or min_ratio and max_ratio",
    ssd_ratios=(2, 3),
    both_ways=True,
)
SSDLITE = replace(
    SSD300,
    anchors=partial(_torchvision_ssd, (2,) * 6),
    ordinary_scales=lambda head: [*evenly(0.2, 0.95), 1],
)


def stock_ssd(form: Form, size: tuple[int, int]) -> Levels:
    """Returns the stock anchors of an SSD for an input of that size."""
    head = Head((), size, 0)
    return form.anchors(form.ordinary_scales(head), form.ssd_ratios, head)
