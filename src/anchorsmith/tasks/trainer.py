"""A job's boxes and anchors as its detector's trainer sees them."""

import math
from collections.abc import Iterable
from dataclasses import asdict

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Mask
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.dataset.resize import tile_px
from anchorsmith.detectors.profiles import PROFILES, crossed
from anchorsmith.engine.assignment import Masks, Rule
from anchorsmith.engine.augment import Augmentation, TrainingBoxes, training_boxes
from anchorsmith.engine.gains import FEWEST_BOXES, TRAINING_CLASS_GAIN
from anchorsmith.engine.goal import Trainer
from anchorsmith.errors import InputError, Reason, printable
from anchorsmith.spec.resolve import has_stock

NOTABLE_SHARE = 0.01


def augmentation_of(spec: v1.Spec) -> Augmentation:
    training, given = PROFILES[spec.detector].training, dict(spec.hyperparameters)
    values = asdict(training) | {k: v for k, v in given.items() if k in Augmentation._fields}
    if (spread := spec.scale_jitter or given.get("scale")) is not None:
        values["scale"] = 1 - spread, 1 + spread
    if spec.HasField("augment") and not spec.augment:
        values = {name: values[name] for name in ("smallest_px", "most_aspect")}
    if spec.resize != v1.Spec.SHORT_SIDE:
        values["window"] = spec.size.width, spec.size.height
    values["tile"] = tile_px(spec)
    floats = {
        k: tuple(map(float, v)) if isinstance(v, tuple) else float(v) for k, v in values.items()
    }
    return Augmentation(**floats)  # type: ignore[arg-type]


def seen_by_trainer(boxes: InputBoxes, spec: v1.Spec) -> TrainingBoxes:
    assert boxes.frames is not None
    seen = training_boxes(boxes.sizes, boxes.frames, boxes.classes, augmentation_of(spec))
    if not len(seen.groups):
        causes = " ".join(notes_on_dropped(boxes, spec)) or "They are too thin for it."
        raise InputError(
            Reason.NO_BOXES, f"{spec.detector} would train on none of the boxes. {causes}"
        )
    return seen


def too_small(boxes: InputBoxes, spec: v1.Spec) -> Mask:
    """The boxes that the trainer drops for their size. No anchor can help those."""
    return np.asarray(np.minimum(*boxes.sizes) <= PROFILES[spec.detector].training.smallest_px)


def notes_on_dropped(boxes: InputBoxes, spec: v1.Spec) -> list[str]:
    if not (spec.detector and (dropped := too_small(boxes, spec)).any()):
        return []
    subject, concerned = "these", np.ones_like(dropped)
    if dropped.mean() < NOTABLE_SHARE:
        counts = np.bincount(boxes.classes[dropped], minlength=len(boxes.class_names))
        shares = (
            counts
            / np.bincount(boxes.classes, minlength=len(counts)).clip(1)
            * (counts >= FEWEST_BOXES)
        )
        if shares.max() < TRAINING_CLASS_GAIN:
            return []
        subject, concerned = (
            f"the class {printable(boxes.class_names[shares.argmax()])}",
            boxes.classes == shares.argmax(),
        )
    smallest, short_sides = (
        PROFILES[spec.detector].training.smallest_px,
        np.minimum(*boxes.sizes)[concerned],
    )
    note = f"{spec.detector} drops boxes with a side of {smallest:g} px or less: "
    note += f"{dropped[concerned].mean():.1%} of {subject}."
    if spec.HasField("size"):
        factor = smallest / float(np.quantile(short_sides, NOTABLE_SHARE, method="lower"))
        width, height = (
            math.floor(side * factor / 32 + 1) * 32 for side in (spec.size.width, spec.size.height)
        )
        size = f"{width}" if width == height else f"{width}x{height}"
        note += (
            f" --size {size}, or tiles at that scale, would keep {1 - NOTABLE_SHARE:.0%} of them."
        )
    return [note]


def rule_of(spec: v1.Spec) -> Rule:
    return Rule(bool(spec.match_iou), spec.match_iou or 1 / spec.anchor_t)


def gives_best_anchor(spec: v1.Spec) -> bool:
    return bool(spec.detector) and PROFILES[spec.detector].best_anchor and not spec.match_iou


def masks_of(spec: v1.Spec, anchors: F64, in_use: bool) -> tuple[F64, Masks | None]:
    """The anchors that are trained, and those that only compete. Ours are written with a mask for
    every one, so only anchors that are `in_use` can be left out."""
    if not gives_best_anchor(spec):
        return anchors, None
    unmasked = to_array(spec.unmasked if in_use else ())
    if (
        in_use
        and not spec.unmasked
        and len(anchors) == 6
        and PROFILES[spec.detector].skips_first_of_six
        and len(np.unique(anchors, axis=0)) == 6
    ):
        anchors, unmasked = anchors[1:], anchors[:1]
    return anchors, Masks(unmasked, spec.hyperparameters.get("iou_thresh", 1.0))


def trainer_of(spec: v1.Spec) -> Trainer:
    profile = PROFILES[spec.detector]
    listed = to_array(spec.current) if spec.current else np.array(profile.stock)
    if spec.unmasked:
        listed = np.unique(np.vstack((listed, to_array(spec.unmasked))), axis=0)
        listed = listed[np.argsort(listed.prod(axis=1), kind="stable")]
    in_use = listed if spec.current or has_stock(spec) else listed[:0]
    is_same_kind = len(in_use) == spec.anchors and (
        profile.form == "pairs" or _is_crossed(in_use, spec)
    )
    sparing = is_same_kind and not spec.refit
    # Where every box gets an anchor anyway, a close fit counts for as much as reach.
    match_weight = 0.5 if gives_best_anchor(spec) else 0.95 if sparing else 0.8
    return Trainer(
        rule=rule_of(spec),
        start=in_use if is_same_kind else _likes_of(in_use, spec),
        sparing=sparing,
        match_weight=match_weight,
        smallest_px=float(profile.training.smallest_px),
        even_sides=profile.even_sides,
    )


def _is_crossed(anchors: F64, spec: v1.Spec) -> bool:
    """Whether the detector's own form can give these anchors."""
    sizes = np.sqrt(anchors[:: spec.ratios].prod(axis=1))
    scales, form = (
        sizes[: len(sizes) // spec.levels] / spec.strides[0],
        PROFILES[spec.detector].form,
    )
    if form == "octaves":
        scales = scales[0] * 2 ** (np.arange(len(scales)) / len(scales))
    sizes = sizes if form == "sizes" else np.outer(spec.strides, scales).ravel()
    ratios = anchors[: spec.ratios, 1] / anchors[: spec.ratios, 0]
    return np.allclose(crossed(sizes, ratios), anchors, rtol=0, atol=0.01)


def _likes_of(in_use: F64, spec: v1.Spec) -> F64:
    """Anchors of about four strides, in the number asked for. Pairs in use stay among them."""
    each = spec.anchors // spec.levels
    if spec.ratios:
        steps = each // spec.ratios
        sizes = np.outer(spec.strides, 4 * 2 ** (np.arange(steps) / steps)).ravel()
        return np.array(
            crossed(sizes, 2 ** np.linspace(-1, 1, spec.ratios) if spec.ratios > 1 else [1])
        )
    levels = []
    kept = np.array_split(in_use, spec.levels)
    for stride, own in zip(spec.strides, kept, strict=True):
        shapes = [(3 + n // 2, 3 + n // 2 + n % 2 * 2) for n in range(2 * each)]
        others = [pair for w, h in shapes if (pair := [stride * w, stride * h]) not in own.tolist()]
        some = own[np.unique(np.linspace(0, len(own) - 1, min(each, len(own))).round().astype(int))]
        levels += [*some.tolist(), *others][:each]
    return np.array(levels, float)


def to_array(anchors: Iterable[v1.Anchor]) -> F64:
    return np.array([(anchor.width, anchor.height) for anchor in anchors]).reshape(-1, 2)
