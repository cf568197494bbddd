"""Keyword options, as Python callers and the CLI give them, turned into a `Spec`."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from anchorsmith import v1
from anchorsmith.errors import invalid

Location = str | os.PathLike[str]
SizeLike = int | tuple[int, int] | str
"""640, (640, 384) or "640x384": width first."""
OnProgress = Callable[[v1.Progress], None]

LOCATIONS = ("source", "images", "image_sizes")


class Options(TypedDict, total=False):
    """The fields of `Spec`, which `proto/anchorsmith/v1/spec.proto` describes."""

    format: str
    split: str
    image_size: SizeLike
    images: Location
    image_sizes: Location
    problems: int
    columns: Mapping[str, str]
    box_layout: Literal["xyxy", "xywh", "cxcywh"]
    classes: Sequence[str]
    exclude_classes: Sequence[str]
    min_size: float
    max_size: float
    trim: float
    skip_difficult: bool
    weight: Literal["class", "scale"]
    size: SizeLike
    resize: Literal["letterbox", "stretch", "none"]
    anchors: int
    levels: int
    strides: Sequence[int]
    objective: Literal["iou", "ratio"]
    anchor_t: float
    seed: int
    restarts: int
    detector: str


def to_spec(source: Location, options: Options, task: v1.Spec.Task = v1.Spec.FIT) -> v1.Spec:
    """Convert types only: `spec.resolve` judges the values. An option of None is left unset."""
    spec = v1.Spec(task=task)
    for name, value in {"source": source, **options}.items():
        field = spec.DESCRIPTOR.fields_by_name.get(name)
        if field is None:
            raise invalid(f"there is no option {name!r}")
        if value is None:
            continue
        try:
            spec.MergeFrom(v1.Spec(**{name: _convert(field, value)}))
        except (TypeError, ValueError):
            raise invalid(f"{name} cannot be {value!r}{_expected(field)}") from None
    return spec


def _convert(field: Any, value: Any) -> Any:
    if field.name in LOCATIONS:
        # A path that exists here means that place, whatever folder the service runs in.
        return os.path.abspath(value) if os.path.lexists(value) else os.fspath(value)
    if field.name.endswith("classes"):
        return [value] if isinstance(value, str) else list(map(str, value))
    if field.enum_type:
        return str(value).upper().replace("-", "_")
    if field.message_type is v1.Size.DESCRIPTOR:
        if isinstance(value, str):
            value = [int(side) for side in value.lower().split("x")]
        sides = list(value) if isinstance(value, Sequence) else [value]
        width, height = sides * 2 if len(sides) == 1 else sides
        return v1.Size(width=width, height=height)
    return value


def _expected(field: Any) -> str:
    if field.enum_type:
        names = [value.name.lower().replace("_", "-") for value in field.enum_type.values[1:]]
        return f"; choose from {', '.join(names)}"
    if field.message_type is v1.Size.DESCRIPTOR:
        return "; give pixels as 640 or 640x384"
    return ""
