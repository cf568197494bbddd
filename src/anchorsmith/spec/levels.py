"""Settles how many anchors a spec has, and how they are shared among levels, strides and ratios.

The user may give any of those. What is missing follows from the others, from the anchors in use,
or else from the detector's profile.
"""

from collections.abc import Sequence

from anchorsmith import v1
from anchorsmith.detectors import forms
from anchorsmith.detectors.profiles import STOCK_RATIOS, Profile
from anchorsmith.errors import invalid, within

MAX_ANCHORS = 256
MAX_LEVELS = 8


def resolve_levels(spec: v1.Spec, profile: Profile, equal_levels: bool) -> None:
    """`equal_levels` says whether each level needs the same number of anchors."""
    form = profile.form
    if not spec.HasField("levels"):
        spec.levels = len(spec.strides) or _usual_levels(spec, profile)
    if form and form.ssd_ratios:
        # An SSD's numbers of anchors are fixed, so that a pretrained head still loads.
        ratios = len(form.ssd_ratios)
        if spec.ratios not in (0, ratios) or not spec.HasField("size"):
            raise invalid(f"{spec.detector} takes {ratios} ratios, and needs the size of its input")
        spec.ratios = ratios
        spec.anchors = spec.anchors or len(spec.current) or len(profile.stock)
        spec.strides[:] = spec.strides[:] or profile.strides
    if form and not spec.HasField("ratios"):
        spec.ratios = _ratios_in(spec.current) or len(STOCK_RATIOS)
    if not spec.HasField("anchors"):
        spec.anchors = len(spec.current) or _usual_anchors(spec, profile)

    anchors = spec.anchors
    levels = spec.levels
    within("anchors", anchors, 1, MAX_ANCHORS)
    within("levels", levels, 1, MAX_LEVELS)
    if profile.counts and (anchors, levels) not in profile.counts:
        takes = " or ".join(f"{count} anchors on {over} levels" for count, over in profile.counts)
        raise invalid(f"{spec.detector} takes only {takes}")
    if anchors % levels and equal_levels and not profile.per_level:
        raise invalid(f"{anchors} anchors cannot be shared equally by {levels} levels")

    if not spec.strides:
        finest = {1: 32, 2: 16}.get(levels, 8)
        if form or levels == len(profile.strides):
            finest = min(profile.strides)
        spec.strides[:] = _doubling(finest, levels)
    strides = list(spec.strides)
    if len(strides) != levels:
        raise invalid(f"{levels} levels need as many strides, not {len(strides)}")
    if strides != sorted(set(strides)) or min(strides) < 1 or max(strides) > 4096:
        raise invalid(f"strides must be rising, from 1 to 4,096, not {strides}")

    ratios = spec.ratios
    if ratios and not form:
        raise invalid("ratios is for detectors that take sizes and ratios, such as torchvision")
    if form and not form.ssd_ratios:
        within("ratios", ratios, 1, MAX_ANCHORS)
        multiple = levels * ratios
        if anchors % multiple:
            raise invalid(
                f"{spec.detector} crosses sizes with {ratios} ratios on {levels} levels, "
                f"so anchors must be a multiple of {multiple}"
            )
    if form is forms.OCTAVES:
        finest = min(strides)
        if finest.bit_count() != 1 or strides != _doubling(finest, levels):
            raise invalid(f"{spec.detector} needs strides that are consecutive powers of two")


def head_of(spec: v1.Spec) -> forms.Head:
    """For a resolved spec whose detector takes scales and ratios."""
    steps = spec.anchors // (spec.levels * spec.ratios)
    return forms.Head(spec.strides, (spec.size.width, spec.size.height), steps)


def _usual_levels(spec: v1.Spec, profile: Profile) -> int:
    if not spec.detector and (spec.anchors or len(spec.current)) % 3:
        return 1
    if profile.skips_first_of_six and 6 in (spec.anchors, len(spec.current)):
        return 2
    return len(profile.strides)


def _usual_anchors(spec: v1.Spec, profile: Profile) -> int:
    """Each level gets as many anchors as it has in the stock model, or as many sizes."""
    each = len(profile.stock) // len(profile.strides)
    # Ratios and levels that are out of range are refused later, by their own names.
    if profile.form:
        each = each // len(STOCK_RATIOS) * min(max(spec.ratios, 1), MAX_ANCHORS)
    return each * min(max(spec.levels, 0) or 3, MAX_LEVELS)


def _doubling(finest: int, levels: int) -> list[int]:
    return [finest << level for level in range(levels)]


def _ratios_in(anchors: Sequence[v1.Anchor]) -> int:
    """Counts the ratios. Each size has the same rising ones, so they end where they first fall."""
    previous = 0.0
    for place, anchor in enumerate(anchors):
        ratio = anchor.height / anchor.width
        if ratio < previous * 1.001:
            return place
        previous = ratio
    return len(anchors)
