"""The defaults and the valid values of a `Spec`, for the library, the CLI and the service alike."""

import re
from collections.abc import Collection
from typing import Any

from anchorsmith import formats, paths, v1
from anchorsmith.detectors.profiles import PROFILES, YOLOV5, Profile, profile_name
from anchorsmith.errors import invalid, within
from anchorsmith.levels import MAX_ANCHORS, resolve_levels
from anchorsmith.options import LOCATIONS, to_spec
from anchorsmith.sweep_values import sweep_values

MAX_RESTARTS = 10_000
MAX_SIDE_PX = 1_000_000
MAX_PROBLEMS = 1_000_000
URL = re.compile(r"\w{2,}://")

LONG_FOR_SHORT = 1333 / 800
"""The cap on the long side when only the short one is given."""

READING_REVISION = 1
"""Rises whenever the same files could be read differently, or `Reading` changes."""
READING = (
    *LOCATIONS,
    *("format", "split", "image_size", "problems", "columns", "box_layout", "resize"),
    *("classes", "exclude_classes", "min_size", "max_size", "skip_difficult"),
)

RESTARTS = 12
DEFAULTS = v1.Spec(
    task=v1.Spec.FIT,
    problems=3,
    objective=v1.Spec.IOU,
    anchor_t=4.0,
    seed=0,
    method=v1.Spec.CLIMB,
    level_floor=2.0,
)
CHECK_DEFAULTS = v1.Spec(min_bpr=0.98, min_class_bpr=0.9)
RANGES = {
    "problems": (0, MAX_PROBLEMS),
    "anchor_t": (1.01, 100),
    "max_size": (0, MAX_SIDE_PX),
    "trim": (0, 20),
    "scale_jitter": (0, 0.95),
    "level_floor": (0, 32),
    **dict.fromkeys(("match_iou", "min_bpr", "min_class_bpr", "min_iou", "min_fitness"), (0, 1)),
}


def resolve(sent: v1.Spec) -> v1.Spec:
    """A copy with every default filled in. Raises `InputError` for a value that makes no sense."""
    _check_fields(sent)
    spec = v1.Spec()
    spec.MergeFrom(DEFAULTS)
    if sent.task == v1.Spec.CHECK:
        spec.MergeFrom(CHECK_DEFAULTS)
    spec.MergeFrom(sent)
    if spec.detector:
        spec.detector = profile_name(spec.detector)
    profile = PROFILES.get(spec.detector)
    _resolve_input(spec, profile or YOLOV5)
    if spec.task == v1.Spec.SWEEP:
        spec.over = spec.over or v1.Spec.ANCHORS
        if spec.over == v1.Spec.ANCHORS and not (profile or spec.strides or spec.levels):
            spec.levels = 1
    resolve_levels(spec, profile)
    _resolve_method(spec, profile)

    for name, (low, high) in RANGES.items():
        within(name, getattr(spec, name), low, high)
    within("min_size", spec.min_size, 0, spec.max_size or MAX_SIDE_PX)
    within("the number of current anchors", len(spec.current), 0, MAX_ANCHORS)
    for anchor in spec.current:
        for side in (anchor.width, anchor.height):
            within("a side of a current anchor", side, 0.01, MAX_SIDE_PX)
    for role in spec.columns:
        _one_of("the role of a column", role or " ", formats.COLUMN_ROLES)
    _one_of("format", spec.format, formats.NAMES)
    if spec.task == v1.Spec.CHECK and not (spec.current or has_stock(spec)):
        raise invalid(
            "there are no anchors to check; give a --config that lists them, or --current"
        )
    if bool(spec.other) != (spec.task == v1.Spec.COMPARE):
        raise invalid("a comparison, and nothing else, takes a second source")
    if spec.task == v1.Spec.SWEEP:
        spec.values[:] = sweep_values(spec)
        variations(spec)
    elif spec.over or spec.values:
        raise invalid("over and values are for a sweep")
    return spec


def sources(spec: v1.Spec) -> list[str]:
    return [spec.source, spec.other] if spec.other else [spec.source]


def reading_key(spec: v1.Spec) -> str:
    """Equal for two resolved specs if reading gives both the same, in this release."""
    kept = v1.Spec(trim=bool(spec.trim), task=spec.task if spec.task == v1.Spec.INSPECT else None)
    sized = ("size",) if spec.min_size or spec.max_size else ()
    kept.MergeFrom(
        v1.Spec(**{f.name: v for f, v in spec.ListFields() if f.name in READING + sized})
    )
    return f"{READING_REVISION} {kept.SerializeToString(deterministic=True).hex()}"


def variations(spec: v1.Spec) -> list[v1.Spec]:
    """The spec of each fit that a resolved spec's task needs."""
    if spec.task == v1.Spec.FIT:
        return [spec]
    name = v1.Spec.Over.Name(spec.over).lower()
    changes: list[Any] = [{name: int(v) if name == "anchors" else v} for v in spec.values]
    varied = []
    for change in changes or [{}, {}]:
        each = v1.Spec()
        each.MergeFrom(spec)
        for field in ("over", "values", "other"):
            each.ClearField(field)
        each.MergeFrom(to_spec("", change))
        varied.append(resolve(each))
    return varied


def _resolve_method(spec: v1.Spec, profile: Profile | None) -> None:
    classic = spec.method != v1.Spec.CLIMB
    if classic and profile and profile.form != "pairs":
        raise invalid(f"the classic methods give pairs, and {spec.detector} takes sizes and ratios")
    if classic and spec.scale_jitter:
        raise invalid("the classic methods work on the exact sizes, so without scale_jitter")
    # They know nothing of strides either.
    spec.by_level = spec.by_level and not classic
    if spec.HasField("restarts"):
        within("restarts", spec.restarts, 1, MAX_RESTARTS)
    elif spec.over != v1.Spec.METHOD:
        spec.restarts = 1 if classic else RESTARTS


def has_stock(spec: v1.Spec) -> bool:
    """Whether the detector's stock anchors are meant for these levels."""
    return bool(spec.detector) and tuple(spec.strides) == PROFILES[spec.detector].strides


def _resolve_input(spec: v1.Spec, profile: Profile) -> None:
    spec.resize = spec.resize or profile.resize
    if not spec.HasField("match_iou"):
        spec.match_iou = profile.match_iou
    if not spec.HasField("size"):
        spec.size.width, spec.size.height = profile.size
    if spec.resize == v1.Spec.SHORT_SIDE and spec.size.width == spec.size.height:
        spec.size.width = min(round(spec.size.height * LONG_FOR_SHORT), MAX_SIDE_PX)
    if spec.resize == v1.Spec.NONE:
        spec.ClearField("size")


def _check_fields(spec: v1.Spec) -> None:
    for field, value in spec.ListFields():
        if field.enum_type and value not in field.enum_type.values_by_number:
            raise invalid(f"{field.name} has the unknown value {value}")
        if isinstance(value, str) and ("\0" in value or len(value) > 4096):
            raise invalid(f"{field.name} must be at most 4,096 characters, none of them NUL")
        # Not echoed: what was put in a URL may be a secret.
        if field.name in LOCATIONS and URL.match(value) and not paths.bucket(value):
            raise invalid(
                f"{field.name} must be a path, or s3://, gs:// or az:// and a bucket's name; "
                "endpoints and credentials come from the environment"
            )
        if isinstance(value, v1.Size):
            within(f"the width of {field.name}", value.width, 1, MAX_SIDE_PX)
            within(f"the height of {field.name}", value.height, 1, MAX_SIDE_PX)


def _one_of(name: str, value: str, choices: Collection[str]) -> None:
    if value and value not in choices:
        raise invalid(f"{name} cannot be {value!r}; choose from {', '.join(choices)}")
