"""The anchors in use, as people have them: pixels, cells of a grid, or sizes and ratios."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from anchorsmith import v1
from anchorsmith.detectors import forms
from anchorsmith.detectors.profiles import PROFILES, Profile, profile_name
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


def to_anchors(value: Any) -> list[v1.Anchor]:
    numbers = _numbers(value)
    return [v1.Anchor(width=w, height=h) for w, h in zip(numbers[::2], numbers[1::2], strict=True)]


def set_current(spec: v1.Spec, value: Any) -> None:
    """`spec` already has its detector and any strides."""
    profile = PROFILES[profile_name(spec.detector)] if spec.detector else None
    spec.ClearField("current")
    spec.ClearField("unmasked")
    try:
        parts = _parts(value)
        if profile and profile.form and profile.per_level and "ratios" in parts:
            size = (spec.size.width, spec.size.height) if spec.HasField("size") else profile.size
            spec.current.extend(_of_ssd(parts, profile.form, forms.Head((), size, 0)))
            return
        if profile and profile.form and "ratios" in parts:
            spec.current.extend(_crossed(parts, spec.strides or profile.strides, profile))
            return
        ((unit, numbers),) = parts.items()
        spec.current.extend(to_anchors(numbers))
        strides = spec.strides or (
            profile.strides if profile else (32,) if len(spec.current) % 3 else (8, 16, 32)
        )
        if not numbers or unit not in ("", "pixels", "cells"):
            raise ValueError(unit)
    except (TypeError, ValueError, KeyError, ZeroDivisionError, OverflowError):
        example = (
            profile.form.example
            if profile and profile.form
            else "widths and heights, as in 10,13 16,30"
        )
        raise invalid(f"current cannot be {value!r}; give {example}") from None
    if unit == "cells":
        for place, anchor in enumerate(spec.current):
            stride = strides[place * len(strides) // len(spec.current)]
            anchor.width, anchor.height = anchor.width * stride, anchor.height * stride
    elif not unit and _look_like_cells(spec.current, strides):
        raise invalid(
            "the current anchors look like cells of a grid, as Darknet v2 and YOLOv5's checkpoints "
            'hold them; say which they are, as in --current "cells=1.25,1.63 ..." or "pixels=..."'
        )
    each = len(spec.current) // len(strides)
    areas = [anchor.width * anchor.height for anchor in spec.current]
    if profile and each and sum(areas[:each]) > sum(areas[-each:]):
        raise invalid("the current anchors have the largest first; give the finest level first")


def _look_like_cells(anchors: Sequence[v1.Anchor], strides: Sequence[int]) -> bool:
    """Fractions, with an anchor on the coarsest level that is a speck beside its stride."""
    coarsest = anchors[len(anchors) - len(anchors) // len(strides) :]
    has_speck = any(a.width * a.height < (strides[-1] / 5) ** 2 for a in coarsest)
    return has_speck and any(a.width % 1 or a.height % 1 for a in anchors)


def _crossed(
    parts: dict[str, list[float]], strides: Sequence[int], profile: Profile
) -> list[v1.Anchor]:
    ratios, (steps,) = parts.pop("ratios"), parts.pop("scales_per_octave", [1])
    ((key, sizes),) = parts.items()
    if key != ("sizes" if profile.form is forms.SIZES else "scales") or steps not in range(
        1, MOST_STEPS
    ):
        raise ValueError(key)
    if key == "scales":
        scales = [each for scale in sorted(sizes) for each in forms.octave(scale, int(steps))]
        sizes = [stride * scale for stride in strides for scale in scales]
    if len(sizes) % len(strides):
        raise ValueError(sizes)
    # TensorFlow's are of width to height.
    ratios = sorted(1 / ratio if profile.form is forms.OCTAVES else ratio for ratio in ratios)
    return to_anchors(forms.crossed(sizes, ratios))


def _of_ssd(parts: dict[str, list[float]], form: forms.Form, head: forms.Head) -> list[v1.Anchor]:
    ratios = parts.pop("ratios")
    if "scales" in parts:
        scales = parts.pop("scales")
    else:
        scales = forms.evenly(*parts.pop("min_scale"), *parts.pop("max_scale"))
        scales += [1.0] * form.both_ways
    counts = len(form.ordinary_scales(head)), len(form.ssd_ratios)
    if parts or (len(scales), len(ratios)) != counts:
        raise ValueError(parts)
    # TensorFlow's are of width to height.
    ratios = sorted(ratio if form.both_ways else 1 / ratio for ratio in ratios)
    return to_anchors(form.anchors(scales, ratios, head))


def _parts(value: Any) -> dict[str, list[float]]:
    """The numbers under each key; under "" if there is none."""
    if isinstance(value, str) and KEY.match(value.strip()):
        _, *pieces = KEY.split(value)
        value = dict(zip(pieces[::2], pieces[1::2], strict=True))
    keyed = value if isinstance(value, Mapping) else {"": value}
    return {SYNONYMS.get(str(k).lower(), str(k).lower()): _numbers(v) for k, v in keyed.items()}


def _numbers(value: Any) -> list[float]:
    if isinstance(value, str):
        return [float(word) for word in re.findall(r"[^\s,;|x()\[\]]+", value)]
    if isinstance(value, Iterable):
        return [number for each in value for number in _numbers(each)]
    return [float(value)]
