"""Hailo's NMS config: a decoder for each stride, with widths and heights in separate lists."""

import json

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
    decoders = [
        json.dumps({"stride": stride, "w": [w for w, _ in pairs], "h": [h for _, h in pairs]})
        for stride, pairs in zip(numbers.strides(result), numbers.by_level(result), strict=True)
    ]
    text = '{"bbox_decoders": [\n  ' + ",\n  ".join(decoders) + "\n]}\n"
    note = "Copy w and h into the decoder of the same stride, which also names your model's layer."
    return v1.Export(text=text, notes=[note])
