"""Darknet's cfg: the whole list in every head, and a mask that picks each head's own."""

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
    levels = [_anchors(layers[place], stride) for stride, place in sorted(heads.items())]
    is_region = any(layers[place].kind == "region" for place in heads.values())
    return Model(
        detector="darknet-v2" if is_region else "darknet",
        levels=len(heads),
        strides=list(heads),
        anchors_a_level=max(map(len, levels)),
        anchors=[pair for level in levels for pair in level],
        size=(net.whole("width", 0), net.whole("height", 0)),
        resize=v1.Spec.LETTERBOX if net.whole("letter_box", 0) else v1.Spec.STRETCH,
    )


def rewrite(text: str, result: v1.AnchorSet) -> str:
    _, *layers = _sections(text)
    anchors, splices = numbers.flat(result), []
    for (_, place), mask in zip(sorted(_heads(layers).items()), numbers.masks(result), strict=True):
        head, before = layers[place], layers[place - 1]
        if before.kind not in ("convolutional", "conv"):
            raise invalid(
                f"the layer before a head is [{before.kind}], so its filters cannot be set"
            )
        outputs = head.whole("classes", 20) + OUTPUTS_BESIDE_CLASSES[head.kind]
        splices.append(_set(text, before, "filters", outputs * len(mask)))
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


def _heads(layers: list[Section]) -> dict[int, int]:
    """Each head's stride and place, in the order of the file."""
    strides: list[float] = []
    heads: dict[int, int] = {}
    for place, layer in enumerate(layers):
        stride = strides[-1] if strides else 1
        if layer.kind in ("route", "scale_channels"):
            source = layer.whole("layers" if layer.kind == "route" else "from", -1)
            if not -place <= source < place:
                raise invalid(f"layer {place}, [{layer.kind}], refers to no earlier layer")
            stride = strides[source]
        elif layer.kind in ("upsample", "deconvolutional"):
            step = layer.whole("stride", 2) or 1
            stride *= 1 / step if step > 0 else -step
        else:
            stride *= layer.whole("stride", layer.whole("stride_x", 1))
        strides.append(stride)
        if layer.kind in OUTPUTS_BESIDE_CLASSES and heads.setdefault(int(stride), place) != place:
            raise invalid(f"two of its heads have the stride {stride:g}")
    if not heads:
        raise invalid("it has no [yolo] or [region] layer, so no anchors")
    return heads


def _anchors(head: Section, stride: int) -> list[tuple[float, float]]:
    sides = [side * (stride if head.kind == "region" else 1) for side in head.numbers("anchors")]
    pairs = list(zip(sides[::2], sides[1::2], strict=False))
    mask = [int(place) for place in head.numbers("mask", *range(len(pairs)))]
    if not mask or not all(0 <= place < len(pairs) for place in mask):
        raise invalid(f"the head of stride {stride} has no anchors, or a mask that goes past them")
    return [pairs[place] for place in mask]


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
