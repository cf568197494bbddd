"""How a spec's anchors are shared among levels, strides and ratios."""

from collections.abc import Sequence

from anchorsmith import v1
from anchorsmith.detectors import forms
from anchorsmith.detectors.profiles import STOCK_RATIOS, Profile
from anchorsmith.errors import invalid, within

MAX_ANCHORS = 256
MAX_LEVELS = 8


def resolve_levels(spec: v1.Spec, profile: Profile | None, equal_levels: bool) -> None:
    """Whatever is given of anchors, levels and strides decides the rest."""
    levels = spec.levels if spec.HasField("levels") else len(spec.strides)
    if profile and not (levels or spec.HasField("levels")):
        levels = len(profile.strides)
        if profile.skips_first_of_six and 6 in (spec.anchors, len(spec.current)):
            levels = 2
    if profile and profile.per_level:
        _resolve_ssd(spec, profile)
        equal_levels = False
    if profile and profile.form and spec.current and not spec.HasField("ratios"):
        spec.ratios = _ratios_in(spec.current)
    if not spec.HasField("anchors"):
        each = len(profile.stock) // len(profile.strides) if profile else 3
        if profile and profile.form and spec.HasField("ratios"):
            each = each // len(STOCK_RATIOS) * min(max(spec.ratios, 1), MAX_ANCHORS)
        spec.anchors = len(spec.current) or each * min(max(levels, 0) or 3, MAX_LEVELS)
    within("anchors", spec.anchors, 1, MAX_ANCHORS)
    spec.levels = levels if levels or spec.HasField("levels") else 1 if spec.anchors % 3 else 3
    within("levels", spec.levels, 1, MAX_LEVELS)
    if profile and profile.counts and (spec.anchors, spec.levels) not in profile.counts:
        takes = " or ".join(f"{count} anchors on {over} levels" for count, over in profile.counts)
        raise invalid(f"{spec.detector} takes only {takes}")
    if spec.anchors % spec.levels and equal_levels:
        raise invalid(f"{spec.anchors} anchors cannot be shared equally by {spec.levels} levels")

    if not spec.strides:
        finest = {1: 32, 2: 16}.get(spec.levels, 8)
        if profile and (spec.levels == len(profile.strides) or profile.form):
            finest = profile.strides[0]
        spec.strides.extend(finest << level for level in range(spec.levels))
    strides = list(spec.strides)
    if len(strides) != spec.levels:
        raise invalid(f"{spec.levels} levels need as many strides, not {len(strides)}")
    if strides != sorted(set(strides)) or strides[0] < 1 or strides[-1] > 4096:
        raise invalid(f"strides must be rising, from 1 to 4,096, not {strides}")
    if not (profile and profile.per_level):
        _resolve_ratios(spec, profile)


def _resolve_ssd(spec: v1.Spec, profile: Profile) -> None:
    """Its numbers of anchors are fixed, so that a pretrained head still loads."""
    assert profile.form
    ratios = len(profile.form.ssd_ratios)
    if spec.ratios not in (0, ratios) or not spec.HasField("size"):
        raise invalid(f"{spec.detector} takes {ratios} ratios, and needs the size of its input")
    spec.ratios = ratios
    spec.anchors = spec.anchors or len(spec.current) or len(profile.stock)
    spec.strides[:] = spec.strides[:] or profile.strides


def head_of(spec: v1.Spec) -> forms.Head:
    """For a resolved spec whose detector takes scales and ratios."""
    steps = spec.anchors // (spec.levels * spec.ratios)
    return forms.Head(spec.strides, (spec.size.width, spec.size.height), steps)


def _resolve_ratios(spec: v1.Spec, profile: Profile | None) -> None:
    if not profile or not profile.form:
        if spec.ratios:
            raise invalid("ratios is for detectors that take sizes and ratios, such as torchvision")
        return
    if not spec.HasField("ratios"):
        spec.ratios = len(STOCK_RATIOS)
    within("ratios", spec.ratios, 1, MAX_ANCHORS)
    if spec.anchors % (spec.levels * spec.ratios):
        raise invalid(
            f"{spec.detector} crosses sizes with {spec.ratios} ratios on {spec.levels} levels, "
            f"so anchors must be a multiple of {spec.levels * spec.ratios}"
        )
    strides = list(spec.strides)
    if profile.form is forms.OCTAVES and strides != [
        1 << (strides[0].bit_length() - 1 + level) for level in range(spec.levels)
    ]:
        raise invalid(f"{spec.detector} needs strides that are consecutive powers of two")


def _ratios_in(anchors: Sequence[v1.Anchor]) -> int:
    """Each size has the same rising ratios, so they end where they first fall."""
    ratios = [anchor.height / anchor.width for anchor in anchors]
    return next(
        (n for n in range(1, len(ratios)) if ratios[n] < ratios[n - 1] * 1.001), len(ratios)
    )
