"""The rest of the by-level rule for no detector, once anchors are fitted above their floors."""

import numpy as np

from anchorsmith.tasks.scoring import Scores
from anchorsmith.tasks.trainer import level_floors

IDLE_SHARE = 0.005
CROWDED_SHARE = 0.5


def keep_idle_levels(scores: Scores) -> tuple[Scores, list[str]]:
    """A level with next to no boxes has nothing to be fitted to, so it keeps what it has."""
    scorer, spec = scores.scorer, scores.scorer.spec
    title, current = scorer.current_title, scorer.current.anchors
    each, notes = spec.anchors // spec.levels, []
    for level, (stride, floor) in enumerate(zip(spec.strides, level_floors(spec), strict=True)):
        slots = slice(level * each, (level + 1) * each)
        if scores.tally.served[slots].sum() >= IDLE_SHARE * scores.tally.served.sum():
            continue
        note = f"The level of stride {stride} has next to no boxes"
        if current.shape == scores.anchors.shape:
            trial = scores.anchors.copy()
            trial[slots] = np.maximum(np.rint(current[slots]), 1)
            rescored = scorer.scores(trial)
            sound = len(np.unique(trial, axis=0)) == len(trial)
            sound &= bool(trial[slots].prod(axis=1).min() >= floor**2)
            # YOLOv5 reverses the levels of a model whose anchors do not rise.
            sound &= bool((np.diff(trial.prod(axis=1).reshape(-1, each).mean(axis=1)) > 0).all())
            if sound and rescored.coverage.overall >= scores.coverage.overall:
                scores = rescored
                note += f", so it keeps the {title.lower() if spec.current else title} anchors"
        notes.append(note + ".")
    if notes and scores.tally.served[:each].sum() > CROWDED_SHARE * scores.tally.served.sum():
        head = f" or a head of stride {spec.strides[0] // 2}" if spec.strides[0] > 4 else ""
        notes.append(f"Most boxes fall to the finest level. Consider a larger input{head}.")
    return scores, notes
