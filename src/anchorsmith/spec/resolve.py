"""The defaults and the valid values of a `Spec`, for the library, the CLI and the service alike.

`resolve` first gives each option the default and the range that `options.py` declares. It then
settles those that depend on other options or on the detector: reading, matching, the search, and
the thresholds.
"""

import re
from collections.abc import Collection
from copy import copy

from google.protobuf.unknown_fields import UnknownFieldSet

from anchorsmith import formats, v1
from anchorsmith.detectors.numbers import as_pairs
from anchorsmith.detectors.profiles import Profile, profile_name, profile_of
from anchorsmith.errors import invalid, within
from anchorsmith.revisions import READING_REVISION
from anchorsmith.spec.keywords import FIELDS, set_option, spelling
from anchorsmith.spec.levels import MAX_ANCHORS, resolve_levels
from anchorsmith.spec.options import AFTER_READING, HYPERPARAMETERS, LOCATIONS, MAX_SIDE_PX
from anchorsmith.spec.sweeps import sweep_values
from anchorsmith.spec.tasks import task_of
from anchorsmith.storage import paths

NOT_OPTIONS = {"task", "source"}
NEED_A_DETECTOR = {"refit", "augment", "hyperparameters", "unmasked"}
RESTARTS = 12
MAX_RESTARTS = 10_000
RESTARTS_FOR_A_DETECTOR = 2
"""Each of those has several starts."""
URL = re.compile(r"\w{2,}://")

LONG_FOR_SHORT = 1333 / 800
"""The cap on the long side when only the short one is given."""


def resolve(sent: v1.Spec) -> v1.Spec:
    """A copy with every default filled in. Raises `InputError` for a value that makes no sense."""
    _check_fields(sent)
    task = task_of(sent)
    options = task.options
    given = {field.name for field, _ in sent.ListFields()}
    task.refuse_others(sorted(given - NOT_OPTIONS))
    spec = v1.Spec(task=v1.Spec.FIT)
    spec.MergeFrom(sent)
    for name, option in options.items():
        if option.default is not None and name not in given:
            set_option(spec, name, option.default)
        if option.within:
            within(name, getattr(spec, name), *option.within)
    if spec.detector:
        spec.detector = profile_name(spec.detector)
    profile = profile_of(spec)
    _check_detector(spec, profile, given)

    _resolve_reading(spec, profile)
    # On one level, a sweep can go through every number of anchors.
    if spec.over == v1.Spec.ANCHORS and not (spec.detector or spec.strides or spec.levels):
        spec.levels = 1
    if "current" in options:
        _resolve_matching(spec, profile, task.fits)
    if task.fits:
        _resolve_method(spec, profile, given)
    if "min_bpr" in options:
        least_overall, least_in_a_class = profile.least_matched
        if "min_bpr" not in given:
            spec.min_bpr = least_overall
        if "min_class_bpr" not in given:
            spec.min_class_bpr = least_in_a_class
    if "other" in options and not spec.other:
        raise invalid(f"{task.name} needs a second source")
    if spec.over:
        spec.values[:] = sweep_values(spec)
        # This refuses a value that gives no valid fit.
        swept_fits(spec)
    return _without(spec, *set(FIELDS).difference(options, NOT_OPTIONS))


def sources(spec: v1.Spec) -> list[str]:
    """Returns the one dataset that a job reads, or the two that it compares."""
    return [spec.source, spec.other] if spec.other else [spec.source]


def reading_key(spec: v1.Spec) -> str:
    """Equal for two resolved specs if reading gives both the same, in this release."""
    kept = _without(spec, *AFTER_READING.intersection(FIELDS))
    # Boxes are resized and trimmed later, unless a filter needs their size in the input.
    kept.trim = bool(spec.trim)
    if not (spec.min_size or spec.max_size):
        kept.ClearField("size")
    if not task_of(spec).reads_every_split:
        kept.ClearField("task")
    return f"{READING_REVISION} {kept.SerializeToString(deterministic=True).hex()}"


def swept_fits(spec: v1.Spec) -> list[v1.Spec]:
    """The spec of a fit for each value of a sweep."""
    name = spelling("over", spec.over)
    fits = []
    for value in spec.values:
        each = _without(spec, "task", "over", "values")
        if name == "anchors" and profile_of(spec).counts:
            # For such a detector, the number of anchors decides the levels.
            each = _without(each, "levels", "strides")
        set_option(each, name, int(value) if name == "anchors" else value)
        fits.append(resolve(each))
    return fits


def has_anchors_in_use(spec: v1.Spec) -> bool:
    return bool(spec.current) or (has_stock(spec) and not spec.no_current)


def has_stock(spec: v1.Spec) -> bool:
    """Whether the detector's stock anchors are meant for these levels."""
    profile = profile_of(spec)
    return bool(spec.detector and (profile.per_level or tuple(spec.strides) == profile.strides))


def _without(spec: v1.Spec, *fields: str) -> v1.Spec:
    spec = copy(spec)
    for field in fields:
        spec.ClearField(field)
    return spec


def _check_detector(spec: v1.Spec, profile: Profile, given: set[str]) -> None:
    name = spec.detector
    idle = given & NEED_A_DETECTOR
    if idle and not name:
        raise invalid(f"{min(idle)} needs a detector; give --for or --config")
    if profile.only_decodes:
        raise invalid(
            f"{name} only decodes a trained model, so it needs the anchors that the model was "
            f"trained with: `anchorsmith export MODEL.pt --for {name}`. To find anchors to train "
            "with, use --for yolov5"
        )
    if profile.form and spec.by_level:
        raise invalid(f"{name} is fitted on its own grid, so it takes no by_level")
    for name, value in spec.hyperparameters.items():
        _one_of("a hyperparameter", name or " ", HYPERPARAMETERS)
        within(name, value, *HYPERPARAMETERS[name])


def _resolve_matching(spec: v1.Spec, profile: Profile, fits: bool) -> None:
    if not spec.HasField("match_iou"):
        spec.match_iou = profile.match_iou
    within("the number of current anchors", len(spec.current), 0, MAX_ANCHORS)
    within("the number of unmasked anchors", len(spec.unmasked), 0, MAX_ANCHORS)
    for anchor in (*spec.current, *spec.unmasked):
        for side in (anchor.width, anchor.height):
            within("a side of a current anchor", side, 0.01, MAX_SIDE_PX)
    resolve_levels(spec, profile, equal_levels=fits)
    if not (fits or has_anchors_in_use(spec)):
        raise invalid(
            "there are no anchors to check; give a --config that lists them, or --current"
        )


def _resolve_method(spec: v1.Spec, profile: Profile, given: set[str]) -> None:
    has_detector = bool(spec.detector)
    is_classic = spec.method != v1.Spec.CLIMB
    if is_classic and profile.form:
        raise invalid(f"the classic methods give pairs, and {spec.detector} takes sizes and ratios")
    if is_classic and spec.scale_jitter and not has_detector:
        raise invalid("the classic methods work on the exact sizes, so without scale_jitter")

    # Replacing a few anchors is possible only where there are as many in use as are wanted.
    if has_detector:
        distinct = len(set(as_pairs((*spec.current, *spec.unmasked))))
        is_same_count = spec.anchors in (len(spec.current), distinct or len(profile.stock))
        # Else one point of such a sweep would be of another kind than the rest.
        is_swept = spec.over in (v1.Spec.ANCHORS, v1.Spec.METHOD)
        spec.refit |= is_classic or is_swept or not (is_same_count and has_anchors_in_use(spec))

    if is_classic or spec.levels == 1 or profile.form:
        # The classic methods know nothing of strides. Scales and ratios are fitted on the real
        # grid, which holds them to their strides.
        spec.by_level = False
    elif "by_level" not in given:
        if has_detector:
            spec.by_level = not spec.refit or bool(spec.match_iou)
        else:
            spec.by_level = {"current", "strides"} <= given

    if "restarts" in given:
        within("restarts", spec.restarts, 1, MAX_RESTARTS)
    elif spec.over != v1.Spec.METHOD:
        usual = RESTARTS_FOR_A_DETECTOR if has_detector else RESTARTS
        spec.restarts = 1 if is_classic else usual


def _resolve_reading(spec: v1.Spec, profile: Profile) -> None:
    size = spec.size
    resize = spec.resize = spec.resize or profile.resize
    if not spec.HasField("size"):
        size.width, size.height = profile.size
    if resize == v1.Spec.SHORT_SIDE and size.width == size.height:
        size.width = min(round(size.height * LONG_FOR_SHORT), MAX_SIDE_PX)
    if resize == v1.Spec.LETTERBOX and profile.by_long_side:
        size.width = size.height = max(size.width, size.height)
    if resize == v1.Spec.NONE:
        spec.ClearField("size")
    within("min_size", spec.min_size, 0, spec.max_size or MAX_SIDE_PX)
    for role in spec.columns:
        _one_of("the role of a column", role or " ", formats.COLUMN_ROLES)
    _one_of("format", spec.format, formats.NAMES)


def _check_fields(spec: v1.Spec) -> None:
    """Refuses what no option may hold. A spec may come from any client of the service."""
    if len(UnknownFieldSet(spec)):
        raise invalid("the request has an option from a newer anchorsmith than the service's")
    for field, value in spec.ListFields():
        name = field.name
        if field.enum_type and value not in field.enum_type.values_by_number:
            raise invalid(f"{name} has the unknown value {value}")
        if isinstance(value, str) and ("\0" in value or len(value) > 4096):
            raise invalid(f"{name} must be at most 4,096 characters, none of them NUL")
        # Not echoed: what was put in a URL may be a secret.
        if name in LOCATIONS and URL.match(value) and not paths.bucket(value):
            raise invalid(
                f"{name} must be a path, or s3://, gs:// or az:// and a bucket's name; "
                "endpoints and credentials come from the environment"
            )
        if isinstance(value, v1.Size):
            within(f"the width of {name}", value.width, 1, MAX_SIDE_PX)
            within(f"the height of {name}", value.height, 1, MAX_SIDE_PX)


def _one_of(name: str, value: str, choices: Collection[str]) -> None:
    if value and value not in choices:
        raise invalid(f"{name} cannot be {value!r}; choose from {', '.join(choices)}")
