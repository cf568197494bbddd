"""What a fit's result says, in the order that the terminal, a report and a notebook all tell it:
what to do and why, then the anchors, then the evidence."""

from dataclasses import dataclass

from anchorsmith import v1
from anchorsmith.detectors.export import export
from anchorsmith.results.phrases import (
    assumed_training,
    contents,
    counted,
    meaning_of_missed,
    resizing,
    whose,
)
from anchorsmith.results.tables import Rows, breakdown_rows, has_autoanchor, metrics_rows, pair


@dataclass(frozen=True)
class Story:
    headline: str
    reasons: list[str]
    about_anchors: str
    anchors: Rows
    to_paste: v1.Export | None
    """For the detector, or else for YOLOv5. None where there is nothing to change."""
    about_evidence: str
    scores: Rows
    remarks: list[str]
    about_breakdown: str
    breakdown: Rows


def story(result: v1.AnchorSet) -> Story:
    spec, decision, baseline = result.spec, result.verdict.decision, result.baseline
    anchors = [anchor for level in result.levels for anchor in level.anchors]
    is_same = anchors == list(baseline.anchors) and not result.charts.training.HasField("fitted")
    scored = {baseline.title: baseline.metrics} | ({} if is_same else {"New": result.metrics})
    if result.HasField("without_floors"):
        scored["New, ignoring strides"] = result.without_floors
    reuse = result.reuse
    reused = [f"Reused {reuse.reused:,} of {reuse.objects:,} objects."] if reuse.reused else []
    is_kept = decision == v1.Verdict.KEEP and spec.detector and not spec.refit
    headline, reasons = _advice(result, len(anchors))
    change = "" if is_same else f", from the {whose(spec)} anchors to the new ones"
    return Story(
        headline=headline,
        reasons=[*reasons, *result.notes],
        about_anchors=_about_anchors(result, is_same),
        anchors=_anchor_rows(result),
        to_paste=None if is_kept else export(result, spec.detector or "yolov5"),
        about_evidence=f"The evidence is {contents(result.dataset)}, {resizing(spec)}.",
        scores=metrics_rows(scored, spec),
        remarks=[*measures(spec), *_ceiling(result), *reused],
        about_breakdown=f"By class and by size{change}:",
        breakdown=breakdown_rows(result.breakdown, spec, not is_same),
    )


def measures(spec: v1.Spec) -> list[str]:
    """A line on each score that is not defined among the reasons."""
    lines = ["Mean IoU: how closely the best anchor fits an annotated box, from 0 to 1."]
    if spec.refit:
        lines.append("IoU in training: the same for the boxes as the trainer scales and cuts them.")
    if has_autoanchor(spec):
        lines.append("Fitness, BPR: the scores of YOLOv5's AutoAnchor, on the annotated boxes.")
    return lines + assumed_training(spec)


def _advice(result: v1.AnchorSet, count: int) -> tuple[str, list[str]]:
    """A fit of every anchor leads with that. Any other leads with its verdict."""
    spec, verdict = result.spec, result.verdict
    reasons = list(verdict.reasons)
    if verdict.decision:
        verb = v1.Verdict.Decision.Name(verdict.decision).lower()
        reasons.insert(0, f"Verdict: {verb} the {whose(spec)} anchors.")
    if spec.detector and not spec.refit and reasons:
        return reasons[0], reasons[1:]
    anchors = counted(count, "anchor")
    if spec.detector:
        return f"Fitted {anchors} to the boxes that {spec.detector} trains on.", reasons or [
            meaning_of_missed(spec)
        ]
    hint = "To learn whether your model needs them, give --for DETECTOR or --config FILE."
    return f"Fitted {anchors}, with a mean IoU of {result.metrics.mean_iou:.3f}.", reasons or [hint]


def _about_anchors(result: v1.AnchorSet, is_same: bool) -> str:
    unit = "image pixels" if result.unit == "image_px" else "pixels of the input"
    which = f"The {whose(result.spec)} anchors" if is_same else "The new anchors"
    if result.aspect_ratios:
        ratios = ", ".join(f"{ratio:g}" for ratio in result.aspect_ratios)
        return f"{which} have these sizes, in {unit}. Their ratios of height to width are {ratios}."
    stars = " A star marks one that changed." if _changed(result) else ""
    return f"{which} are width x height, in {unit}.{stars}"


def _changed(result: v1.AnchorSet) -> list[v1.Anchor]:
    """Empty if all are, since marks would then say nothing."""
    anchors = [anchor for level in result.levels for anchor in level.anchors]
    changed = [anchor for anchor in anchors if anchor not in result.baseline.anchors]
    return changed if result.verdict.decision and len(changed) < len(anchors) else []


def _anchor_rows(result: v1.AnchorSet) -> Rows:
    changed = _changed(result)
    rows = [
        [str(level.stride), f"{level.share:.0%} of boxes"]
        + (
            [f"{round(size, 1):g}" for size in level.sizes]
            or [pair(anchor) + ("*" if anchor in changed else " ") for anchor in level.anchors]
        )
        for level in result.levels
    ]
    heading = ["Stride", "Best fit for", "Sizes" if result.aspect_ratios else "Anchors "]
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in (heading, *rows)]


def _ceiling(result: v1.AnchorSet) -> list[str]:
    if not result.metrics.HasField("ceiling"):
        return []
    metrics, by_ratio = result.metrics, result.spec.objective == v1.Spec.RATIO
    name, score = ("fitness", metrics.fitness) if by_ratio else ("mean IoU", metrics.mean_iou)
    return [
        f"No {result.spec.anchors} anchors can score above {metrics.ceiling:.4f} in {name}; "
        f"these score {score:.4f}."
    ]
