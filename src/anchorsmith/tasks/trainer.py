"""Turns a spec and its detector's profile into the terms that the engine works with."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, I32
from anchorsmith.augmentation import Augmentation
from anchorsmith.dataset.resize import tile_px
from anchorsmith.detectors.forms import Levels
from anchorsmith.detectors.profiles import PROFILES, YOLOV5
from anchorsmith.engine.assignment import Rule, Trainer
from anchorsmith.engine.pattern import Form
from anchorsmith.spec.levels import head_of

MOST_RATIO = 100
SMALLEST_SIDE_PX = 1.1
"""torchvision would round a side of 1 px or less to nothing."""
NEW_COORDS_GROWTH = 4.0


def augmentation_of(spec: v1.Spec) -> Augmentation:
    profile = PROFILES[spec.detector]
    how = profile.augmentation
    given: dict[str, Any] = {k: v for k, v in spec.hyperparameters.items() if hasattr(how, k)}
    if (spread := spec.scale_jitter or given.get("scale")) is not None:
        given["scale"] = 1 - spread, 1 + spread + profile.scale_surplus
    how = replace(how, **given)
    if spec.HasField("augment") and not spec.augment:
        how = Augmentation(smallest_px=how.smallest_px, most_aspect=how.most_aspect)
    window = (0, 0) if spec.resize == v1.Spec.SHORT_SIDE else (spec.size.width, spec.size.height)
    return replace(how, window=window, tile=tile_px(spec))


def trainer_of(spec: v1.Spec, strides: Sequence[int], anchors: int) -> Trainer:
    """For a model with that many anchors on those strides."""
    profile = PROFILES[spec.detector]
    cells = np.outer(strides, [1.0, 1.0])
    if profile.cells_fill_input:
        size = np.array([spec.size.width, spec.size.height])
        cells = size / np.ceil(size / cells)
    return Trainer(
        rule=Rule(bool(spec.match_iou), spec.match_iou or 1 / spec.anchor_t),
        levels=levels_of(spec, anchors, len(strides)),
        cells=cells,
        mid_cell=profile.mid_cell,
        least_iou=min(profile.least_iou, spec.match_iou),
        best_anchor=profile.best_anchor and not spec.match_iou,
        also_from_iou=spec.hyperparameters.get("iou_thresh", 1.0),
        most_growth=NEW_COORDS_GROWTH * spec.hyperparameters.get("new_coords", 0),
    )


def levels_of(spec: v1.Spec, anchors: int, levels: int) -> I32:
    """The level of each anchor. If they do not share out evenly, the finest level has fewer."""
    if counts := PROFILES.get(spec.detector, YOLOV5).per_level:
        return np.repeat(np.arange(levels, dtype=np.int32), counts)
    from_coarsest = np.arange(anchors) * levels // anchors
    return (levels - 1 - from_coarsest[::-1]).astype(np.int32)


def level_floors(spec: v1.Spec) -> list[float]:
    """How small a new anchor may be on each level."""
    floor = spec.level_floor * spec.by_level
    return [0.0, *(floor * stride for stride in spec.strides[1:])]


def form_of(spec: v1.Spec) -> Form:
    """Finds what each unknown does to the anchors by raising it, alone, from 1 to e."""
    profile = PROFILES[spec.detector]
    count = len(ordinary_unknowns(spec))
    factors = exact_anchors(np.ones(count), spec)
    raised = np.exp(np.eye(count))
    powers = np.stack([np.log(exact_anchors(each, spec) / factors) for each in raised], 2).round(6)
    sources = np.argsort(-np.abs(powers), axis=2, kind="stable")[..., :2].copy()

    short_sides = np.full((spec.anchors, 2), (SMALLEST_SIDE_PX, np.inf))
    limits = np.full((count, 3), (1, np.inf, 1))
    follows = np.zeros(count, bool)
    if profile.form:
        limits[: -spec.ratios, 2] = profile.form.steps_in_one
        limits[-spec.ratios :, 1:] = MOST_RATIO, 1000
        limits[:, 0] = 1 / limits[:, 2]
        limits[-spec.ratios :, 0] = 1.1 if profile.form.both_ways else 1 / MOST_RATIO
        follows[1:] = True
        follows[-spec.ratios] = False
    else:
        short_sides[:, 0] = profile.augmentation.smallest_px // 1 + 1
        if any(level_floors(spec)) and not spec.refit:
            bounds = np.maximum([*level_floors(spec), np.inf], short_sides[0, 0])
            short_sides = bounds[levels_of(spec, spec.anchors, spec.levels)[:, None] + [0, 1]]
    return Form(
        factors=factors,
        sources=sources,
        powers=np.take_along_axis(powers, sources, axis=2),
        longest=longest_sides(spec),
        grain=profile.grain,
        short_sides=short_sides,
        limits=limits,
        follows=follows,
        ratios=spec.ratios,
    )


def longest_sides(spec: v1.Spec) -> F64:
    form = PROFILES[spec.detector].form
    return np.array(
        [spec.size.width, spec.size.height] if form and form.both_ways else [np.inf] * 2, float
    )


def by_level(unknowns: F64, spec: v1.Spec) -> Levels:
    """The anchors of a detector that takes scales and ratios, before any rounding."""
    form = PROFILES[spec.detector].form
    assert form
    numbers = unknowns.tolist()
    return form.anchors(numbers[: -spec.ratios], numbers[-spec.ratios :], head_of(spec))


def exact_anchors(unknowns: F64, spec: v1.Spec) -> F64:
    return np.vstack(by_level(unknowns, spec)) if spec.ratios else unknowns.reshape(-1, 2)


def ordinary_unknowns(spec: v1.Spec) -> F64:
    """For a model whose own anchors cannot be the start. Widths and heights need no start."""
    if not (form := PROFILES[spec.detector].form):
        return np.ones(2 * spec.anchors)
    ratios = 2 ** np.linspace(-1, 1, spec.ratios) if spec.ratios > 1 else [1]
    return np.append(form.ordinary_scales(head_of(spec)), form.ssd_ratios or ratios).round(3)


def unknowns_of(anchors: F64, form: Form) -> F64 | None:
    """The unknowns that give these anchors, if the form can give them."""
    if anchors.shape != form.factors.shape:
        return None
    if not form.ratios:
        return anchors.ravel()
    powers = (np.eye(len(form.limits))[form.sources] * form.powers[..., None]).sum(axis=2)
    powers = powers.reshape(anchors.size, -1)
    logs = np.log(anchors / form.factors).ravel()
    solved = np.linalg.lstsq(powers, logs)[0]
    return np.exp(solved).round(6) if np.allclose(powers @ solved, logs, 0, 1e-3) else None


def to_array(anchors: Iterable[v1.Anchor]) -> F64:
    return np.array([(anchor.width, anchor.height) for anchor in anchors]).reshape(-1, 2)
