"""The defaults and the valid values of a `Spec`, for the library, the CLI and the service alike."""

import re
from collections.abc import Collection

from anchorsmith import detectors, formats, paths, v1
from anchorsmith.errors import invalid
from anchorsmith.options import LOCATIONS

MAX_ANCHORS = 256
MAX_LEVELS = 8
MAX_RESTARTS = 10_000
MAX_SIDE_PX = 1_000_000
MAX_PROBLEMS = 1_000_000
URL = re.compile(r"\w{2,}://")

DEFAULTS = v1.Spec(
    task=v1.Spec.FIT,
    problems=3,
    resize=v1.Spec.LETTERBOX,
    anchors=9,
    objective=v1.Spec.IOU,
    anchor_t=4.0,
    seed=0,
    restarts=12,
)
DEFAULT_SIZE = v1.Size(width=640, height=640)


def resolve(sent: v1.Spec) -> v1.Spec:
    """A copy with every default filled in. Raises `InputError` for a value that makes no sense."""
    spec = v1.Spec()
    spec.MergeFrom(DEFAULTS)
    spec.MergeFrom(sent)
    if not sent.HasField("size"):
        spec.size.CopyFrom(DEFAULT_SIZE)

    _check_fields(spec)
    _within("anchors", spec.anchors, 1, MAX_ANCHORS)
    _within("restarts", spec.restarts, 1, MAX_RESTARTS)
    _within("problems", spec.problems, 0, MAX_PROBLEMS)
    _within("anchor_t", spec.anchor_t, 1.01, 100)
    _within("min_size", spec.min_size, 0, spec.max_size or MAX_SIDE_PX)
    _within("max_size", spec.max_size, 0, MAX_SIDE_PX)
    _within("trim", spec.trim, 0, 20)
    for role in spec.columns:
        _one_of("the role of a column", role or " ", formats.COLUMN_ROLES)
    _one_of("format", spec.format, formats.NAMES)
    _one_of("detector", spec.detector, detectors.NAMES)
    _resolve_levels(spec)
    if spec.resize == v1.Spec.NONE:
        spec.ClearField("size")
    return spec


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
            _within(f"the width of {field.name}", value.width, 1, MAX_SIDE_PX)
            _within(f"the height of {field.name}", value.height, 1, MAX_SIDE_PX)


def _resolve_levels(spec: v1.Spec) -> None:
    if not spec.HasField("levels"):
        spec.levels = len(spec.strides) or (3 if spec.anchors % 3 == 0 else 1)
    _within("levels", spec.levels, 1, MAX_LEVELS)
    if spec.anchors % spec.levels:
        raise invalid(f"{spec.anchors} anchors cannot be shared equally by {spec.levels} levels")
    if not spec.strides:
        finest = {1: 32, 2: 16}.get(spec.levels, 8)
        spec.strides.extend(finest << level for level in range(spec.levels))
    strides = list(spec.strides)
    if len(strides) != spec.levels:
        raise invalid(f"{spec.levels} levels need as many strides, not {len(strides)}")
    if strides != sorted(set(strides)) or strides[0] < 1:
        raise invalid(f"strides must be positive and rising, not {strides}")


def _within(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise invalid(f"{name} must be from {low:,} to {high:,}, not {value}")


def _one_of(name: str, value: str, choices: Collection[str]) -> None:
    if value and value not in choices:
        raise invalid(f"{name} cannot be {value!r}; choose from {', '.join(choices)}")
