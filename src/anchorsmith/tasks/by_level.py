"""The rest of the by-level rule, once anchors have been fitted above their floors."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.engine.goal import Goal
from anchorsmith.engine.score import Tally
from anchorsmith.tasks.scoring import current_of, overall, tally_on

IDLE_SHARE = 0.005
CROWDED_SHARE = 0.5


def keep_idle_levels(
    boxes: InputBoxes, anchors: F64, scored: Tally, goal: Goal, spec: v1.Spec
) -> tuple[F64, Tally, list[str]]:
    """A level with next to no boxes has nothing to be fitted to, so it keeps what it has."""
    title, current = current_of(spec)
    each, notes = goal.anchors // spec.levels, []
    for level, (stride, floor) in enumerate(zip(spec.strides, goal.level_floors(), strict=True)):
        slots = slice(level * each, (level + 1) * each)
        if scored.served[slots].sum() >= IDLE_SHARE * scored.served.sum():
            continue
        note = f"The level of stride {stride} has next to no boxes"
        if current.shape == anchors.shape:
            trial = anchors.copy()
            trial[slots] = np.maximum(np.rint(current[slots]), 1)
            rescored = tally_on(boxes, trial, spec)
            sound = len(np.unique(trial, axis=0)) == len(trial)
            sound &= bool(trial[slots].prod(axis=1).min() >= floor**2)
            # YOLOv5 reverses the levels of a model whose anchors do not rise.
            sound &= bool((np.diff(trial.prod(axis=1).reshape(-1, each).mean(axis=1)) > 0).all())
            if sound and overall(rescored).matched >= overall(scored).matched:
                anchors, scored = trial, rescored
                note += f", so it keeps the {title.lower() if spec.current else title} anchors"
        notes.append(note + ".")
    if notes and scored.served[:each].sum() > CROWDED_SHARE * scored.served.sum():
        head = f" or a head of stride {spec.strides[0] // 2}" if spec.strides[0] > 4 else ""
        notes.append(f"Most boxes fall to the finest level. Consider a larger input{head}.")
    return anchors, scored, notes
