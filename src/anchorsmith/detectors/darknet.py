"""Darknet's cfg: a `[net]` section, and then a section for each layer.

A *head* is a `[yolo]` layer, or Darknet v2's `[region]`. Every head lists all anchors, and its
*mask* picks its own among them. A cfg does not state strides, so they are followed from layer to
layer. The stride after a layer that is not known here is NaN.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.detectors.editing import WARM_UP, Splice, line_end, spliced
from anchorsmith.detectors.numbers import Pair
from anchorsmith.errors import invalid

NET_SECTION = re.compile(r"^[ \t]*\[net(work)?\]", re.MULTILINE)
LINE = re.compile(
    r"^[ \t]*(?:\[(?P<kind>\w+)\]"
    r"|(?P<key>\w+)[ \t]*=[ \t]*(?P<value>[^#;\r\n]*?)[ \t]*(?=[#;\r\n]|\Z))",
    re.MULTILINE,
)
STRIDED = re.compile(r"conv(olutional)?|max(pool)?|local(_avgpool)?")
KEEP_STRIDE = re.compile(
    r"shortcut|sam|dropout|batchnorm|activation|empty|silence|conv_lstm|(shift|control)_channels"
    r"|(gaussian_)?yolo|region"
)
SOURCE_KEYS = {"route": "layers", "scale_channels": "from"}
"""The layers that take their stride from an earlier one, and the key that names it."""
OUTPUTS_BESIDE_CLASSES = {"yolo": 5, "region": 5, "gaussian_yolo": 9}
"""The kinds of head, and how many numbers each predicts for an anchor."""


@dataclass
class Section:
    kind: str
    end_of_header: int
    options: dict[str, re.Match[str]]
    """The line of each key."""
    stride: float = 1
    """Of the layer's output, in input pixels."""

    def numbers(self, key: str) -> list[float]:
        """Returns none for a key that is not there."""
        if key not in self.options:
            return []
        try:
            return list(map(float, self.options[key]["value"].replace(",", " ").split()))
        except ValueError:
            raise invalid(f"{key} in [{self.kind}] is not a number") from None

    def number(self, key: str, default: float) -> float:
        return next(iter(self.numbers(key)), default)

    def whole(self, key: str, default: int = 0) -> int:
        return int(self.number(key, default))

    def anchors(self) -> list[Pair]:
        """Returns all that a head lists, in pixels. A `[region]` lists them in cells."""
        unit = self.stride if self.kind == "region" else 1
        sides = [side * unit for side in self.numbers("anchors")]
        return list(zip(sides[::2], sides[1::2], strict=False))

    def mask(self) -> list[int]:
        """Returns the places of a head's own anchors. Without a mask, it uses them all."""
        places = range(len(self.anchors()))
        mask = list(map(int, self.numbers("mask") if "mask" in self.options else places))
        if not mask or set(mask).difference(places):
            raise invalid(f"a [{self.kind}] has no anchors, or a mask that goes past them")
        return mask


def write(result: v1.AnchorSet) -> v1.Export:
    anchors = numbers.flat(result)
    heads = [
        f"# The head of stride {stride}\n[yolo]\nmask = {_mask_text(mask)}\n"
        f"anchors = {numbers.joined(anchors)}\nnum={len(anchors)}\n"
        for stride, mask in zip(numbers.strides(result), numbers.masks(result), strict=True)
    ]
    note = (
        f"Before each head, set filters=(classes+5)*{numbers.anchors_a_level(result)}. The order "
        "of heads differs between files; `anchorsmith apply` works it out."
    )
    return v1.Export(text="\n".join(heads), notes=[note])


def write_region(result: v1.AnchorSet) -> v1.Export:
    """Darknet v2 and K210: one head, with anchors in cells of its grid."""
    heads = len(result.levels)
    if heads != 1:
        raise invalid(f"[region] is one head, not {heads}; fit with --for darknet-v2")
    count = numbers.anchors_a_level(result)
    note = f"In the [convolutional] before it, set filters=(classes+5)*{count}."
    return v1.Export(text=f"[region]\nanchors = {_in_cells(result)}\nnum={count}\n", notes=[note])


def read(text: str) -> v1.Spec:
    net, *layers = _sections(text)
    heads = _heads(layers)
    finest = heads[0]
    is_region = any(head.kind == "region" for head in heads)
    if is_region and math.isnan(finest.stride):
        raise invalid(
            "its anchors are in cells, and a layer that is not known here hides their size"
        )
    listed = [head.anchors() for head in heads]
    masks = list(map(Section.mask, heads))
    used = {place for mask in masks for place in mask}
    if is_region:
        detector = "darknet-v2"
    elif len(heads) != 2:
        detector = "darknet"
    elif 0 in used:
        detector = "darknet-tiny"
    else:
        detector = "darknet-v4-tiny"

    strides = [head.stride for head in heads]
    in_use = (pairs[place] for pairs, mask in zip(listed, masks, strict=True) for place in mask)
    unmasked = (pair for place, pair in enumerate(listed[0]) if place not in used)
    return v1.Spec(
        detector=detector,
        levels=len(heads),
        strides=() if math.isnan(sum(strides)) else map(int, strides),
        anchors=len(heads) * max(map(len, masks)),
        current=numbers.as_anchors(in_use),
        unmasked=numbers.as_anchors(unmasked),
        size=v1.Size(width=net.whole("width"), height=net.whole("height")),
        resize="LETTERBOX" if net.whole("letter_box") else "STRETCH",
        hyperparameters={
            "jitter": min(finest.number("jitter", 0.2), 0.49),
            "iou_thresh": min(finest.number("iou_thresh", 1), 1),
            "resize": finest.number("resize", 1),
            "new_coords": finest.whole("new_coords"),
        },
    )


def rewrite(text: str, result: v1.AnchorSet) -> str:
    splices: list[Splice] = []

    def set_option(section: Section, key: str, value: object) -> None:
        line = section.options.get(key)
        if line:
            splices.append((*line.span("value"), str(value)))
        else:
            place = section.end_of_header
            splices.append((place, place, f"{line_end(text)}{key}={value}"))

    _, *layers = _sections(text)
    anchors = numbers.flat(result)
    for head, mask in zip(_heads(layers), numbers.masks(result), strict=True):
        # The layer before a head makes its predictions, so many for each anchor.
        before = layers[layers.index(head) - 1]
        if before.kind in ("convolutional", "conv"):
            outputs = head.whole("classes", 20) + OUTPUTS_BESIDE_CLASSES[head.kind]
            set_option(before, "filters", outputs * len(mask))
        elif len(mask) != len(head.mask()):
            raise invalid(
                f"the layer before a head is [{before.kind}], so its filters cannot be set for "
                "another number of anchors"
            )
        set_option(head, "num", len(anchors))
        if head.kind == "region":
            set_option(head, "anchors", _in_cells(result))
        else:
            set_option(head, "anchors", numbers.joined(anchors))
            set_option(head, "mask", _mask_text(mask))
    return spliced(text, splices)


def advice(path: Path, model: v1.Spec, result: v1.AnchorSet) -> list[str]:
    return [
        "Train with this cfg, and keep these anchors wherever the weights are used.",
        f"{WARM_UP} Raise burn_in.",
    ]


def _sections(text: str) -> list[Section]:
    sections: list[Section] = []
    for line in LINE.finditer(text):
        kind, key, _ = line.groups()
        if kind:
            sections.append(Section(kind.lower(), line.end(), {}))
        elif sections:
            # Of two lines with one key, Darknet takes the first.
            sections[-1].options.setdefault(key, line)
    return sections


def _heads(layers: list[Section]) -> list[Section]:
    """Fills in each layer's stride, and returns the heads, finest first."""
    stride = 1.0
    for place, layer in enumerate(layers):
        kind = layer.kind
        if kind in SOURCE_KEYS:
            source = layer.whole(SOURCE_KEYS[kind], -1)
            if source not in range(-place, place):
                raise invalid(f"layer {place}, [{kind}], refers to no earlier layer")
            # A negative number counts back from this layer.
            stride = layers[source % place].stride
        else:
            stride *= _stride_factor(layer)
        layer.stride = stride

    heads = [layer for layer in layers if layer.kind in OUTPUTS_BESIDE_CLASSES]
    if not heads:
        raise invalid("it has no [yolo] or [region] layer, so no anchors")
    strides = {head.stride for head in heads}
    if math.isnan(sum(strides)):
        # The list of anchors rises, so the masks tell the order.
        return sorted(heads, key=lambda head: head.numbers("mask"))
    if len(strides) < len(heads):
        raise invalid("two of its heads have the same stride")
    return sorted(heads, key=lambda head: head.stride)


def _stride_factor(layer: Section) -> float:
    """Returns by how much a layer multiplies the stride, or NaN if that is not known."""
    kind = layer.kind
    if STRIDED.fullmatch(kind):
        return layer.whole("stride", layer.whole("stride_x", 1))
    if KEEP_STRIDE.fullmatch(kind):
        return 1
    if kind in ("upsample", "deconvolutional"):
        step = layer.whole("stride", 2) or 1
        # A negative step means down, and not up.
        return 1 / step if step > 0 else -step
    if kind in ("reorg", "reorg3d", "reorg_old"):
        step = layer.whole("stride", 2) or 1
        return 1 / step if layer.whole("reverse") else step
    return math.nan


def _mask_text(mask: list[int]) -> str:
    return ",".join(map(str, mask))


def _in_cells(result: v1.AnchorSet) -> str:
    """Returns the anchors as a `[region]` lists them."""
    stride, *_ = numbers.strides(result)
    cells = (round(side / stride, 9) for side in numbers.sides_of(numbers.flat(result)))
    return numbers.joined(numbers.paired(numbers.plain_list(cells)))
