"""Scores given anchors against thresholds."""

import numpy as np

from anchorsmith import v1
from anchorsmith.engine.gains import BY_CLASS, FEWEST_BOXES
from anchorsmith.errors import printable
from anchorsmith.results.phrases import word_for_missed
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.dropped import notes_on_dropped
from anchorsmith.tasks.scoring import breakdown, scorer_of


def searches(inputs: Inputs) -> Searches:
    return {}


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Check:
    boxes, spec, scorer = inputs.boxes(), inputs.spec, scorer_of(inputs)
    checked = scorer.current.baseline(scorer.current_title)
    coverage = scorer.current.coverage
    everything = "the training boxes" if spec.detector else "all boxes"
    shares = [(everything, coverage.overall, "--min-bpr", spec.min_bpr)]
    by_class = coverage.shares(BY_CLASS)
    is_lacking = np.rint((1 - by_class) * coverage.annotated.sum(BY_CLASS)) >= FEWEST_BOXES
    # A class that the trainer drops altogether says nothing of the anchors.
    for place in np.flatnonzero(is_lacking & coverage.seen.any(BY_CLASS)):
        if name := boxes.class_names[place]:
            subject = f'the boxes of the class "{printable(name)}"'
            shares.append((subject, by_class[place], "--min-class-bpr", spec.min_class_bpr))
    failures = [
        f"{1 - share:.2%} of {subject} are {word_for_missed(spec)}, and {flag} {least:g} allows "
        f"{1 - least:.2%}"
        for subject, share, flag, least in shares
        if share < least
    ]
    scores = (
        ("the share that is large enough to train on", 1 - checked.metrics.dropped, 0.5),
        ("mean IoU", checked.metrics.mean_iou, spec.min_iou),
        ("fitness", checked.metrics.fitness, spec.min_fitness),
    )
    failures += [
        f"{name} is {value:.4f}, under {least:g}" for name, value, least in scores if value < least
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
