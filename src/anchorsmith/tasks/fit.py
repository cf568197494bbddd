"""Fits anchors, and judges them against those in use."""

from dataclasses import replace

import numpy as np

from anchorsmith import v1
from anchorsmith.engine.search import ALGORITHM_REVISION
from anchorsmith.results.result import Result
from anchorsmith.results.saved import FORMAT_VERSION
from anchorsmith.spec.resolve import has_stock
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.charts import charts, worst_boxes
from anchorsmith.tasks.fitting import fitted, search_for
from anchorsmith.tasks.scoring import (
    as_generated,
    breakdown,
    current_of,
    overall,
    tally_on,
    to_messages,
)
from anchorsmith.tasks.verdict import judge


def searches(inputs: Inputs) -> Searches:
    search = search_for(inputs.boxes(), inputs.spec)
    if not inputs.spec.by_level:
        return {"fit": search}
    return {"fit": search, "without floors": replace(search, goal=replace(search.goal, floor=0.0))}


def outcome(inputs: Inputs, solutions: Solutions) -> v1.AnchorSet:
    boxes, spec = inputs.boxes(), inputs.spec
    ours = fitted(boxes, solutions["fit"], spec)
    title, in_use = current_of(spec)
    current = tally_on(boxes, in_use, spec)
    result = v1.AnchorSet(
        levels=ours.levels,
        metrics=ours.metrics,
        baseline=v1.Baseline(title=title, anchors=to_messages(in_use), metrics=overall(current)),
        breakdown=breakdown(boxes, current, ours.tally),
        charts=charts(boxes, np.vstack((ours.anchors, in_use)), current, ours.tally),
        aspect_ratios=solutions["fit"].aspect_ratios,
        scales=solutions["fit"].scales,
        notes=ours.notes,
        dataset=boxes.dataset,
        spec=spec,
        unit="image_px" if spec.resize == v1.Spec.NONE else "input_px",
        level_order="finest_first",
        algorithm_revision=ALGORITHM_REVISION,
        format_version=FORMAT_VERSION,
    )
    if unbound := solutions.get("without floors"):
        anchors = as_generated(unbound.anchors, spec)
        result.without_floors.CopyFrom(overall(tally_on(boxes, anchors, spec)))
    if spec.current or has_stock(spec):
        result.verdict.CopyFrom(judge(result))
    return result


def relabel(result: v1.AnchorSet, inputs: Inputs) -> None:
    boxes = inputs.boxes()
    result.spec.CopyFrom(inputs.spec)
    result.dataset.CopyFrom(boxes.dataset)
    del result.charts.worst[:]
    result.charts.worst.extend(
        worst_boxes(boxes, tally_on(boxes, Result(result).anchors, inputs.spec))
    )
