"""A fit: from a sample to the searches that it needs, and from what they found to the result."""

from dataclasses import replace

import numpy as np

from anchorsmith import v1
from anchorsmith.dataset import choice
from anchorsmith.dataset.sample import Sample
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.engine.ceiling import ceiling
from anchorsmith.engine.goal import Found, Goal, Search
from anchorsmith.engine.search import ALGORITHM_REVISION, prepare
from anchorsmith.result import FORMAT_VERSION
from anchorsmith.spec import has_stock
from anchorsmith.tasks.by_level import keep_idle_levels
from anchorsmith.tasks.charts import charts
from anchorsmith.tasks.scoring import as_generated, breakdown, current_of, tally_on, to_messages
from anchorsmith.tasks.verdict import judge


def goals(spec: v1.Spec) -> list[Goal]:
    """The goal itself and, for a fit by level, the same without floors, to show what they cost."""
    form = PROFILES[spec.detector].form if spec.detector else "pairs"
    goal = Goal(
        anchors=spec.anchors,
        match=1 / spec.anchor_t if spec.objective == v1.Spec.RATIO else 0.0,
        ratio_match=1 / spec.anchor_t,
        seed=spec.seed,
        restarts=spec.restarts,
        method=spec.method,
        strides=list(spec.strides),
        whole_pixels=bool(spec.detector) and form == "pairs",
        form=form,
        ratios=spec.ratios,
    )
    return [replace(goal, floor=spec.level_floor), goal] if spec.by_level else [goal]


def searches(sample: Sample, spec: v1.Spec) -> list[Search]:
    weights = choice.weights(sample.sizes, sample.classes, spec.weight)
    wanted = goals(spec)
    search = prepare(sample.sizes, weights, wanted[0], spec.scale_jitter)
    return [replace(search, goal=goal) for goal in wanted]


def result_of(sample: Sample, found: list[Found], spec: v1.Spec) -> v1.AnchorSet:
    """`found` answers `searches`."""
    goal, ours = goals(spec)[0], found[0]
    anchors, notes = as_generated(ours.anchors, spec), list[str]()
    fitted = tally_on(sample, anchors, spec)
    if spec.by_level and goal.form == "pairs":
        anchors, fitted, notes = keep_idle_levels(sample, anchors, fitted, goal, spec)
    if spec.detector and spec.method != v1.Spec.CLIMB:
        notes.append("This method knows nothing of strides, so a level's anchors may be too small.")
    title, current_anchors = current_of(spec)
    current = tally_on(sample, current_anchors, spec)

    result = v1.AnchorSet(
        metrics=fitted.overall(),
        baseline=v1.Baseline(
            title=title, anchors=to_messages(current_anchors), metrics=current.overall()
        ),
        breakdown=breakdown(sample, current, fitted),
        charts=charts(sample, np.vstack((anchors, current_anchors)), current, fitted),
        aspect_ratios=ours.aspect_ratios,
        scales=ours.scales,
        notes=notes,
        dataset=sample.dataset,
        spec=spec,
        unit="image_px" if spec.resize == v1.Spec.NONE else "input_px",
        level_order="finest_first",
        algorithm_revision=ALGORITHM_REVISION,
        format_version=FORMAT_VERSION,
    )
    shares = fitted.served.reshape(spec.levels, -1).sum(axis=1) / fitted.served.sum()
    for level, members in enumerate(np.split(anchors, spec.levels)):
        result.levels.add(
            stride=spec.strides[level],
            anchors=to_messages(members),
            share=round(shares[level], 6),
            sizes=ours.sizes[level] if ours.sizes else (),
        )
    if spec.by_level:
        unbound = tally_on(sample, as_generated(found[1].anchors, spec), spec)
        result.without_floors.CopyFrom(unbound.overall())
    if spec.ceiling:
        result.metrics.ceiling = ceiling(sample.sizes, anchors, goal.match)
    if spec.current or has_stock(spec):
        result.verdict.CopyFrom(judge(result))
    return result
