"""Works out the strides of a YOLOv5 or YOLOv7 model from its list of layers."""

import math
import re
from typing import Any

from anchorsmith.errors import invalid

YOLOV7_MODULES = {"IDetect", "IAuxDetect", "MP", "SPPCSPC", "ReOrg", "RepConv"}
FIXED_STRIDES = {"MP": 2, "DownC": 2, "ReOrg": 2, "Stem": 4, "GhostStem": 4}


def is_yolov7(document: dict[str, Any]) -> bool:
    return any(module in YOLOV7_MODULES for _, module, _ in _layers(document))


def head_strides(document: dict[str, Any]) -> tuple[int, list[int]]:
    """The number of heads, and their strides; none if a module that is not known here resizes."""
    *body, (inputs, head, arguments) = _layers(document)
    if "anchors" not in arguments:
        raise invalid(f"its last layer, {head}, does not take `anchors`")
    # The second half of an auxiliary head's inputs serves training alone.
    inputs = inputs[: len(inputs) // 2] if "Aux" in head else inputs
    strides: list[float] = []
    try:
        for sources, module, arguments in body:
            incoming = {strides[source] for source in sources} if strides else {1.0}
            if len(incoming) > 1:
                return len(inputs), []
            strides.append(incoming.pop() * _factor(module, arguments))
        found = [strides[source] for source in inputs]
    except (IndexError, TypeError, ValueError, ZeroDivisionError):
        return len(inputs), []
    believable = len(set(found)) == len(found) and min(found) >= 2 and max(found) >= 16
    believable = believable and not any(math.log2(stride) % 1 for stride in found)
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
    """By how much the module multiplies the stride."""

    def argument(place: int, default: float) -> float:
        return float(arguments[place]) if place < len(arguments) else default

    if module in FIXED_STRIDES:
        return FIXED_STRIDES[module]
    if module == "nn.Upsample":
        return 1 / argument(1, 2)
    if module == "nn.MaxPool2d":
        return argument(1, argument(0, 2))
    if module in ("Contract", "Expand"):
        return argument(0, 2) ** (1 if module == "Contract" else -1)
    if "Transpose" in module:
        return 1 / argument(2, 1)
    if re.search("Conv|Focus|GhostBottleneck", module):
        return argument(2, 1) * (2 if module == "Focus" else 1)
    return 1
