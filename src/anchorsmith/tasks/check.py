"""Scores given anchors against thresholds."""

from anchorsmith import v1
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.scoring import breakdown, current_of, overall, tally_on, to_messages
from anchorsmith.tasks.verdict import FEWEST_BOXES


def searches(inputs: Inputs) -> Searches:
    return {}


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Check:
    boxes, spec = inputs.boxes(), inputs.spec
    title, anchors = current_of(spec)
    scored = tally_on(boxes, anchors, spec)
    metrics, groups = overall(scored), breakdown(boxes, scored, None)
    recall = f"recall at IoU {spec.match_iou:g}" if spec.match_iou else "BPR"
    tests = [
        (recall, metrics.matched, spec.min_bpr),
        ("mean IoU", metrics.mean_iou, spec.min_iou),
        ("fitness", metrics.fitness, spec.min_fitness),
        *(
            (f"{recall} of the class {group.name}", group.current.matched, spec.min_class_bpr)
            for group in groups.classes
            if group.name and round((1 - group.current.matched) * group.boxes) >= FEWEST_BOXES
        ),
    ]
    failures = [
        f"{name} is {value:.4f}, under {least:g}" for name, value, least in tests if value < least
    ]
    return v1.Check(
        passed=not failures,
        failures=failures,
        checked=v1.Baseline(title=title, anchors=to_messages(anchors), metrics=metrics),
        breakdown=groups,
        dataset=boxes.dataset,
        spec=spec,
    )
