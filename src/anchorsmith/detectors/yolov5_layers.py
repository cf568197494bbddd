"""Works out the strides of a YOLOv5 or YOLOv7 model from its list of layers."""

import math
import re
from collections.abc import Iterable
from typing import Any

from anchorsmith.errors import invalid

YOLOV7_MODULES = {"IDetect", "IAuxDetect", "MP", "SP", "SPPCSPC", "ReOrg", "RepConv"}
FIXED_STRIDES = {"DownC": 2, "ReOrg": 2, "Stem": 4, "GhostStem": 4}
STRIDE_IS_THIRD = {
    **dict.fromkeys(("Conv", "DWConv", "GhostConv", "RepConv", "MixConv2d", "nn.Conv2d"), 1),
    **dict.fromkeys(("RepConv_OREPA", "RobustConv", "GhostBottleneck"), 1),
    **dict.fromkeys(("Focus", "StemBlock"), 2),
}
"""Modules whose third argument is a stride, and what they multiply that by."""
KEEP_STRIDE = re.compile(
    r"C3(TR|SPP|Ghost|x)?|Bottleneck(CSP[2ABC]?)?|SPPF?|(Ghost)?SPPCSPC?|SP|Concat|Shortcut"
    r"|nn\.(BatchNorm2d|ZeroPad2d|Identity|Dropout)"
)


def detector_of(modules: Iterable[str], strides: list[int]) -> str:
    if found := YOLOV7_MODULES.intersection(modules):
        # The tiny model builds its pooling pyramid from single layers.
        return "yolov7-tiny" if "SP" in found else "yolov7"
    return "yolov5-p6" if sorted(strides) == [8, 16, 32, 64] else "yolov5"


def modules_of(document: dict[str, Any]) -> list[str]:
    return [module for _, module, _ in _layers(document)]


def head_strides(document: dict[str, Any]) -> tuple[int, list[int]]:
    """The number of heads, and their strides; none if they rest on a module not known here."""
    *body, (inputs, head, arguments) = _layers(document)
    if "anchors" not in arguments:
        raise invalid(f"its last layer, {head}, does not take `anchors`")
    # The second half of an auxiliary head's inputs serves training alone.
    inputs = inputs[: len(inputs) // 2] if "Aux" in head else inputs
    strides: list[float] = []
    try:
        for sources, module, arguments in body:
            incoming = {strides[source] for source in sources} if strides else {1.0}
            stride = incoming.pop() * _factor(module, arguments)
            strides.append(math.nan if incoming else stride)
        found = [strides[source] for source in inputs]
    except (IndexError, TypeError, ValueError, ZeroDivisionError):
        return len(inputs), []
    believable = len(set(found)) == len(found) and all(s >= 1 and s % 1 == 0 for s in found)
    return len(inputs), [int(stride) for stride in found] if believable else []


def _layers(document: dict[str, Any]) -> list[tuple[list[int], str, list[Any]]]:
    try:
        layers = [
            (sources if isinstance(sources, list) else [sources], str(module), list(arguments))
            for sources, _, module, arguments in document.get("backbone", []) + document["head"]
        ]
    except (TypeError, ValueError):
        layers = []
    if not layers:
        raise invalid("its layers are not rows of [from, number, module, args]")
    return layers


def _factor(module: str, arguments: list[Any]) -> float:
    """By how much the module multiplies the stride; NaN if that is not known."""

    def argument(place: int, default: float) -> float:
        return float(arguments[place]) if place < len(arguments) else default

    if module == "MP":
        return argument(0, 2)
    if module in FIXED_STRIDES:
        return FIXED_STRIDES[module]
    if module == "nn.Upsample":
        return 1 / argument(1, math.nan)
    if module == "nn.MaxPool2d":
        return argument(1, argument(0, 2))
    if module in ("Contract", "Expand"):
        return argument(0, 2) ** (1 if module == "Contract" else -1)
    if module in ("nn.ConvTranspose2d", "DWConvTranspose2d"):
        return 1 / argument(2, 1)
    if module in STRIDE_IS_THIRD:
        return STRIDE_IS_THIRD[module] * argument(2, 2 if module == "StemBlock" else 1)
    return 1 if KEEP_STRIDE.fullmatch(module) else math.nan
