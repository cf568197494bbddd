"""Scores given anchors against thresholds."""

from anchorsmith import v1
from anchorsmith.dataset.sample import Sample
from anchorsmith.tasks.scoring import breakdown, current_of, tally_on, to_messages
from anchorsmith.tasks.verdict import FEWEST_BOXES


def check(sample: Sample, spec: v1.Spec) -> v1.Check:
    title, anchors = current_of(spec)
    scored = tally_on(sample, anchors, spec)
    metrics, groups = scored.overall(), breakdown(sample, scored, None)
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
        dataset=sample.dataset,
        spec=spec,
    )
