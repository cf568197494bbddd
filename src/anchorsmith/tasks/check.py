"""Scores the anchors in use against thresholds."""

import numpy as np

from anchorsmith import v1
from anchorsmith.engine.gains import BY_CLASS, FEWEST_BOXES
from anchorsmith.errors import printable
from anchorsmith.results.phrases import word_for_missed
from anchorsmith.tasks.base import Inputs, Solutions
from anchorsmith.tasks.scores import breakdown

LEAST_TRAINED_SHARE = 0.5


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Check:
    spec = inputs.spec
    trainer = inputs.trainer()
    current = trainer.current
    checked = current.baseline(trainer.current_title)
    failures = []

    def check_recall(subject: str, recall: float, flag: str, least: float) -> None:
        if recall < least:
            failures.append(
                f"{1 - recall:.2%} of {subject} are {word_for_missed(spec)}, and {flag} {least:g} "
                f"allows {1 - least:.2%}"
            )

    coverage = current.coverage
    check_recall(trainer.subject, coverage.recall, "--min-bpr", spec.min_bpr)
    recalls = coverage.recalls(BY_CLASS)
    boxes_missed = np.rint((1 - recalls) * coverage.annotated.sum(BY_CLASS))
    # A class that the trainer drops altogether says nothing of the anchors.
    for label in np.flatnonzero((boxes_missed >= FEWEST_BOXES) & coverage.seen.any(BY_CLASS)):
        name = trainer.boxes.class_names[label]
        if name:
            subject = f'the boxes of the class "{printable(name)}"'
            check_recall(subject, recalls[label], "--min-class-bpr", spec.min_class_bpr)

    metrics = checked.metrics
    for name, value, least in (
        ("the share that is large enough to train on", 1 - metrics.dropped, LEAST_TRAINED_SHARE),
        ("mean IoU", metrics.mean_iou, spec.min_iou),
        ("fitness", metrics.fitness, spec.min_fitness),
    ):
        if value < least:
            failures.append(f"{name} is {value:.4f}, under {least:g}")
    return v1.Check(
        passed=not failures,
        failures=failures,
        checked=checked,
        breakdown=breakdown(current, None),
        dataset=trainer.boxes.dataset,
        spec=spec,
        notes=trainer.notes_on_dropped(),
    )
