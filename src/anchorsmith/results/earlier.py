"""An earlier result as the input of another command."""

import os
import re
from collections.abc import Mapping
from typing import Any

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.errors import invalid
from anchorsmith.spec import names

MATCHING_FIELDS = ("detector", "strides", "anchor_t", "match_iou", "augment", "hyperparameters")


def is_name(reference: str) -> bool:
    """Whether this is the name of a result, a job or a version on a service, and not a file."""
    has_form = re.fullmatch(r"projects/[^/]+/(jobs|anchorSets)/[^/]+|[0-9a-f]{16}", reference)
    return bool(has_form or names.is_version(reference)) and not os.path.exists(reference)


def checking(result: v1.AnchorSet, options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the options of a check of this result's anchors."""
    given = {name: value for name, value in options.items() if value is not None}
    if "current" in given:
        raise invalid("give --result or --current, not both")
    given["current"] = {"pixels": numbers.flat(result)}
    if "version" not in given:
        # It only said whose version the result is.
        given.pop("dataset", None)
    # A config or a detector that is named now has the say on how the anchors are used.
    if "config" in given or "detector" in given:
        return given
    return _matching_of(result) | given


def _matching_of(result: v1.AnchorSet) -> dict[str, Any]:
    """Returns the options that say how a result's anchors meet the boxes."""
    spec = result.spec
    fields = {field.name: value for field, value in spec.ListFields()}
    options = {name: fields[name] for name in MATCHING_FIELDS if name in fields}
    options["resize"] = v1.Spec.Resize.Name(spec.resize)
    for name in fields.keys() & {"size", "tile"}:
        options[name] = fields[name].width, fields[name].height
    if not spec.detector:
        return options

    if spec.scale_jitter:
        options["hyperparameters"] = {**spec.hyperparameters, "scale": spec.scale_jitter}
    if PROFILES[spec.detector].only_decodes:
        options["detector"] = "yolov5"
    if spec.detector == "darknet-v4-tiny":
        # Its anchors are written with a mask for each.
        options["detector"] = "darknet-tiny"
    if result.algorithm_revision == 1:
        # Such a result has a threshold for anchors that are centred on their boxes.
        options.pop("match_iou", None)
    return options
