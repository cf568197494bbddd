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
    """Returns a job for a service. The options that only a service takes go beside the spec."""
    others = dict(options)
    fields = {name: others.pop(name, None) for name in SERVICE_ONLY}
    spec = to_spec(source, others, task)
    del fields["upload"]
    seconds = fields.pop("timeout")
    try:
        request = v1.CreateJobRequest(spec=spec, **fields)
        if seconds is not None:
            request.timeout.FromTimedelta(timedelta(seconds=seconds))
        return request
    except (TypeError, ValueError, OverflowError):
        raise invalid(
            "dataset, version, request_id and labels must be text, and timeout seconds"
        ) from None


def to_spec(
    source: Location, options: Mapping[str, Any], task: v1.Spec.Task = v1.Spec.FIT
) -> v1.Spec:
    """An option of None is left unset. What the user gives overrides what their files say."""
    TASKS[task].refuse_others(options)
    spec = v1.Spec(task=task)
    for name, value in {"source": source, **options}.items():
        if name in SERVICE_ONLY and value:
            raise invalid(f"{name} is for a job on a service; give --server, and not --local")
        if name in FIELDS and name != "current" and value is not None:
            set_option(spec, name, value)
    if options.get("hyp"):
        spec = _merged(read_hyperparameters(options["hyp"]), spec)
    if options.get("config"):
        from anchorsmith.detectors.config import Config

        spec = _merged(Config(options["config"]).spec(spec), spec)
    # This comes last, since its meaning depends on the detector and the strides.
    if options.get("current") is not None:
        set_current(spec, options["current"])
        # A config's unmasked anchors go with the anchors that these replace.
        if options.get("unmasked") is None:
            del spec.unmasked[:]
    return spec


def set_option(spec: v1.Spec, name: str, value: Any) -> None:
    field = FIELDS[name]
    try:
        spec.MergeFrom(v1.Spec(**{name: _convert(field, value)}))
    except (TypeError, ValueError):
        message = f"{name} cannot be {value!r}"
        if field.enum_type:
            message += f"; choose from {', '.join(choices(name))}"
        elif field.message_type is v1.Size.DESCRIPTOR:
            message += "; give pixels as 640 or 640x384"
        raise invalid(message) from None


def choices(name: str) -> list[str]:
    """The values of an option that is an enum, as users write them."""
    enum = FIELDS[name].enum_type if name in FIELDS else None
    # The first value stands for an option that is not set.
    return [spelling(name, value.number) for value in enum.values[1:]] if enum else []


def spelling(name: str, number: int) -> str:
    """One value of an enum as users write it, such as `kmeans++`."""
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
    """Returns the value as protobuf takes it for that field."""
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
        if isinstance(value, str):
            value = value.lower().split("x")
        listed = value if isinstance(value, Sequence) else [value]
        sides = [int(side) if isinstance(side, str) else side for side in listed]
        # One number is a square.
        width, height = sides * 2 if len(sides) == 1 else sides
        return v1.Size(width=width, height=height)
    return value
