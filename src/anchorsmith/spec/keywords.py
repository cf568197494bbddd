"""Turns options, as Python gives them, into a `Spec`. `resolve` then judges the values."""

import os
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from anchorsmith import v1
from anchorsmith.detectors.yolov5 import read_hyperparameters
from anchorsmith.errors import invalid
from anchorsmith.spec.current import set_current, to_anchors
from anchorsmith.spec.options import LOCATIONS, SERVICE_ONLY, Location
from anchorsmith.spec.tasks import TASKS, task_of

FIELDS: dict[str, Any] = dict(v1.Spec.DESCRIPTOR.fields_by_name)


def to_request(
    source: Location, options: Mapping[str, Any], task: v1.Spec.Task
) -> v1.CreateJobRequest:
    fields: dict[str, Any] = {name: options.get(name) for name in SERVICE_ONLY if name != "upload"}
    spec = to_spec(source, {k: v for k, v in options.items() if k not in SERVICE_ONLY}, task)
    try:
        seconds = fields.pop("timeout")
        request = v1.CreateJobRequest(spec=spec, **fields)
        if seconds is not None:
            request.timeout.FromTimedelta(timedelta(seconds=seconds))
    except (TypeError, ValueError, OverflowError):
        raise invalid(
            "dataset, version, request_id and labels must be text, and timeout seconds"
        ) from None
    return request


def to_spec(
    source: Location, options: Mapping[str, Any], task: v1.Spec.Task = v1.Spec.FIT
) -> v1.Spec:
    """An option of None is left unset."""
    TASKS[task].refuse_others(options)
    spec = v1.Spec(task=task)
    for name, value in {"source": source, **options}.items():
        if name in SERVICE_ONLY and value:
            raise invalid(f"{name} is for a job on a service; give --server")
        if name in FIELDS and name != "current" and value is not None:
            set_option(spec, name, value)
    if hyp := options.get("hyp"):
        spec = _merged(read_hyperparameters(hyp), spec)
    if config := options.get("config"):
        from anchorsmith.detectors.config import Config

        spec = _merged(Config(config).spec(spec), spec)
    if (current := options.get("current")) is not None:
        set_current(spec, current)
        if (unmasked := options.get("unmasked")) is not None:
            set_option(spec, "unmasked", unmasked)
    return spec


def set_option(spec: v1.Spec, name: str, value: Any) -> None:
    try:
        spec.MergeFrom(v1.Spec(**{name: _convert(FIELDS[name], value)}))
    except (TypeError, ValueError):
        raise invalid(f"{name} cannot be {value!r}{_expected(FIELDS[name])}") from None


def choices(name: str) -> list[str]:
    """The values of an option that is an enum, as users write them."""
    enum = FIELDS[name].enum_type if name in FIELDS else None
    return [spelling(name, value.number) for value in enum.values[1:]] if enum else []


def spelling(name: str, number: int) -> str:
    upper: str = FIELDS[name].enum_type.values_by_number[number].name
    return upper.lower().replace("_plus_plus", "++").replace("_", "-")


def _merged(from_file: v1.Spec, given: v1.Spec) -> v1.Spec:
    """What the user gives goes on top, and what the task does not take is left out."""
    overridden = {field.name for field, _ in given.ListFields()} - {"hyperparameters"}
    for name in overridden | (FIELDS.keys() - task_of(given).options.keys()):
        from_file.ClearField(name)
    from_file.MergeFrom(given)
    return from_file


def _convert(field: Any, value: Any) -> Any:
    if field.name in LOCATIONS:
        # A path that exists here means that place, whatever folder the service runs in.
        return os.path.abspath(value) if os.path.lexists(value) else os.fspath(value)
    if field.message_type is v1.Anchor.DESCRIPTOR:
        return to_anchors(value)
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


def _expected(field: Any) -> str:
    if field.enum_type:
        return f"; choose from {', '.join(choices(field.name))}"
    if field.message_type is v1.Size.DESCRIPTOR:
        return "; give pixels as 640 or 640x384"
    return ""
