"""What every task that fits anchors shares: from a spec to a search, and on to scored anchors."""

from dataclasses import dataclass, replace

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset import choice
from anchorsmith.engine import advice
from anchorsmith.engine.assignment import Assignment
from anchorsmith.engine.ceiling import ceiling
from anchorsmith.engine.climb import IOU, fitness
from anchorsmith.engine.compress import whole_weights
from anchorsmith.engine.gains import BY_CLASS, SIZEABLE, is_worthwhile
from anchorsmith.engine.goal import Brief, Goal, Search
from anchorsmith.engine.pattern import Terms, anchors_of
from anchorsmith.engine.score import BANDS
from anchorsmith.engine.search import prepare
from anchorsmith.spec.keywords import spelling
from anchorsmith.tasks.by_level import keep_idle_levels
from anchorsmith.tasks.scoring import Scorer, Scores, to_messages
from anchorsmith.tasks.trainer import (
    by_level,
    level_floors,
    levels_of,
    ordinary_unknowns,
    to_array,
    trainer_of,
    unknowns_of,
)


@dataclass(frozen=True)
class Fitted:
    """The anchors to hand out, scored on the boxes that they were fitted to."""

    unknowns: F64
    scores: Scores
    notes: list[str]

    def metrics(self) -> v1.Metrics:
        metrics, scorer = self.scores.overall(), self.scores.scorer
        if scorer.spec.ceiling:
            objective = goal_of(scorer.spec).objective
            metrics.ceiling = ceiling(scorer.boxes.sizes, self.scores.anchors, objective)
        return metrics

    def levels(self) -> list[v1.Level]:
        spec, anchors = self.scores.scorer.spec, self.scores.anchors
        owners = levels_of(spec, spec.anchors, spec.levels)
        shares = np.bincount(owners, self.scores.tally.served) / self.scores.tally.served.sum()
        levels = [
            v1.Level(
                stride=stride, anchors=to_messages(anchors[owners == n]), share=round(shares[n], 6)
            )
            for n, stride in enumerate(spec.strides)
        ]
        if spec.ratios:
            for level, exact in zip(levels, by_level(self.unknowns, spec), strict=True):
                level.sizes[:] = np.unique(np.sqrt(np.prod(exact, axis=1)).round(4))
        return levels


def goal_of(spec: v1.Spec) -> Goal:
    return Goal(
        anchors=spec.anchors,
        objective=fitness(spec.anchor_t) if spec.objective == v1.Spec.RATIO else IOU,
        anchor_t=spec.anchor_t,
        seed=spec.seed,
        restarts=spec.restarts,
        method=spelling("method", spec.method),
        floors=level_floors(spec),
        whole_pixels=bool(spec.detector),
    )


def search_for(scorer: Scorer) -> Search | None:
    """None where the anchors in use leave too few boxes unserved for any change to be worth it."""
    boxes, spec, goal = scorer.boxes, scorer.spec, goal_of(scorer.spec)
    if not spec.detector:
        weights = choice.weights(boxes.sizes, boxes.classes, spec.weight)
        return prepare(boxes.sizes, weights, goal, spec.scale_jitter)

    start, current = _start(scorer), scorer.current.coverage
    sparing = start is not None and not spec.refit
    if sparing and not is_worthwhile(current, replace(current, served=current.seen)):
        return None
    seen = scorer.training_boxes
    trainer = trainer_of(spec, spec.strides, spec.anchors)
    draw_weights = _draw_weights(scorer, sparing)
    if goal.method == "climb" and (sparing or trainer.rule.on_grid or spec.ratios):
        coarse, fine = advice.tables(Assignment(seen, trainer), draw_weights, current)
        search = Search(goal, coarse, fine)
    else:
        search = prepare(seen.sizes, whole_weights(draw_weights), goal)
    if goal.method != "climb":
        return search
    # Where every box gets an anchor anyway, a close fit counts for as much as reach.
    reach_weight = 0.5 if trainer.best_anchor else 0.95 if sparing else 0.8
    terms = Terms(scorer.form, trainer.levels, trainer.rule, goal.objective, reach_weight)
    start = ordinary_unknowns(spec) if start is None else start
    return replace(search, brief=Brief(trainer, seen, terms, start, current, sparing))


def fitted(scorer: Scorer, unknowns: F64 | None) -> Fitted:
    """`unknowns` is what the search found, or None if there was no search."""
    spec = scorer.spec
    if unknowns is None:
        unknowns = _start(scorer)
    assert unknowns is not None
    scores = scorer.scores(
        anchors_of(unknowns, scorer.form) if spec.ratios else unknowns.reshape(-1, 2)
    )
    if spec.by_level and not spec.detector:
        return Fitted(unknowns, *keep_idle_levels(scores))
    return Fitted(unknowns, scores, [])


def _start(scorer: Scorer) -> F64 | None:
    """The unknowns of the anchors in use, if those are of the kind and the number asked for."""
    if scorer.earlier is not None:
        return scorer.earlier
    anchors = scorer.listed
    if unmasked := scorer.spec.unmasked:
        anchors = np.unique(np.vstack((anchors, to_array(unmasked))), axis=0)
        anchors = anchors[np.argsort(anchors.prod(axis=1), kind="stable")]
    return unknowns_of(anchors, scorer.form)


def _draw_weights(scorer: Scorer, sparing: bool) -> F64:
    """By default, a sparing search shares half of the weight equally among the classes."""
    seen, weighting = scorer.training_boxes, scorer.spec.weight
    classes = seen.groups // len(BANDS)
    if weighting:
        counts = seen.weights * (1e6 / seen.weights.sum())
        return seen.weights * choice.weights(seen.sizes, classes, weighting, counts)
    boxes = seen.counts.sum(axis=BY_CLASS)
    equal = boxes.sum() / np.count_nonzero(boxes) / np.maximum(boxes, SIZEABLE)
    return np.asarray(seen.weights * (1 + equal * sparing)[classes])
