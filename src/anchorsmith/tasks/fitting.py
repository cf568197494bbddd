"""What every task that fits anchors shares: from a spec to a search, and on to scored anchors."""

from dataclasses import dataclass

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset import choice
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.engine import advice
from anchorsmith.engine.ceiling import ceiling
from anchorsmith.engine.climb import IOU, fitness
from anchorsmith.engine.gains import Shares
from anchorsmith.engine.goal import Goal, Search, Solution
from anchorsmith.engine.score import BANDS
from anchorsmith.engine.search import prepare
from anchorsmith.spec.keywords import spelling
from anchorsmith.spec.resolve import has_stock
from anchorsmith.tasks.by_level import keep_idle_levels
from anchorsmith.tasks.scoring import Scorer, Scores, to_messages
from anchorsmith.tasks.trainer import trainer_of


@dataclass(frozen=True)
class Fitted:
    """The anchors to hand out, scored on the boxes that they were fitted to."""

    solution: Solution
    scores: Scores
    notes: list[str]
    forgone: Shares | None = None
    """As in `Advice`."""

    def metrics(self) -> v1.Metrics:
        metrics, scorer = self.scores.overall(), self.scores.scorer
        if scorer.spec.ceiling:
            objective = goal_of(scorer.spec).objective
            metrics.ceiling = ceiling(scorer.boxes.sizes, self.scores.anchors, objective)
        return metrics

    def levels(self) -> list[v1.Level]:
        strides, served = self.scores.strides, self.scores.tally.served
        shares = served.reshape(len(strides), -1).sum(axis=1) / served.sum()
        return [
            v1.Level(
                stride=strides[level],
                anchors=to_messages(members),
                share=round(shares[level], 6),
                sizes=self.solution.sizes[level] if self.solution.sizes else (),
            )
            for level, members in enumerate(np.split(self.scores.anchors, len(strides)))
        ]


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
        whole_pixels=bool(spec.detector),
        form=form,
        ratios=spec.ratios,
        trainer=trainer_of(spec) if spec.detector and spec.method == v1.Spec.CLIMB else None,
    )


def search_for(scorer: Scorer) -> Search | None:
    """None where the anchors in use leave too few boxes unserved for any change to be worth it."""
    boxes, spec, goal = scorer.boxes, scorer.spec, goal_of(scorer.spec)
    if not goal.trainer:
        weights = choice.weights(boxes.sizes, boxes.classes, spec.weight)
        return prepare(boxes.sizes, weights, goal, spec.scale_jitter if not spec.detector else 0)
    if goal.trainer.sparing and not advice.has_room(scorer.current.served):
        return None
    return advice.prepare(scorer.training_boxes, _draw_weights(scorer, goal), goal)


def fitted(scorer: Scorer, shortlist: list[Solution]) -> Fitted:
    spec, goal = scorer.spec, goal_of(scorer.spec)
    if not goal.trainer:
        scores, notes = scorer.scores(shortlist[0].anchors), list[str]()
        if spec.by_level:
            scores, notes = keep_idle_levels(scores, goal)
        if spec.detector:
            notes.append(
                "This method knows nothing of strides, so a level's anchors may be too small."
            )
        return Fitted(shortlist[0], scores, notes)
    if spec.refit or not (spec.current or has_stock(spec)):
        chosen = advice.Advice([*shortlist, advice.unchanged(goal)][0])
    else:
        chosen = advice.advise(
            scorer.training_boxes,
            _draw_weights(scorer, goal),
            goal,
            shortlist,
            scorer.current.served,
            lambda anchors: scorer.scores(anchors).served,
        )
    return Fitted(chosen.solution, scorer.scores(chosen.solution.anchors), [], chosen.forgone)


def _draw_weights(scorer: Scorer, goal: Goal) -> F64:
    seen, weighting = scorer.training_boxes, scorer.spec.weight
    if not weighting:
        return advice.draw_weights(seen, goal.for_trainer().sparing)
    counts = advice.draw_weights(seen, sparing=False)
    return counts * choice.weights(
        seen.columns[:2], seen.groups // len(BANDS), weighting, counts * (1e6 / counts.sum())
    )
