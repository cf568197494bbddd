"""Each task's outcome as text."""

from functools import singledispatch

from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.detectors.export import export
from anchorsmith.results.phrases import contents, resizing
from anchorsmith.results.tables import (
    MOST_CLASSES,
    breakdown_table,
    columns,
    metrics_table,
    pair,
    paragraphs,
    problems,
    table,
)

NO_DETECTOR = (
    "These anchors are for no detector in particular. --for DETECTOR or --config FILE goes by the\n"
    "boxes that it trains on, and says whether to change."
)


@singledispatch
def text(message: Message) -> str:
    raise NotImplementedError(type(message))


@text.register
def _inspection(inspection: v1.Inspection) -> str:
    dataset = inspection.dataset
    splits = [
        [s.splits[0], f"{s.images:,}", f"{s.boxes:,}", f"{sum(s.skipped.values()):,}", s.digest]
        for s in inspection.splits
    ]
    classes = [[c.name, f"{c.boxes:,}", pair(c.median)] for c in inspection.classes]
    spread = [
        ["Percentile", *(f"{row.percent:g}" for row in inspection.spread)],
        ["Width", *(f"{row.width:.1f}" for row in inspection.spread)],
        ["Height", *(f"{row.height:.1f}" for row in inspection.spread)],
    ]
    return paragraphs(
        f"{contents(dataset)}, {resizing(inspection.spec)}\nDigest {dataset.digest}",
        splits and table([["Split", "Images", "Boxes", "Skipped", "Digest"], *splits], (0, 4)),
        classes and table([["Class", "Boxes", "Median, w x h"], *classes]),
        classes and table(spread),
        problems(dataset),
    )


@text.register
def _anchor_set(result: v1.AnchorSet) -> str:
    spec, verdict, reuse = result.spec, result.verdict, result.reuse
    scored = {"Fitted": result.metrics, result.baseline.title: result.baseline.metrics}
    if result.HasField("without_floors"):
        scored["Fitted ignoring strides"] = result.without_floors
    decision = f"Verdict: {v1.Verdict.Decision.Name(verdict.decision).lower()}"
    return paragraphs(
        f"{contents(result.dataset)}, {resizing(spec)}"
        + (f"\nReused {reuse.reused:,} of {reuse.objects:,} objects" if reuse.reused else ""),
        _levels(result),
        "\n".join(result.notes),
        metrics_table(scored, spec),
        spec.ceiling and _ceiling(result),
        verdict.decision and breakdown_table(result.breakdown, result.spec),
        verdict.decision and "\n  ".join([decision, *verdict.reasons]),
        problems(result.dataset),
        spec.detector and export(result).text.rstrip(),
        not (spec.detector or spec.current) and NO_DETECTOR,
    )


@text.register
def _check(check: v1.Check) -> str:
    return paragraphs(
        f"{contents(check.dataset)}, {resizing(check.spec)}",
        metrics_table({check.checked.title: check.checked.metrics}, check.spec),
        breakdown_table(check.breakdown, check.spec),
        "\n".join(check.notes),
        problems(check.dataset),
        "Passed" if check.passed else "\n  ".join(["Failed", *check.failures]),
    )


@text.register
def _sweep(sweep: v1.Sweep) -> str:
    over = v1.Spec.Over.Name(sweep.spec.over)
    heading = [over.capitalize(), *columns(sweep.spec)]
    rows = [
        [p.value, *(f"{getattr(p.metrics, f):.4f}" for f in columns(sweep.spec).values())]
        for p in sweep.points
    ]
    extras = {}
    if sweep.spec.ceiling:
        extras["Ceiling"] = [point.metrics.ceiling for point in sweep.points]
    if any(point.metrics.dropped for point in sweep.points):
        extras["Dropped"] = [point.metrics.dropped for point in sweep.points]
    if over == "SIZE":
        extras["Current IoU"] = [point.current.mean_iou for point in sweep.points]
        name = "Current matched" if sweep.spec.detector else "Current BPR"
        extras[name] = [
            p.current.matched if sweep.spec.detector else p.current.bpr for p in sweep.points
        ]
    for place, (row, point) in enumerate(zip(rows, sweep.points, strict=True)):
        row += [f"{values[place]:.4f}" for values in extras.values()] + ["<- knee" * point.knee]
    flat = over != "METHOD" and not any(point.knee for point in sweep.points)
    return paragraphs(
        contents(sweep.dataset) + ("" if over == "SIZE" else f", {resizing(sweep.spec)}"),
        table([[*heading, *extras, ""], *rows]),
        flat and "The curve has no knee.",
        problems(sweep.dataset),
    )


@text.register
def _comparison(comparison: v1.Comparison) -> str:
    sides = comparison.a, comparison.b
    classes = [{entry.name: entry for entry in side.classes} for side in sides]
    absent = v1.Inspection.Class()

    def row(name: str) -> list[str]:
        both = [entries.get(name, absent) for entries in classes]
        return [
            name,
            *(f"{c.boxes:,}" for c in both),
            *(pair(c.median) if c.boxes else "" for c in both),
        ]

    changes = {
        n: abs(classes[0].get(n, absent).boxes - classes[1].get(n, absent).boxes)
        for n in classes[0] | classes[1]
    }
    most_changed = sorted(changes, key=lambda name: (-changes[name], name))[:MOST_CLASSES]
    medians = [
        next(f"{p.width:g} x {p.height:g}" for p in s.spread if p.percent == 50) for s in sides
    ]
    everything = ["All", *(f"{side.dataset.boxes:,}" for side in sides), *medians]
    scored = {
        "A's anchors on A": comparison.on_a,
        "A's anchors on B": comparison.kept.metrics,
        "Refitted on B": comparison.refitted.metrics,
    }
    decision = f"Verdict: {v1.Comparison.Decision.Name(comparison.decision).lower()}"
    return paragraphs(
        *(
            "\n".join(filter(None, (f"{n}: {contents(s.dataset)}", problems(s.dataset))))
            for n, s in zip("AB", sides, strict=True)
        ),
        table(
            [["", "Boxes in A", "in B", "Median in A", "in B"], everything, *map(row, most_changed)]
        ),
        metrics_table(scored, comparison.spec),
        "On B, from A's anchors to refitted ones:\n"
        + breakdown_table(comparison.breakdown, comparison.spec),
        "\n  ".join([decision, *comparison.reasons]),
    )


def _ceiling(result: v1.AnchorSet) -> str:
    metrics, by_ratio = result.metrics, result.spec.objective == v1.Spec.RATIO
    name, score = ("fitness", metrics.fitness) if by_ratio else ("mean IoU", metrics.mean_iou)
    return (
        f"No {result.spec.anchors} anchors can score above {metrics.ceiling:.4f} in {name}; "
        f"these score {score:.4f}."
    )


def _levels(result: v1.AnchorSet) -> str:
    rows = [
        [str(level.stride), f"{level.share:.1%}"]
        + ([f"{size:g}" for size in level.sizes] or [pair(anchor) for anchor in level.anchors])
        for level in result.levels
    ]
    heading = ["Stride", "Boxes", "Sizes" if result.aspect_ratios else "Anchors, w x h"]
    levels = table([heading + [""] * (len(rows[0]) - 3), *rows], text_columns=())
    ratios = ", ".join(f"{ratio:g}" for ratio in result.aspect_ratios)
    return levels + (ratios and f"\nRatios of height to width: {ratios}")
