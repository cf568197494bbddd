"""Reads a model's config into plain values, and writes anchors back into it.

This runs where the user is. The service never sees the file.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from anchorsmith import v1
from anchorsmith.detectors import checkpoint, numbers, yolov5
from anchorsmith.detectors.model import ConfigSyntax
from anchorsmith.detectors.profiles import PROFILES, YOLOV5, profile_name
from anchorsmith.errors import InputError, invalid
from anchorsmith.files import encoding_of, read_whole, to_text, write_whole

LARGEST_BYTES = 1 << 20


@dataclass(frozen=True)
class Edit:
    before: str
    after: str
    notes: list[str]


class Config:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() in checkpoint.SUFFIXES:
            self.model, self.is_trained = checkpoint.read(self.path), True
            return
        self.is_trained = False
        if self.path.suffix.lower() in (".onnx", ".weights", ".py"):
            raise invalid(
                f"{path} is not a YOLOv5 or YOLOv7 model YAML or checkpoint, or a Darknet cfg; for "
                "another detector give --for, --strides and --current"
            )
        data = read_whole(path, LARGEST_BYTES)
        self._encoding = encoding_of(data)
        try:
            # Bytes that do not decode, as in an old comment, are written back as they were.
            self.text = to_text(data, "surrogateescape")
            self._syntax = _syntax_of(self.text)
            self.model = self._syntax.read(self.text)
        except (InputError, UnicodeError) as error:
            raise invalid(f"{path}: {error}") from None

    def spec(self, given: v1.Spec) -> v1.Spec:
        """What the file says. The user's options, which are `given`, go on top."""
        model = self.model
        if not model.strides and len(given.strides) != model.levels:
            raise self._no_strides()
        other_form = given.detector and PROFILES[profile_name(given.detector)].form
        if other_form or len(given.strides) not in (0, model.levels):
            raise invalid(
                f"{self.path} has {model.levels} heads that take pairs; drop --for or --strides"
            )
        spec = v1.Spec(detector=model.detector, strides=sorted(model.strides), resize=model.resize)
        spec.anchors = model.levels * model.anchors_a_level
        spec.current.extend(v1.Anchor(width=w, height=h) for w, h in model.anchors)
        spec.size.width, spec.size.height = model.size or YOLOV5.size
        spec.no_current = not model.anchors
        spec.unmasked.extend(v1.Anchor(width=w, height=h) for w, h in model.unmasked)
        spec.MergeFrom(yolov5.hyperparameter_spec(model.hyperparameters))
        return spec

    def anchor_set(self, strides: Sequence[int] = ()) -> v1.AnchorSet:
        """The file's own anchors, for an export."""
        spec = self.spec(v1.Spec(strides=strides))
        spec.resize, each = (
            spec.resize or PROFILES[spec.detector].resize,
            self.model.anchors_a_level,
        )
        if list(strides) != sorted(set(strides)):
            raise invalid(f"strides must be rising, not {list(strides)}")
        if len(spec.current) != spec.anchors:
            raise invalid(f"{self.path} does not list {each} anchors for each head")
        levels = [
            v1.Level(stride=stride, anchors=spec.current[level * each : (level + 1) * each])
            for level, stride in enumerate(strides or spec.strides)
        ]
        return v1.AnchorSet(levels=levels, spec=spec)

    def edit(self, result: v1.AnchorSet, force: bool = False, strides: Sequence[int] = ()) -> Edit:
        """`strides` are the file's, where its layers do not tell or are misread."""
        model, ours = self.model, numbers.strides(result)
        again = f"fit again with --config {self.path}"
        if result.aspect_ratios:
            raise invalid(f"the result is sizes and ratios for {result.spec.detector}; {again}")
        if self.is_trained:
            raise invalid(f"{self.path} is trained with its anchors; write into the model's YAML")
        was_fitted_for_it = model.anchors and model.anchors in (
            [(a.width, a.height) for a in result.spec.current],
            numbers.flat(result),
        )
        theirs = sorted(strides or model.strides or (ours if was_fitted_for_it else ()))
        if not theirs and len(ours) == model.levels:
            raise self._no_strides()
        if len(ours) != model.levels or theirs != ours:
            has = (
                f"the strides {theirs}"
                if len(ours) == model.levels or len(theirs) == model.levels
                else f"{model.levels} heads"
            )
            raise invalid(f"the result has the strides {ours} and {self.path} {has}; {again}")
        size, unresized = (
            (result.spec.size.width, result.spec.size.height),
            result.unit == "image_px",
        )
        # YOLOv5 scales an image by its long side alone.
        expected = model.size or (
            (max(size),) * 2
            if PROFILES[model.detector].by_long_side and result.spec.resize == v1.Spec.LETTERBOX
            else size
        )
        if not force and (unresized or (result.spec.HasField("size") and expected != size)):
            made_for = "pixels of the images" if unresized else "an input of {}x{}".format(*size)
            raise invalid(
                f"the result is for {made_for}, which is not the input of {self.path}; {again}, "
                "or write it as it is with --force"
            )
        after = self._syntax.rewrite(self.text, result)
        notes = self._syntax.advice(self.path, model, result)
        if result.spec.resize != (model.resize or PROFILES[model.detector].resize):
            notes.insert(0, f"The result has another resize rule than the file; better {again}.")
        return Edit(self.text, after, notes)

    def _no_strides(self) -> InputError:
        return invalid(
            f"cannot work out the strides of {self.path} from its layers; give all "
            f"{self.model.levels} with --strides"
        )

    def save(self, edit: Edit) -> None:
        write_whole(self.path, edit.after.encode(self._encoding, "surrogateescape"))


def _syntax_of(text: str) -> ConfigSyntax:
    """A file that nothing recognises is taken for YAML, whose reader says what it lacks."""
    syntaxes = (profile.syntax for profile in PROFILES.values())
    return next((syntax for syntax in syntaxes if syntax and syntax.recognise(text)), yolov5)
