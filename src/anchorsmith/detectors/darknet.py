"""Darknet's cfg: the whole list in every head, and a mask that picks each head's own."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from anchorsmith import v1
from anchorsmith.detectors import numbers
from anchorsmith.detectors.model import WARM_UP, Model, Splice, line_end, spliced
from anchorsmith.errors import invalid

LINE = re.compile(
    r"^[ \t]*(?:\[(\w+)\]|(\w+)[ \t]*=[ \t]*([^#;\r\n]*?)[ \t]*(?=[#;\r\n]|\Z))", re.M
)
STRIDED = ("convolutional", "conv", "maxpool", "max", "local_avgpool", "local")
REORDERING = ("reorg", "reorg3d", "reorg_old")
KEEP_STRIDE = (
    *("shortcut", "sam", "dropout", "batchnorm", "activation", "empty", "silence", "conv_lstm"),
    *("shift_channels", "control_channels", "yolo", "region", "gaussian_yolo"),
)
OUTPUTS_BESIDE_CLASSES = {"yolo": 5, "region": 5, "gaussian_yolo": 9}


@dataclass
class Section:
    kind: str
    end_of_header: int
    options: dict[str, re.Match[str]] = field(default_factory=dict)

    def numbers(self, key: str, *default: float) -> list[float]:
        if key not in self.options:
            return list(default)
        try:
            return [float(word) for word in self.options[key][3].replace(",", " ").split()]
        except ValueError:
            raise invalid(f"{key} in [{self.kind}] is not a number") from None

    def whole(self, key: str, default: int) -> int:
        return int((self.numbers(key) or [default])[0])


def recognise(text: str) -> bool:
    return bool(re.search(r"^[ \t]*\[net(work)?\]", text, re.MULTILINE))


def write(result: v1.AnchorSet) -> v1.Export:
    anchors, each = numbers.flat(result), len(result.levels[0].anchors)
    heads = [
        f"# The head of stride {stride}\n[yolo]\nmask = {','.join(map(str, mask))}\n"
        f"anchors = {numbers.joined(anchors)}\nnum={len(anchors)}\n"
        for stride, mask in zip(numbers.strides(result), numbers.masks(result), strict=True)
    ]
    note = (
        f"Before each head, set filters=(classes+5)*{each}. The order of heads differs between "
        "files; `anchorsmith apply` works it out."
    )
    return v1.Export(text="\n".join(heads), notes=[note])


def write_region(result: v1.AnchorSet) -> v1.Export:
    """Darknet v2 and K210: one head, with anchors in cells of its grid."""
    if len(result.levels) != 1:
        raise invalid(f"[region] is one head, not {len(result.levels)}; fit with --for darknet-v2")
    count = len(result.levels[0].anchors)
    note = f"In the [convolutional] before it, set filters=(classes+5)*{count}."
    return v1.Export(text=f"[region]\nanchors = {_cells(result)}\nnum={count}\n", notes=[note])


def read(text: str) -> Model:
    net, *layers = _sections(text)
    heads = _heads(layers)
    sections, strides = [layers[place] for place in heads], list(heads.values())
    is_region = any(head.kind == "region" for head in sections)
    if is_region and math.isnan(strides[0]):
        raise invalid(
            "its anchors are in cells, and a layer that is not known here hides their size"
        )
    listed = [_listed(layers[place], stride) for place, stride in heads.items()]
    masks = [_mask(head, len(pairs)) for head, pairs in zip(sections, listed, strict=True)]
    used = {place for mask in masks for place in mask}
    detector = (
        "darknet-v2"
        if is_region
        else "darknet"
        if len(heads) != 2
        else "darknet-tiny"
        if 0 in used
        else "darknet-v4-tiny"
    )
    return Model(
        detector=detector,
        levels=len(heads),
        strides=[] if math.isnan(sum(strides)) else list(map(int, strides)),
        anchors_a_level=max(map(len, masks)),
        anchors=[pairs[place] for pairs, mask in zip(listed, masks, strict=True) for place in mask],
        size=(net.whole("width", 0), net.whole("height", 0)),
        resize=v1.Spec.LETTERBOX if net.whole("letter_box", 0) else v1.Spec.STRETCH,
        unmasked=[pair for place, pair in enumerate(listed[0]) if place not in used],
        hyperparameters={
            "jitter": min((sections[0].numbers("jitter") or [0.2])[0], 0.49),
            "iou_thresh": min((sections[0].numbers("iou_thresh") or [1])[0], 1),
            "resize": (sections[0].numbers("resize") or [1])[0],
            "new_coords": sections[0].whole("new_coords", 0),
        },
    )


def rewrite(text: str, result: v1.AnchorSet) -> str:
    _, *layers = _sections(text)
    anchors, splices = numbers.flat(result), []
    for place, mask in zip(_heads(layers), numbers.masks(result), strict=True):
        head, before = layers[place], layers[place - 1]
        if before.kind in ("convolutional", "conv"):
            outputs = head.whole("classes", 20) + OUTPUTS_BESIDE_CLASSES[head.kind]
            splices.append(_set(text, before, "filters", outputs * len(mask)))
        elif len(mask) != len(_mask(head, len(_listed(head, 1)))):
            raise invalid(
                f"the layer before a head is [{before.kind}], so its filters cannot be set for "
                "another number of anchors"
            )
        splices.append(_set(text, head, "num", len(anchors)))
        if head.kind == "region":
            splices.append(_set(text, head, "anchors", _cells(result)))
        else:
            splices.append(_set(text, head, "anchors", numbers.joined(anchors)))
            splices.append(_set(text, head, "mask", ",".join(map(str, mask))))
    return spliced(text, splices)


def advice(path: Path, model: Model, result: v1.AnchorSet) -> list[str]:
    return [
        "Train with this cfg, and keep these anchors wherever the weights are used.",
        f"{WARM_UP} Raise burn_in.",
    ]


def _sections(text: str) -> list[Section]:
    sections: list[Section] = []
    for line in LINE.finditer(text):
        if line[1]:
            sections.append(Section(line[1].lower(), line.end()))
        elif sections:
            sections[-1].options.setdefault(line[2], line)
    return sections


def _heads(layers: list[Section]) -> dict[int, float]:
    """The stride of the head at each place, finest first. NaN where the layers do not tell."""
    strides: list[float] = []
    for place, layer in enumerate(layers):
        stride = strides[-1] if strides else 1
        if layer.kind in ("route", "scale_channels"):
            source = layer.whole("layers" if layer.kind == "route" else "from", -1)
            if not -place <= source < place:
                raise invalid(f"layer {place}, [{layer.kind}], refers to no earlier layer")
            strides.append(strides[source])
        else:
            strides.append(stride * _factor(layer))
    heads = {
        p: strides[p] for p, layer in enumerate(layers) if layer.kind in OUTPUTS_BESIDE_CLASSES
    }
    if not heads:
        raise invalid("it has no [yolo] or [region] layer, so no anchors")
    if math.isnan(sum(heads.values())):
        # The list of anchors rises, so the masks tell the order.
        return dict(sorted(heads.items(), key=lambda head: layers[head[0]].numbers("mask")))
    if len(set(heads.values())) < len(heads):
        raise invalid("two of its heads have the same stride")
    return dict(sorted(heads.items(), key=lambda head: head[1]))


def _factor(layer: Section) -> float:
    if layer.kind in ("upsample", "deconvolutional"):
        step = layer.whole("stride", 2) or 1
        return 1 / step if step > 0 else -step
    if layer.kind in REORDERING:
        step = layer.whole("stride", 2) or 1
        return 1 / step if layer.whole("reverse", 0) else step
    if layer.kind in STRIDED:
        return layer.whole("stride", layer.whole("stride_x", 1))
    return 1 if layer.kind in KEEP_STRIDE else math.nan


def _listed(head: Section, stride: float) -> list[tuple[float, float]]:
    sides = [side * (stride if head.kind == "region" else 1) for side in head.numbers("anchors")]
    return list(zip(sides[::2], sides[1::2], strict=False))


def _mask(head: Section, anchors: int) -> list[int]:
    mask = [int(place) for place in head.numbers("mask", *range(anchors))]
    if not mask or not all(0 <= place < anchors for place in mask):
        raise invalid(f"a [{head.kind}] has no anchors, or a mask that goes past them")
    return mask


def _cells(result: v1.AnchorSet) -> str:
    stride = result.levels[0].stride
    sides = [
        numbers.plain(round(side / stride, 9)) for pair in numbers.flat(result) for side in pair
    ]
    return numbers.joined(zip(sides[::2], sides[1::2], strict=True))


def _set(text: str, section: Section, key: str, value: object) -> Splice:
    if line := section.options.get(key):
        return *line.span(3), str(value)
    return section.end_of_header, section.end_of_header, f"{line_end(text)}{key}={value}"
