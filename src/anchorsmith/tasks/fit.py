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
from anchorsmith.tasks.scores import Scores, breakdown
from anchorsmith.tasks.verdict import judge

FIT = "fit"
WITHOUT_FLOORS = "without floors"
"""A second search, which shows how much of the score the levels' floors cost."""


def searches(inputs: Inputs, solutions: Solutions) -> Searches:
    if solutions:
        return {}
    listed = inputs.trainer().searches(FIT)
    if inputs.spec.by_level and not inputs.spec.detector:
        search = listed[FIT]
        listed[WITHOUT_FLOORS] = replace(search, goal=replace(search.goal, floors=(0.0,)))
    return listed


def outcome(inputs: Inputs, solutions: Solutions) -> v1.AnchorSet:
    spec = inputs.spec
    trainer = inputs.trainer()
    current = trainer.current
    fitted = trainer.fitted(solutions.get(FIT))
    result = v1.AnchorSet(
        levels=fitted.levels(),
        metrics=fitted.overall(spec.ceiling),
        baseline=current.baseline(trainer.current_title),
        breakdown=breakdown(current, fitted),
        charts=charts(current, fitted),
        notes=[*fitted.notes, *trainer.notes_on_dropped()],
        dataset=trainer.boxes.dataset,
        spec=spec,
        unit="image_px" if spec.resize == v1.Spec.NONE else "input_px",
        level_order="finest_first",
        algorithm_revision=ALGORITHM_REVISION,
        format_version=FORMAT_VERSION,
    )
    form = trainer.profile.form
    if form:
        assert fitted.unknowns is not None
        unknowns = fitted.unknowns.tolist()
        result.aspect_ratios[:] = unknowns[-spec.ratios :]
        result.scales[:] = form.listed_scales(unknowns[: -spec.ratios], head_of(spec))
    if WITHOUT_FLOORS in solutions:
        free = Scores(trainer, solutions[WITHOUT_FLOORS].reshape(-1, 2))
        result.without_floors.CopyFrom(free.overall())
    if has_anchors_in_use(spec):
        result.verdict.CopyFrom(judge(current, fitted, f"the {whose(spec)}"))
    return result


def relabel(result: v1.AnchorSet, inputs: Inputs) -> None:
    result.spec.CopyFrom(inputs.spec)
    result.dataset.CopyFrom(inputs.boxes().dataset)
    del result.charts.worst[:]
    result.charts.worst.extend(worst_boxes(Scores(inputs.trainer(), Result(result).anchors)))
