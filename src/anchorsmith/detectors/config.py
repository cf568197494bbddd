"""A model's own file: a YOLOv5 or YOLOv7 YAML or checkpoint, or a Darknet cfg.

What the file says of its model is read into a `Spec`, as if the user had given it as options. This
runs where the user is, and the service never sees the file.

The module of each syntax, `yolov5` or `darknet`, has three functions:

- `read(text)` returns the `Spec`, with the anchors in `current`, in pixels and finest level first.
  Its strides rise, and are left out if the layers do not tell them.
- `rewrite(text, result)` returns the text with the result's anchors in it.
- `advice(path, model, result)` returns notes on how to train with the edited file.
"""

import os
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import NamedTuple

from anchorsmith import v1
from anchorsmith.detectors import checkpoint, darknet, numbers, yolov5
from anchorsmith.detectors.profiles import PROFILES, YOLOV5, profile_of
from anchorsmith.errors import InputError, invalid
from anchorsmith.files import encoding_of, read_whole, to_text, write_whole


class Edit(NamedTuple):
    before: str
    after: str
    notes: list[str]


class Config:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        suffix = self.path.suffix.lower()
        if suffix in (".onnx", ".weights", ".py"):
            raise invalid(
                f"{path} is not a YOLOv5 or YOLOv7 model YAML or checkpoint, or a Darknet cfg; for "
                "another detector give --for, --strides and --current"
            )
        self.is_trained = suffix in checkpoint.SUFFIXES
        if self.is_trained:
            self.model = checkpoint.read(self.path)
            return
        data = read_whole(path, yolov5.LARGEST_BYTES)
        self._encoding = encoding_of(data)
        try:
            # Bytes that do not decode, as in an old comment, are written back as they were.
            text = self._text = to_text(data, "surrogateescape")
            # Any other file is taken for YAML, whose reader says what it lacks.
            self._syntax = darknet if darknet.NET_SECTION.search(text) else yolov5
            self.model = self._syntax.read(text)
        except (ValueError, OverflowError) as error:
            raise invalid(f"{path}: {error}") from None

    def spec(self, given: v1.Spec) -> v1.Spec:
        """Returns the options that the file stands for. The user's, `given`, must suit it."""
        spec = copy(self.model)
        heads = spec.levels
        if not spec.strides and len(given.strides) != heads:
            raise self._no_strides()
        if profile_of(given).form or len(given.strides) not in (0, heads):
            raise invalid(f"{self.path} has {heads} heads that take pairs; drop --for or --strides")
        # The strides imply the levels, and the user may override those.
        spec.ClearField("levels")
        spec.no_current = not spec.current
        if not spec.HasField("size"):
            spec.size.width, spec.size.height = YOLOV5.size
        return spec

    def anchor_set(self, strides: Sequence[int] = ()) -> v1.AnchorSet:
        """Returns the file's own anchors as a result, to be exported."""
        spec = self.spec(v1.Spec(strides=strides))
        spec.resize = self._resize()
        each = spec.anchors // self.model.levels
        strides = list(strides or spec.strides)
        if strides != sorted(set(strides)):
            raise invalid(f"strides must be rising, not {strides}")
        if len(spec.current) != spec.anchors:
            raise invalid(f"{self.path} does not list {each} anchors for each head")
        result = v1.AnchorSet(spec=spec)
        anchors = spec.current[:]
        for stride in strides:
            result.levels.add(stride=stride, anchors=anchors[:each])
            anchors = anchors[each:]
        return result

    def edit(self, result: v1.AnchorSet, force: bool = False, strides: Sequence[int] = ()) -> Edit:
        """Puts the result's anchors into the file's text, without saving it.

        `strides` are the file's, where its layers do not tell them or are misread. `force` accepts
        a result for another input size.
        """
        path = self.path
        fitted = result.spec
        again = f"fit again with --config {path}"
        if result.aspect_ratios:
            raise invalid(f"the result is sizes and ratios for {fitted.detector}; {again}")
        if self.is_trained:
            raise invalid(f"{path} is trained with its anchors; write into the model's YAML")

        heads = self.model.levels
        ours = numbers.strides(result)
        theirs = sorted(strides or self.model.strides)
        in_file = numbers.as_pairs(self.model.current)
        # A result that started from the file's anchors, or is in it already, has its strides.
        is_related = in_file and in_file in (numbers.as_pairs(fitted.current), numbers.flat(result))
        if not theirs and is_related:
            theirs = ours
        if not theirs and len(ours) == heads:
            raise self._no_strides()
        if len(ours) != heads or theirs != ours:
            has = f"the strides {theirs}" if heads in (len(ours), len(theirs)) else f"{heads} heads"
            raise invalid(f"the result has the strides {ours} and {path} {has}; {again}")

        made_for = self._other_input(result)
        if made_for and not force:
            raise invalid(
                f"the result is for {made_for}, which is not the input of {path}; {again}, "
                "or write it as it is with --force"
            )
        notes = self._syntax.advice(path, self.model, result)
        if fitted.resize != self._resize():
            notes.insert(0, f"The result has another resize rule than the file; better {again}.")
        return Edit(self._text, self._syntax.rewrite(self._text, result), notes)

    def save(self, edit: Edit) -> None:
        write_whole(self.path, edit.after.encode(self._encoding, "surrogateescape"))

    def _other_input(self, result: v1.AnchorSet) -> str:
        """Describes the input that the result is for, or returns "" if it suits the model."""
        fitted = result.spec
        size = fitted.size
        if result.unit == "image_px":
            return "pixels of the images"
        if self.model.HasField("size"):
            differs = fitted.HasField("size") and size != self.model.size
        else:
            # A YAML gives no size. But YOLOv5 scales by the long side alone, as into a square.
            differs = fitted.resize == v1.Spec.LETTERBOX and size.width != size.height
        return f"an input of {size.width}x{size.height}" if differs else ""

    def _resize(self) -> v1.Spec.Resize:
        return self.model.resize or PROFILES[self.model.detector].resize

    def _no_strides(self) -> InputError:
        return invalid(
            f"cannot work out the strides of {self.path} from its layers; give all "
            f"{self.model.levels} with --strides"
        )
