"""Keyword options, as Python callers and the CLI give them, turned into a `Spec`."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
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
    current: Iterable[Any]
    """Widths and heights in pixels: as text, as pairs, or as the rows of a model YAML."""
    by_level: bool
    level_floor: float
    match_iou: float
    ratios: int
    min_bpr: float
    min_class_bpr: float
    min_iou: float
    min_fitness: float


class JobOptions(Options, total=False):
    """Options that only a service has. All but `upload` are fields of `CreateJobRequest`."""

    dataset: str
    version: str
    labels: Mapping[str, str]
    request_id: str
    timeout: float
    """In seconds."""
    upload: bool
    """Read the boxes here and send them, for files that the workers cannot see."""


SERVICE_ONLY = ("dataset", "version", "labels", "request_id", "timeout", "upload")


def to_request(source: Location, options: Any, task: v1.Spec.Task) -> v1.CreateJobRequest:
    fields = {name: options.get(name) for name in SERVICE_ONLY if name != "upload"}
    spec = to_spec(source, {k: v for k, v in options.items() if k not in SERVICE_ONLY}, task)  # type: ignore[arg-type]
    try:
        if fields["timeout"] is not None:
            fields["timeout"] = timedelta(seconds=fields["timeout"])
        return v1.CreateJobRequest(spec=spec, **fields)
    except (TypeError, ValueError, OverflowError):
        raise invalid(
            "dataset, version, request_id and labels must be text, and timeout seconds"
        ) from None


def to_spec(source: Location, options: Options, task: v1.Spec.Task = v1.Spec.FIT) -> v1.Spec:
    """Convert types only: `spec.resolve` judges the values. An option of None is left unset."""
    spec = v1.Spec(task=task)
    for name, value in {"source": source, **options}.items():
        field = spec.DESCRIPTOR.fields_by_name.get(name)
        if name in SERVICE_ONLY and value:
            raise invalid(f"{name} is for a job on a service; give --server")
        if name == "config" or name in SERVICE_ONLY:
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

    spec = Config(path).spec(given)
    for field, _ in given.ListFields():
        spec.ClearField(field.name)
    spec.MergeFrom(given)
    return spec


def _convert(field: Any, value: Any) -> Any:
    if field.name in LOCATIONS:
        # A path that exists here means that place, whatever folder the service runs in.
        return os.path.abspath(value) if os.path.lexists(value) else os.fspath(value)
    if field.name == "current":
        numbers = [float(number) for number in _flattened(value)]
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        return [v1.Anchor(width=width, height=height) for width, height in pairs]
    if field.name in ("classes", "exclude_classes", "values"):
        return [value] if isinstance(value, str) else list(map(str, value))
    if field.enum_type:
        return str(value).upper().replace("-", "_").replace("++", "_PLUS_PLUS")
    if field.message_type is v1.Size.DESCRIPTOR:
        value = value.lower().split("x") if isinstance(value, str) else value
        listed = value if isinstance(value, Sequence) else [value]
        sides = [int(side) if isinstance(side, str) else side for side in listed]
        width, height = sides * 2 if len(sides) == 1 else sides
        return v1.Size(width=width, height=height)
    return value


def _flattened(value: Any) -> list[Any]:
    if isinstance(value, str):
        return re.findall(r"[^\s,;|x()\[\]]+", value)
    return (
        [n for each in value for n in _flattened(each)] if isinstance(value, Iterable) else [value]
    )


def _expected(field: Any) -> str:
    if field.enum_type:
        names = [value.name.lower().replace("_", "-") for value in field.enum_type.values[1:]]
        return f"; choose from {', '.join(names).replace('-plus-plus', '++')}"
    if field.message_type is v1.Size.DESCRIPTOR:
        return "; give pixels as 640 or 640x384"
    return "; give widths and heights, as in 10,13 16,30" if field.name == "current" else ""
