"""Keyword options, as Python callers and the CLI give them, turned into a `Spec`."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from anchorsmith import v1
from anchorsmith.errors import invalid

Location = str | os.PathLike[str]
SizeLike = int | tuple[int, int] | str
"""640, (640, 384) or "640x384": width first."""
OnProgress = Callable[[v1.Progress], None]

LOCATIONS = ("source", "other", "images", "image_sizes")
METHODS = ("climb", "kmeans-euclidean", "kmeans-area", "kmeans-median", "kmeans++", "evolve")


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
    resize: Literal["letterbox", "stretch", "none", "short-side"]
    anchors: int
    levels: int
    strides: Sequence[int]
    objective: Literal["iou", "ratio"]
    anchor_t: float
    seed: int
    restarts: int
    scale_jitter: float
    method: str
    ceiling: bool
    over: Literal["anchors", "size", "method"]
    values: Sequence[int | str]
    other: Location
    detector: str
    config: Location
    """A model's YAML or cfg. It is read here, and other options override what it says."""
    current: Iterable[Iterable[float]] | str
    by_level: bool
    level_floor: float
    match_iou: float
    ratios: int
    min_bpr: float
    min_class_bpr: float
    min_iou: float
    min_fitness: float


def to_spec(source: Location, options: Options, task: v1.Spec.Task = v1.Spec.FIT) -> v1.Spec:
    """Convert types only: `spec.resolve` judges the values. An option of None is left unset."""
    spec = v1.Spec(task=task)
    for name, value in {"source": source, **options}.items():
        field = spec.DESCRIPTOR.fields_by_name.get(name)
        if name == "config":
            continue
        if field is None:
            raise invalid(f"there is no option {name!r}")
        if value is None:
            continue
        try:
            spec.MergeFrom(v1.Spec(**{name: _convert(field, value)}))
        except (TypeError, ValueError):
            raise invalid(f"{name} cannot be {value!r}{_expected(field)}") from None
    return _over_config(spec, config) if (config := options.get("config")) else spec


def _over_config(given: v1.Spec, path: Location) -> v1.Spec:
    from anchorsmith.detectors.config import Config

    spec = Config(path).spec(given.strides)
    for field, _ in given.ListFields():
        spec.ClearField(field.name)
    spec.MergeFrom(given)
    return spec


def _convert(field: Any, value: Any) -> Any:
    if field.name in LOCATIONS:
        # A path that exists here means that place, whatever folder the service runs in.
        return os.path.abspath(value) if os.path.lexists(value) else os.fspath(value)
    if field.name == "current":
        if isinstance(value, str):
            words = re.findall(r"[^\s,;|x()\[\]]+", value)
            value = zip(words[::2], words[1::2], strict=True)
        return [v1.Anchor(width=float(width), height=float(height)) for width, height in value]
    if field.name in ("classes", "exclude_classes", "values"):
        return [value] if isinstance(value, str) else list(map(str, value))
    if field.enum_type:
        return str(value).upper().replace("-", "_").replace("++", "_PLUS_PLUS")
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
        return f"; choose from {', '.join(names).replace('-plus-plus', '++')}"
    if field.message_type is v1.Size.DESCRIPTOR:
        return "; give pixels as 640 or 640x384"
    return "; give widths and heights, as in 10,13 16,30" if field.name == "current" else ""
