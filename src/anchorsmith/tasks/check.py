"""Scores given anchors against thresholds."""

import numpy as np

from anchorsmith import v1
from anchorsmith.engine.gains import FEWEST_BOXES
from anchorsmith.errors import printable
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.scoring import breakdown, scorer_of
from anchorsmith.tasks.trainer import gives_best_anchor, notes_on_dropped


def searches(inputs: Inputs) -> Searches:
    return {}


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Check:
    boxes, spec, scorer = inputs.boxes(), inputs.spec, scorer_of(inputs)
    checked, served, share = (
        scorer.current.baseline(scorer.current_title),
        scorer.current.served,
        _measure(spec),
    )
    # A class that the trainer drops altogether says nothing of the anchors.
    is_seen = scorer.current.coverage.seen.any(axis=1)
    lacking = np.flatnonzero(
        is_seen & (np.rint((1 - served.by_class) * served.boxes) >= FEWEST_BOXES)
    )
    tests = [
        (share, served.overall, spec.min_bpr),
        ("the share that is large enough to train on", 1 - checked.metrics.dropped, 0.5),
        ("mean IoU", checked.metrics.mean_iou, spec.min_iou),
        ("fitness", checked.metrics.fitness, spec.min_fitness),
        *(
            (f"{share} in the class {printable(name)}", served.by_class[place], spec.min_class_bpr)
            for place in lacking
            if (name := boxes.class_names[place])
        ),
    ]
    failures = [
        f"{name} is {value:.4f}, under {least:g}" for name, value, least in tests if value < least
    ]
    return v1.Check(
        passed=not failures,
        failures=failures,
        checked=checked,
        breakdown=breakdown(scorer.current, None),
        dataset=boxes.dataset,
        spec=spec,
        notes=notes_on_dropped(boxes, spec),
    )


def _measure(spec: v1.Spec) -> str:
    if spec.match_iou:
        return f"recall at IoU {spec.match_iou:g}"
    if gives_best_anchor(spec):
        return f"the share with a positive within {spec.anchor_t:g} times"
    return "the share with a positive" if spec.detector else "BPR"
