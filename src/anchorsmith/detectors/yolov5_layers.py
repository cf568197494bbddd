"""Works out the strides of a YOLOv5 or YOLOv7 model from its list of layers.

Each layer multiplies the stride of its input by a factor, which its module and arguments give. The
last layer detects, and has a *head* on each of its inputs. A stride is never guessed: after a
module that is not known here, it is NaN.
"""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from anchorsmith.errors import invalid

YOLOV7_MODULES = {"IDetect", "IAuxDetect", "MP", "SP", "SPPCSPC", "ReOrg", "RepConv"}
FIXED_FACTORS = {"DownC": 2, "ReOrg": 2, "Stem": 4, "GhostStem": 4}
CONVOLUTION = re.compile(
    r"(DW|Ghost|Rep|Robust)?Conv|MixConv2d|nn\.Conv2d|RepConv_OREPA|GhostBottleneck"
)
KEEP_STRIDE = re.compile(
    r"C3(TR|SPP|Ghost|x)?|Bottleneck(CSP[2ABC]?)?|SPPF?|(Ghost)?SPPCSPC?|SP|Concat|Shortcut"
    r"|nn\.(BatchNorm2d|ZeroPad2d|Identity|Dropout)"
)


class Layer(NamedTuple):
    sources: list[int]
    """The layers that it takes input from. A negative number counts back from this one."""
    module: str
    arguments: list[Any]


def detector_of(modules: Iterable[str], strides: list[int]) -> str:
    """Returns the name of the profile for a model with these modules."""
    of_yolov7 = YOLOV7_MODULES.intersection(modules)
    if of_yolov7:
        # The tiny model builds its pooling pyramid from single layers.
        return "yolov7-tiny" if "SP" in of_yolov7 else "yolov7"
    return "yolov5-p6" if sorted(strides) == [8, 16, 32, 64] else "yolov5"


def layers_of(document: dict[str, Any]) -> list[Layer]:
    with suppress(TypeError, ValueError):
        layers = [
            Layer(sources if isinstance(sources, list) else [sources], str(module), list(arguments))
            for sources, _, module, arguments in document.get("backbone", []) + document["head"]
        ]
        if layers:
            return layers
    raise invalid("its layers are not rows of [from, number, module, args]")


def head_strides(layers: list[Layer]) -> tuple[int, list[int]]:
    """Returns the number of heads, and their strides in the file's order, or none if in doubt."""
    *body, (inputs, detector, arguments) = layers
    if "Aux" in detector:
        # The second half of an auxiliary detector's inputs serves training alone.
        inputs = inputs[: len(inputs) // 2]
    if "anchors" not in arguments or not inputs:
        raise invalid(f"its last layer, {detector}, does not take `anchors`")
    strides: list[float] = []
    with suppress(IndexError, TypeError, ValueError, ZeroDivisionError):
        for sources, module, arguments in body:
            stride, *others = {strides[source] for source in sources} if strides else [1]
            # Inputs that differ in stride show that an earlier layer was misread.
            strides.append(math.nan if others else stride * _stride_factor(module, arguments))
        found = [strides[source] for source in inputs]
        if len(set(found)) == len(found) and all(each >= 1 and each % 1 == 0 for each in found):
            return len(inputs), list(map(int, found))
    return len(inputs), []


def _stride_factor(module: str, arguments: list[Any]) -> float:
    """Returns by how much a module multiplies the stride, or NaN if that is not known."""

    def argument(place: int, default: float) -> float:
        return float(arguments[place]) if place < len(arguments) else default

    if KEEP_STRIDE.fullmatch(module):
        return 1
    if CONVOLUTION.fullmatch(module):
        return argument(2, default=1)
    if module == "Focus":
        return 2 * argument(2, default=1)
    if module == "StemBlock":
        return 2 * argument(2, default=2)
    if module in ("MP", "Contract"):
        return argument(0, default=2)
    if module == "nn.MaxPool2d":
        # Its stride defaults to the size of its kernel.
        return argument(1, default=argument(0, default=2))
    if module == "Expand":
        return 1 / argument(0, default=2)
    if module == "nn.Upsample":
        return 1 / argument(1, default=math.nan)
    if module in ("nn.ConvTranspose2d", "DWConvTranspose2d"):
        return 1 / argument(2, default=1)
    return FIXED_FACTORS.get(module, math.nan)
