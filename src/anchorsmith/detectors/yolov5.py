"""The model YAML of YOLOv5 and YOLOv7, and their file of hyperparameters.

A model's `anchors` are a row of pixels for each head, or only the number of anchors in a row. To
edit them, the YAML parser is asked where each value stands in the text. The edited text is parsed
again, to prove that nothing else changed.
"""

import re
import shlex
from itertools import chain
from pathlib import Path
from typing import Any

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.detectors.editing import WARM_UP, Splice, line_end, spliced
from anchorsmith.detectors.numbers import Pair
from anchorsmith.detectors.yolov5_layers import detector_of, head_strides, layers_of
from anchorsmith.errors import InputError, invalid
from anchorsmith.files import read_whole, to_text

LARGEST_BYTES = 1 << 20
HYPERPARAMETERS = ("anchor_t", "mosaic", "scale", "translate", "degrees", "shear")
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def read_hyperparameters(path: str) -> v1.Spec:
    """Returns what a file of hyperparameters says of which boxes are trained."""
    try:
        document, _ = _parse(to_text(read_whole(path, LARGEST_BYTES)))
        spec = hyperparameter_spec(document)
    except (TypeError, ValueError) as error:
        cause = error if isinstance(error, InputError) else "it is not a list of names and numbers"
        raise invalid(f"{path}: {cause}") from None
    if not spec.ListFields():
        raise invalid(
            f"{path} has none of {', '.join(HYPERPARAMETERS)}; is it a hyperparameter file?"
        )
    return spec


def hyperparameter_spec(written: Any) -> v1.Spec:
    """Returns a spec of those among the trainer's hyperparameters that bear on anchors."""
    given = {name: float(written[name]) for name in HYPERPARAMETERS if name in written}
    anchor_t = given.pop("anchor_t", None)
    return v1.Spec(anchor_t=anchor_t, hyperparameters=given)


def write(result: v1.AnchorSet) -> v1.Export:
    note = (
        "This goes in the model YAML, not in a hyperparameter file. Train with --noautoanchor, "
        "or the trainer may replace these anchors."
    )
    rows = "".join(f"  {_row_text(level)}\n" for level in result.levels)
    return v1.Export(text=f"anchors:\n{rows}", notes=[note])


def read(text: str) -> v1.Spec:
    document, _ = _parse(text)
    if not isinstance(document, dict):
        raise invalid("it is neither a model YAML nor a Darknet cfg")
    if "head" not in document:
        if document.keys() & {"lr0", "anchor_t", "warmup_epochs"}:
            raise invalid(
                "it holds hyperparameters, where a list of anchors crashes training and a number "
                "replaces the model's anchors; use the model's YAML, such as models/yolov5s.yaml"
            )
        raise invalid("it has no `head`; use the model's YAML, such as models/yolov5s.yaml")
    if "anchors" not in document:
        raise invalid(
            "the model is anchor-free, as all in the ultralytics package are, its yolov5.yaml too; "
            "it has no anchors to fit or to set"
        )
    layers = layers_of(document)
    heads, strides = head_strides(layers)
    detector = detector_of((layer.module for layer in layers), strides)
    spec = v1.Spec(detector=detector, levels=heads, strides=sorted(strides))
    written = document["anchors"]
    if isinstance(written, int):
        spec.anchors = heads * written
        return spec
    try:
        rows = [numbers.paired(list(map(float, row[:]))) for row in written]
    except (TypeError, ValueError, KeyError):
        raise invalid("`anchors` is neither a count nor rows of widths and heights") from None
    if len(rows) != heads or len(set(map(len, rows))) != 1:
        raise invalid(f"`anchors` must have {heads} rows of equal length, one for each head")
    # YOLOv5 gives the smallest anchors to the finest head, whatever the order of the rows.
    rows.sort(key=_total_area)
    spec.current.extend(numbers.as_anchors(chain(*rows)))
    spec.anchors = len(spec.current)
    return spec


def rewrite(text: str, result: v1.AnchorSet) -> str:
    document, root = _parse(text)
    # Of two entries with one key, YAML takes the last.
    *_, (key, value) = (entry for entry in root.value if entry[0].value == "anchors")
    # The rows follow the order of the file's heads, which need not be finest first.
    _, strides = head_strides(layers_of(document))
    levels = [result.levels[sorted(strides).index(stride)] for stride in strides] or result.levels
    rows = [numbers.sides_of(numbers.as_pairs(level.anchors)) for level in levels]

    splices: list[Splice] = []
    if not isinstance(document["anchors"], int):
        for node, row in zip(value.value, rows, strict=True):
            if len(node.value) == len(row):
                # A number at a time, which keeps the spacing between them.
                splices += map(_replacing, node.value, row)
            else:
                splices.append(_replacing(node, f"[{numbers.joined(numbers.paired(row))}]"))
    elif root.flow_style:
        splices.append(_replacing(value, rows))
    else:
        # The count goes, and the rows start below its line, after any comment on it.
        newline = line_end(text)
        end_of_count = value.end_mark.index
        end_of_line = (text + newline).index(newline, end_of_count)
        indent = " " * key.start_mark.column
        block = "".join(f"{newline}{indent}  {_row_text(level)}" for level in levels)
        splices += (key.end_mark.index, end_of_count, ":"), (end_of_line, end_of_line, block)
    edited = spliced(text, splices)
    parsed_again, _ = _parse(edited)
    if parsed_again != {**document, "anchors": rows}:
        raise invalid(
            "its `anchors` are written in a way that cannot be edited; paste them by hand"
        )
    return edited


def advice(path: Path, model: v1.Spec, result: v1.AnchorSet) -> list[str]:
    flags = ["--cfg", str(path), "--noautoanchor"]
    size = result.spec.size
    side = max(size.width, size.height)
    if side:
        flags += ["--img-size" if model.detector.startswith("yolov7") else "--img", str(side)]
    return [
        f"Train with: {shlex.join(flags)}",
        "Without --cfg, pretrained weights bring their own anchors. Without --noautoanchor, or "
        "with an `anchors` entry in the hyperparameter file, these may be replaced.",
        f"{WARM_UP} Raise warmup_epochs.",
    ]


def _total_area(row: list[Pair]) -> float:
    return sum(width * height for width, height in row)


def _row_text(level: v1.Level) -> str:
    """Such as `- [10,13, 16,30]  # P3/8`."""
    stride = level.stride
    pairs = numbers.joined(numbers.as_pairs(level.anchors))
    return f"- [{pairs}]  # P{stride.bit_length() - 1}/{stride}"


def _parse(text: str) -> tuple[Any, Any]:
    """Returns the values, and the nodes that know where they stand in the text."""
    import yaml

    try:
        # The parser refuses control characters even in a comment.
        readable = UNPRINTABLE.sub("?", text)
        return yaml.safe_load(readable), yaml.compose(readable, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise invalid(f"it is not valid YAML: {' '.join(str(error).split())}") from None


def _replacing(node: Any, new: object) -> Splice:
    last = node
    # A block list's own end lies past any comments that follow it.
    if node.id == "sequence" and not node.flow_style:
        last = node.value[-1]
    return node.start_mark.index, last.end_mark.index, str(new)
