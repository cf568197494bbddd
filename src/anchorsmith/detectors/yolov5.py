"""The model YAML of YOLOv5 and YOLOv7: one row of pixels for each head."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.detectors.model import WARM_UP, Model, Splice, line_end, spliced
from anchorsmith.detectors.yolov5_layers import detector_of, head_strides, modules_of
from anchorsmith.errors import InputError, invalid
from anchorsmith.files import read_whole, to_text

HYPERPARAMETERS = ("anchor_t", "mosaic", "scale", "translate", "degrees", "shear")
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def recognise(text: str) -> bool:
    return bool(re.search(r"^(backbone|head)[ \t]*:", text, re.MULTILINE))


def read_hyperparameters(path: str | os.PathLike[str]) -> v1.Spec:
    """What a hyperparameter file says of which boxes are trained."""
    try:
        document, _ = _parse(to_text(read_whole(path, 1 << 20)))
        given = {name: float(document[name]) for name in HYPERPARAMETERS if name in document}
    except (TypeError, ValueError) as error:
        cause = error if isinstance(error, InputError) else "it is not a list of names and numbers"
        raise invalid(f"{path}: {cause}") from None
    if not given:
        raise invalid(
            f"{path} has none of {', '.join(HYPERPARAMETERS)}; is it a hyperparameter file?"
        )
    return hyperparameter_spec(given)


def hyperparameter_spec(given: dict[str, float]) -> v1.Spec:
    """`anchor_t` is an option of its own."""
    others = {name: value for name, value in given.items() if name != "anchor_t"}
    return v1.Spec(anchor_t=given.get("anchor_t"), hyperparameters=others)


def write(result: v1.AnchorSet) -> v1.Export:
    note = (
        "This goes in the model YAML, not in a hyperparameter file. Train with --noautoanchor, "
        "or the trainer may replace these anchors."
    )
    return v1.Export(text="\n".join(["anchors:", *_rows(result, "  "), ""]), notes=[note])


def read(text: str) -> Model:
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
    levels, strides = head_strides(document)
    detector = detector_of(modules_of(document), strides)
    if isinstance(rows := document["anchors"], int):
        return Model(detector, levels, strides, rows, [])
    try:
        pairs = [
            list(zip(map(float, row[::2]), map(float, row[1::2]), strict=True)) for row in rows
        ]
    except (TypeError, ValueError, KeyError):
        raise invalid("`anchors` is neither a count nor rows of widths and heights") from None
    if len(pairs) != levels or len(set(map(len, pairs))) != 1:
        raise invalid(f"`anchors` must have {levels} rows of equal length, one for each head")
    pairs.sort(key=lambda row: sum(w * h for w, h in row))
    return Model(detector, levels, strides, len(pairs[0]), [pair for row in pairs for pair in row])


def rewrite(text: str, result: v1.AnchorSet) -> str:
    document, root = _parse(text)
    key, value = [pair for pair in root.value if pair[0].value == "anchors"][-1]
    own = read(text).strides or numbers.strides(result)
    strides = [numbers.strides(result)[sorted(own).index(stride)] for stride in own]
    levels = [numbers.by_level(result)[sorted(strides).index(stride)] for stride in strides]
    rows = [[side for pair in level for side in pair] for level in levels]

    splices: list[Splice] = []
    if isinstance(document["anchors"], int) and root.flow_style:
        splices.append((*_span(value), str(rows)))
    elif isinstance(document["anchors"], int):
        ending = (text + line_end(text)).index(line_end(text), value.end_mark.index)
        lines = _rows(result, " " * (key.start_mark.column + 2))
        block = "".join(line_end(text) + lines[sorted(strides).index(s)] for s in strides)
        splices.append((key.end_mark.index, value.end_mark.index, ":"))
        splices.append((ending, ending, block))
    else:
        for node, row, pairs in zip(value.value, rows, levels, strict=True):
            if len(node.value) == len(row):
                splices += [
                    (*_span(old), str(new)) for old, new in zip(node.value, row, strict=True)
                ]
            else:
                splices.append((*_span(node), f"[{numbers.joined(pairs)}]"))
    edited = spliced(text, splices)
    if _parse(edited)[0] != {**document, "anchors": rows}:
        raise invalid(
            "its `anchors` are written in a way that cannot be edited; paste them by hand"
        )
    return edited


def advice(path: Path, model: Model, result: v1.AnchorSet) -> list[str]:
    flags = ["--cfg", str(path), "--noautoanchor"]
    if side := max(result.spec.size.width, result.spec.size.height):
        flags += ["--img-size" if model.detector.startswith("yolov7") else "--img", str(side)]
    return [
        f"Train with: {shlex.join(flags)}",
        "Without --cfg, pretrained weights bring their own anchors. Without --noautoanchor, or "
        "with an `anchors` entry in the hyperparameter file, these may be replaced.",
        f"{WARM_UP} Raise warmup_epochs.",
    ]


def _rows(result: v1.AnchorSet, indent: str) -> list[str]:
    return [
        f"{indent}- [{numbers.joined(pairs)}]  # P{stride.bit_length() - 1}/{stride}"
        for stride, pairs in zip(numbers.strides(result), numbers.by_level(result), strict=True)
    ]


def _parse(text: str) -> tuple[Any, Any]:
    """The values, and the nodes that know where they stand in the text."""
    import yaml

    try:
        readable = UNPRINTABLE.sub("?", text)
        return yaml.safe_load(readable), yaml.compose(readable, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise invalid(f"it is not valid YAML: {' '.join(str(error).split())}") from None


def _span(node: Any) -> tuple[int, int]:
    """A block list's own end lies past any comments that follow it."""
    last = node.value[-1] if isinstance(node.value, list) and not node.flow_style else node
    return node.start_mark.index, last.end_mark.index
