"""The defaults and the valid values of a `Spec`, for the library, the CLI and the service alike."""

import re
from collections.abc import Collection

from google.protobuf.unknown_fields import UnknownFieldSet

from anchorsmith import formats, v1
from anchorsmith.detectors.profiles import PROFILES, YOLOV5, Profile, profile_name
from anchorsmith.errors import invalid, within
from anchorsmith.revisions import READING_REVISION
from anchorsmith.spec.keywords import FIELDS, set_option, spelling
from anchorsmith.spec.levels import MAX_ANCHORS, resolve_levels
from anchorsmith.spec.options import AFTER_READING, HYPERPARAMETERS, LOCATIONS, MAX_SIDE_PX
from anchorsmith.spec.sweeps import sweep_values
from anchorsmith.spec.tasks import task_of
from anchorsmith.storage import paths

NEED_A_DETECTOR = {"refit", "augment", "hyperparameters", "unmasked"}
RESTARTS, MAX_RESTARTS = 12, 10_000
RESTARTS_FOR_A_DETECTOR = 2
"""Each of those has several starts."""
URL = re.compile(r"\w{2,}://")

LONG_FOR_SHORT = 1333 / 800
"""The cap on the long side when only the short one is given."""


def resolve(sent: v1.Spec) -> v1.Spec:
    """A copy with every default filled in. Raises `InputError` for a value that makes no sense."""
    _check_fields(sent)
    task, given = task_of(sent), {field.name for field, _ in sent.ListFields()}
    task.refuse_others(sorted(given - {"task", "source"}))
    spec = v1.Spec(task=v1.Spec.FIT)
    spec.MergeFrom(sent)
    for name, option in task.options.items():
        if option.default is not None and name not in given:
            set_option(spec, name, option.default)
        if option.within:
            within(name, getattr(spec, name), *option.within)
    if spec.detector:
        spec.detector = profile_name(spec.detector)
    profile = PROFILES.get(spec.detector)
    _check_detector(spec, profile, given)

    _resolve_reading(spec, profile or YOLOV5)
    if spec.over == v1.Spec.ANCHORS and not (profile or spec.strides or spec.levels):
        spec.levels = 1
    if "current" in task.options:
        _resolve_matching(spec, profile, task.fits)
    if task.fits:
        _resolve_method(spec, profile, given)
    if "min_bpr" in task.options:
        for name, least in zip(
            ("min_bpr", "min_class_bpr"), (profile or YOLOV5).least_matched, strict=True
        ):
            setattr(spec, name, getattr(spec, name) if name in given else least)
    if "other" in task.options and not spec.other:
        raise invalid(f"{task.name} needs a second source")
    if spec.over:
        spec.values[:] = sweep_values(spec)
        swept_fits(spec)
    for name in FIELDS.keys() - task.options.keys() - {"task", "source"}:
        spec.ClearField(name)
    return spec


def sources(spec: v1.Spec) -> list[str]:
    return [spec.source, spec.other] if spec.other else [spec.source]


def reading_key(spec: v1.Spec) -> str:
    """Equal for two resolved specs if reading gives both the same, in this release."""
    kept = v1.Spec(**{f.name: v for f, v in spec.ListFields() if f.name not in AFTER_READING})
    # Boxes are resized and trimmed later, unless a filter needs their size in the input.
    kept.trim = bool(spec.trim)
    if not (spec.min_size or spec.max_size):
        kept.ClearField("size")
    if not task_of(spec).reads_every_split:
        kept.ClearField("task")
    return f"{READING_REVISION} {kept.SerializeToString(deterministic=True).hex()}"


def swept_fits(spec: v1.Spec) -> list[v1.Spec]:
    """The spec of a fit for each value of a sweep."""
    name, fits = spelling("over", spec.over), []
    for value in spec.values:
        each = v1.Spec()
        each.MergeFrom(spec)
        for field in ("task", "over", "values"):
            each.ClearField(field)
        if name == "anchors" and each.detector and PROFILES[each.detector].counts:
            each.ClearField("levels")
            each.ClearField("strides")
        set_option(each, name, int(value) if name == "anchors" else value)
        fits.append(resolve(each))
    return fits


def _check_detector(spec: v1.Spec, profile: Profile | None, given: set[str]) -> None:
    if not profile and (idle := sorted(given & NEED_A_DETECTOR)):
        raise invalid(f"{idle[0]} needs a detector; give --for or --config")
    if profile and profile.only_decodes:
        raise invalid(
            f"{spec.detector} only decodes a trained model, so it needs the anchors that the model "
            f"was trained with: `anchorsmith export MODEL.pt --for {spec.detector}`. To find "
            "anchors to train with, use --for yolov5"
        )
    if profile and profile.form and spec.by_level:
        raise invalid(f"{spec.detector} is fitted on its own grid, so it takes no by_level")
    for name, value in spec.hyperparameters.items():
        _one_of("a hyperparameter", name or " ", HYPERPARAMETERS)
        within(name, value, *HYPERPARAMETERS[name])


def _resolve_matching(spec: v1.Spec, profile: Profile | None, fits: bool) -> None:
    if not spec.HasField("match_iou"):
        spec.match_iou = profile.match_iou if profile else 0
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


def _resolve_method(spec: v1.Spec, profile: Profile | None, given: set[str]) -> None:
    classic = spec.method != v1.Spec.CLIMB
    if classic and profile and profile.form:
        raise invalid(f"the classic methods give pairs, and {spec.detector} takes sizes and ratios")
    if classic and spec.scale_jitter and not profile:
        raise invalid("the classic methods work on the exact sizes, so without scale_jitter")
    if profile:
        in_use = len({(a.width, a.height) for a in (*spec.current, *spec.unmasked)})
        is_same_count = spec.anchors in (len(spec.current), in_use or len(profile.stock))
        # Else one point of such a sweep would be of another kind than the rest.
        is_swept = spec.over in (v1.Spec.ANCHORS, v1.Spec.METHOD)
        spec.refit |= classic or is_swept or not (is_same_count and has_anchors_in_use(spec))
    if "by_level" not in given and profile:
        # Scales and ratios are fitted on the real grid, which holds them to their strides.
        spec.by_level = not profile.form and (not spec.refit or bool(spec.match_iou))
    elif "by_level" not in given:
        spec.by_level = bool(spec.current) and "strides" in given
    # The classic methods know nothing of strides.
    spec.by_level = spec.by_level and spec.levels > 1 and not classic
    if spec.HasField("restarts"):
        within("restarts", spec.restarts, 1, MAX_RESTARTS)
    elif spec.over != v1.Spec.METHOD:
        spec.restarts = 1 if classic else RESTARTS_FOR_A_DETECTOR if profile else RESTARTS


def has_anchors_in_use(spec: v1.Spec) -> bool:
    return bool(spec.current) or (has_stock(spec) and not spec.no_current)


def has_stock(spec: v1.Spec) -> bool:
    """Whether the detector's stock anchors are meant for these levels."""
    profile = PROFILES.get(spec.detector)
    return bool(profile and (profile.per_level or tuple(spec.strides) == profile.strides))


def _resolve_reading(spec: v1.Spec, profile: Profile) -> None:
    spec.resize = spec.resize or profile.resize
    if not spec.HasField("size"):
        spec.size.width, spec.size.height = profile.size
    if spec.resize == v1.Spec.SHORT_SIDE and spec.size.width == spec.size.height:
        spec.size.width = min(round(spec.size.height * LONG_FOR_SHORT), MAX_SIDE_PX)
    if spec.detector and profile.by_long_side and spec.resize == v1.Spec.LETTERBOX:
        spec.size.width = spec.size.height = max(spec.size.width, spec.size.height)
    if spec.resize == v1.Spec.NONE:
        spec.ClearField("size")
    within("min_size", spec.min_size, 0, spec.max_size or MAX_SIDE_PX)
    for role in spec.columns:
        _one_of("the role of a column", role or " ", formats.COLUMN_ROLES)
    _one_of("format", spec.format, formats.NAMES)


def _check_fields(spec: v1.Spec) -> None:
    if len(UnknownFieldSet(spec)):
        raise invalid("the request has an option from a newer anchorsmith than the service's")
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
