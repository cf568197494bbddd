"""Fits anchors, and judges them against those in use."""

from dataclasses import replace

from anchorsmith import v1
from anchorsmith.results.phrases import whose
from anchorsmith.results.result import Result
from anchorsmith.results.saved import FORMAT_VERSION
from anchorsmith.revisions import ALGORITHM_REVISION
from anchorsmith.spec.levels import head_of
from anchorsmith.spec.resolve import has_anchors_in_use
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.charts import charts, worst_boxes
from anchorsmith.tasks.dropped import notes_on_dropped
from anchorsmith.tasks.fitting import fitted, search_for
from anchorsmith.tasks.scoring import breakdown, scorer_of
from anchorsmith.tasks.verdict import judge


def searches(inputs: Inputs) -> Searches:
    if not (search := search_for(scorer_of(inputs))):
        return {}
    if inputs.spec.detector or not inputs.spec.by_level:
        return {"fit": search}
    return {
        "fit": search,
        "without floors": replace(search, goal=replace(search.goal, floors=[0.0])),
    }


def outcome(inputs: Inputs, solutions: Solutions) -> v1.AnchorSet:
    boxes, spec, scorer = inputs.boxes(), inputs.spec, scorer_of(inputs)
    ours, current = fitted(scorer, solutions.get("fit")), scorer.current
    result = v1.AnchorSet(
        levels=ours.levels(),
        metrics=ours.metrics(),
        baseline=current.baseline(scorer.current_title),
        breakdown=breakdown(current, ours.scores),
        charts=charts(current, ours.scores),
        notes=ours.notes + notes_on_dropped(boxes, spec),
        dataset=boxes.dataset,
        spec=spec,
        unit="image_px" if spec.resize == v1.Spec.NONE else "input_px",
        level_order="finest_first",
        algorithm_revision=ALGORITHM_REVISION,
        format_version=FORMAT_VERSION,
    )
    if form := scorer.profile.form:
        numbers = ours.unknowns.tolist()
        result.aspect_ratios[:] = numbers[-spec.ratios :]
        result.scales[:] = form.listed_scales(numbers[: -spec.ratios], head_of(spec))
    if "without floors" in solutions:
        unbound = scorer.scores(solutions["without floors"].reshape(-1, 2))
        result.without_floors.CopyFrom(unbound.overall())
    if has_anchors_in_use(spec):
        result.verdict.CopyFrom(judge(current, ours.scores, f"the {whose(spec)}"))
    return result


def relabel(result: v1.AnchorSet, inputs: Inputs) -> None:
    boxes = inputs.boxes()
    result.spec.CopyFrom(inputs.spec)
    result.dataset.CopyFrom(boxes.dataset)
    del result.charts.worst[:]
    result.charts.worst.extend(worst_boxes(boxes, scorer_of(inputs).tally(Result(result).anchors)))
