"""What a fit's result says, in the order that the terminal, a report and a notebook all tell it:
what to do and why, then the anchors, then the evidence."""

from dataclasses import dataclass

from anchorsmith import v1
from anchorsmith.detectors.export import export
from anchorsmith.results.phrases import (
    anchors_of,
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
    spec = result.spec
    baseline = result.baseline
    has_change = anchors_of(result) != list(baseline.anchors)
    # The same anchors can differ in the masks that use them, which only the chart shows.
    has_change |= result.charts.training.HasField("fitted")

    scored = {baseline.title: baseline.metrics}
    about_breakdown = "By class and by size:"
    if has_change:
        scored["New"] = result.metrics
        about_breakdown = f"By class and by size, from the {whose(spec)} anchors to the new ones:"
    if result.HasField("without_floors"):
        scored["New, ignoring strides"] = result.without_floors

    remarks = measures(spec)
    if result.metrics.HasField("ceiling"):
        remarks.append(_ceiling(result))
    if result.reuse.reused:
        remarks.append(f"Reused {result.reuse.reused:,} of {result.reuse.objects:,} objects.")

    is_kept = result.verdict.decision == v1.Verdict.KEEP and spec.detector and not spec.refit
    headline, *reasons = _advice(result)
    return Story(
        headline=headline,
        reasons=[*reasons, *result.notes],
        about_anchors=_about_anchors(result, has_change),
        anchors=_anchor_rows(result),
        to_paste=None if is_kept else export(result, spec.detector or "yolov5"),
        about_evidence=f"The evidence is {contents(result.dataset)}, {resizing(spec)}.",
        scores=metrics_rows(scored, spec),
        remarks=remarks,
        about_breakdown=about_breakdown,
        breakdown=breakdown_rows(result.breakdown, spec, has_change),
    )


def measures(spec: v1.Spec) -> list[str]:
    """A line on each score that is not defined among the reasons."""
    lines = ["Mean IoU: how closely the best anchor fits an annotated box, from 0 to 1."]
    if spec.refit:
        lines.append("IoU in training: the same for the boxes as the trainer scales and cuts them.")
    if has_autoanchor(spec):
        lines.append("Fitness, BPR: the scores of YOLOv5's AutoAnchor, on the annotated boxes.")
    return lines + assumed_training(spec)


def _advice(result: v1.AnchorSet) -> list[str]:
    """Returns the headline, and then the reasons.

    A fit of every anchor leads with that. Any other leads with its verdict.
    """
    spec = result.spec
    verdict = list(result.verdict.reasons)
    if result.verdict.decision:
        verb = v1.Verdict.Decision.Name(result.verdict.decision).lower()
        verdict.insert(0, f"Verdict: {verb} the {whose(spec)} anchors.")
    if spec.detector and not spec.refit and verdict:
        return verdict

    anchors = counted(len(anchors_of(result)), "anchor")
    if spec.detector:
        headline = f"Fitted {anchors} to the boxes that {spec.detector} trains on."
        hint = meaning_of_missed(spec)
    else:
        headline = f"Fitted {anchors}, with a mean IoU of {result.metrics.mean_iou:.3f}."
        hint = "To learn whether your model needs them, give --for DETECTOR or --config FILE."
    return [headline, *(verdict or [hint])]


def _about_anchors(result: v1.AnchorSet, has_change: bool) -> str:
    unit = "image pixels" if result.unit == "image_px" else "pixels of the input"
    which = "new" if has_change else whose(result.spec)
    if result.aspect_ratios:
        ratios = ", ".join(f"{ratio:g}" for ratio in result.aspect_ratios)
        return (
            f"The {which} anchors have these sizes, in {unit}. Their ratios of height to width are "
            f"{ratios}."
        )
    stars = " A star marks one that changed." if _starred(result) else ""
    return f"The {which} anchors are width x height, in {unit}.{stars}"


def _starred(result: v1.AnchorSet) -> list[v1.Anchor]:
    """Returns the anchors that changed, or none if all did, since stars would then say nothing."""
    anchors = anchors_of(result)
    changed = [anchor for anchor in anchors if anchor not in result.baseline.anchors]
    if result.verdict.decision and len(changed) < len(anchors):
        return changed
    return []


def _anchor_rows(result: v1.AnchorSet) -> Rows:
    starred = _starred(result)
    rows = [["Stride", "Best fit for", "Sizes" if result.aspect_ratios else "Anchors "]]
    for level in result.levels:
        if level.sizes:
            cells = [f"{round(size, 1):g}" for size in level.sizes]
        else:
            cells = [pair(anchor) + ("*" if anchor in starred else " ") for anchor in level.anchors]
        rows.append([str(level.stride), f"{level.share:.0%} of boxes", *cells])
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]


def _ceiling(result: v1.AnchorSet) -> str:
    metrics = result.metrics
    name = "mean IoU"
    score = metrics.mean_iou
    if result.spec.objective == v1.Spec.RATIO:
        name = "fitness"
        score = metrics.fitness
    return (
        f"No {result.spec.anchors} anchors can score above {metrics.ceiling:.4f} in {name}; "
        f"these score {score:.4f}."
    )
