"""Reads `--current`: the anchors in use, written as people have them.

The value is numbers, perhaps under keys. It is either a list of widths and heights, in pixels or in
cells of each level's grid, or else the scales and ratios of a detector that has a `Form`. Inside
this module, a value that makes no sense raises one of `NONSENSE`, which becomes one message with an
example.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from anchorsmith import v1
from anchorsmith.detectors import forms
from anchorsmith.detectors.numbers import as_anchors, paired
from anchorsmith.detectors.profiles import profile_of
from anchorsmith.errors import invalid

KEY = re.compile(r"([A-Za-z_]+)\s*[=:]")
SYNONYMS = {
    "aspect_ratios": "ratios",
    "anchor_scale": "scales",
    "octave_base_scale": "scales",
    "num_scales": "scales_per_octave",
    "min_ratio": "min_scale",
    "max_ratio": "max_scale",
}
MOST_STEPS = 64
NONSENSE = (TypeError, ValueError, KeyError, ArithmeticError)

NumbersByKey = dict[str, list[float]]


def to_anchors(value: Any) -> list[v1.Anchor]:
    """Takes widths and heights as text, or in lists of any depth."""
    return as_anchors(paired(_numbers(value)))


def set_current(spec: v1.Spec, value: Any) -> None:
    """`spec` already has its detector, and any strides and size."""
    profile = profile_of(spec)
    form = profile.form
    strides = spec.strides or profile.strides
    del spec.current[:]
    try:
        given = _by_key(value)
        if form and "ratios" in given:
            size = (spec.size.width, spec.size.height) if spec.HasField("size") else profile.size
            spec.current.extend(to_anchors(_from_form(form, given, strides, size)))
            return
        ((unit, sides),) = given.items()
        pairs = paired(sides)
        if not pairs or unit not in ("", "pixels", "cells"):
            raise ValueError(unit)
    except NONSENSE:
        example = form.example if form else "widths and heights, as in 10,13 16,30"
        raise invalid(f"current cannot be {value!r}; give {example}") from None

    if len(pairs) % 3 and not (spec.detector or spec.strides):
        strides = (32,)
    if unit == "cells":
        for place, (width, height) in enumerate(pairs):
            stride = strides[place * len(strides) // len(pairs)]
            pairs[place] = width * stride, height * stride
    areas = [width * height for width, height in pairs]
    each = len(pairs) // len(strides)
    finest = areas[:each]
    coarsest = areas[len(pairs) - each :]
    # Cells are fractions, and read as pixels they are specks beside the coarsest stride.
    has_speck = any(area < (strides[-1] / 5) ** 2 for area in coarsest)
    if not unit and has_speck and any(side % 1 for side in sides):
        raise invalid(
            "the current anchors look like cells of a grid, as Darknet v2 and YOLOv5's checkpoints "
            'hold them; say which they are, as in --current "cells=1.25,1.63 ..." or "pixels=..."'
        )
    if spec.detector and sum(finest) > sum(coarsest):
        raise invalid("the current anchors have the largest first; give the finest level first")
    spec.current.extend(as_anchors(pairs))


def _from_form(
    form: forms.Form, given: NumbersByKey, strides: Sequence[int], size: tuple[int, int]
) -> forms.Levels:
    """Returns the anchors that the scales and ratios in `given` make. Every key must be used."""
    ratios = given.pop("ratios")
    if form in (forms.OCTAVES, forms.TENSORFLOW_SSD):
        # TensorFlow's are of width to height.
        ratios = [1 / ratio for ratio in ratios]
    ratios.sort()

    if form.ssd_ratios:
        if "scales" in given:
            scales = given.pop("scales")
        else:
            scales = forms.evenly(*given.pop("min_scale"), *given.pop("max_scale"))
            if form.both_ways:
                scales.append(1)
        head = forms.Head(strides, size, steps=0)
        counts = len(form.ordinary_scales(head)), len(form.ssd_ratios)
        if given or (len(scales), len(ratios)) != counts:
            raise ValueError(given)
        return form.anchors(scales, ratios, head)

    (steps,) = given.pop("scales_per_octave", [1])
    if steps not in range(1, MOST_STEPS):
        raise ValueError(steps)
    if form is forms.SIZES:
        sizes = given.pop("sizes")
    else:
        octaves = [forms.octave(first, int(steps)) for first in sorted(given.pop("scales"))]
        sizes = [stride * scale for stride in strides for scale in chain(*octaves)]
    if given or len(sizes) % len(strides):
        raise ValueError(given)
    return [forms.crossed(sizes, ratios)]


def _by_key(value: Any) -> NumbersByKey:
    """Returns the numbers under each key, or under "" if there is none."""
    if isinstance(value, str) and KEY.match(value.strip()):
        _, *pieces = KEY.split(value)
        value = dict(zip(pieces[::2], pieces[1::2], strict=True))
    if not isinstance(value, Mapping):
        value = {"": value}
    by_key = {}
    for written, numbers in value.items():
        key = str(written).lower()
        by_key[SYNONYMS.get(key, key)] = _numbers(numbers)
    return by_key


def _numbers(value: Any) -> list[float]:
    if isinstance(value, str):
        return list(map(float, re.findall(r"[^\s,;|x()\[\]]+", value)))
    if isinstance(value, Iterable):
        return list(chain(*map(_numbers, value)))
    return [float(value)]
