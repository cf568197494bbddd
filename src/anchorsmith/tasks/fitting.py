"""What every task that fits anchors shares: from a spec to a search, and on to scored anchors."""

from dataclasses import dataclass

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset import choice
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.engine.ceiling import ceiling
from anchorsmith.engine.climb import IOU, fitness
from anchorsmith.engine.goal import Goal, Search, Solution
from anchorsmith.engine.score import Tally
from anchorsmith.engine.search import prepare
from anchorsmith.spec.keywords import spelling
from anchorsmith.tasks.by_level import keep_idle_levels
from anchorsmith.tasks.scoring import as_generated, overall, tally_on, to_messages


@dataclass(frozen=True)
class Fitted:
    """The anchors to hand out, scored on the boxes that they were fitted to."""

    anchors: F64
    levels: list[v1.Level]
    tally: Tally
    metrics: v1.Metrics
    notes: list[str]


def goal_of(spec: v1.Spec) -> Goal:
    form = PROFILES[spec.detector].form if spec.detector else "pairs"
    return Goal(
        anchors=spec.anchors,
        objective=fitness(spec.anchor_t) if spec.objective == v1.Spec.RATIO else IOU,
        anchor_t=spec.anchor_t,
        seed=spec.seed,
        restarts=spec.restarts,
        method=spelling("method", spec.method),
        strides=list(spec.strides),
        floor=spec.level_floor if spec.by_level else 0.0,
        whole_pixels=bool(spec.detector) and form == "pairs",
        form=form,
        ratios=spec.ratios,
    )


def search_for(boxes: InputBoxes, spec: v1.Spec) -> Search:
    weights = choice.weights(boxes.sizes, boxes.classes, spec.weight)
    return prepare(boxes.sizes, weights, goal_of(spec), spec.scale_jitter)


def fitted(boxes: InputBoxes, solution: Solution, spec: v1.Spec) -> Fitted:
    goal, anchors, notes = goal_of(spec), as_generated(solution.anchors, spec), list[str]()
    tally = tally_on(boxes, anchors, spec)
    if spec.by_level and goal.form == "pairs":
        anchors, tally, notes = keep_idle_levels(boxes, anchors, tally, goal, spec)
    if spec.detector and spec.method != v1.Spec.CLIMB:
        notes.append("This method knows nothing of strides, so a level's anchors may be too small.")
    metrics = overall(tally)
    if spec.ceiling:
        metrics.ceiling = ceiling(boxes.sizes, anchors, goal.objective)
    shares = tally.served.reshape(spec.levels, -1).sum(axis=1) / tally.served.sum()
    levels = [
        v1.Level(
            stride=spec.strides[level],
            anchors=to_messages(members),
            share=round(shares[level], 6),
            sizes=solution.sizes[level] if solution.sizes else (),
        )
        for level, members in enumerate(np.split(anchors, spec.levels))
    ]
    return Fitted(anchors, levels, tally, metrics, notes)
