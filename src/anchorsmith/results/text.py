"""Each task's outcome as text."""

from collections.abc import Iterable
from functools import singledispatch

from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.results.phrases import (
    assumed_training,
    contents,
    meaning_of_missed,
    missed,
    resizing,
    share_missed,
    whose,
)
from anchorsmith.results.story import measures, story
from anchorsmith.results.tables import (
    MOST_CLASSES,
    breakdown_rows,
    breakdown_table,
    metrics_rows,
    pair,
    paragraphs,
    problems,
    prose,
    scores,
    table,
)


@singledispatch
def text(message: Message) -> str:
    raise NotImplementedError(type(message))


@text.register
def _inspection(inspection: v1.Inspection) -> str:
    dataset = inspection.dataset
    splits = [
        [
            ",".join(s.splits),
            f"{s.images:,}",
            f"{s.boxes:,}",
            f"{sum(s.skipped.values()):,}",
            s.digest,
        ]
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
        classes and f"Sizes at the input, in pixels:\n{table(spread)}",
        problems(dataset),
    )


@text.register
def _anchor_set(result: v1.AnchorSet) -> str:
    told = story(result)
    return paragraphs(
        _lead(told.headline, told.reasons),
        f"{prose(told.about_anchors)}\n{table(told.anchors, text_columns=())}",
        told.to_paste and told.to_paste.text.rstrip(),
        told.to_paste and prose(*told.to_paste.notes),
        f"{prose(told.about_evidence)}\n{table(told.scores)}\n{prose(*told.remarks)}",
        result.verdict.decision and f"{told.about_breakdown}\n{breakdown_table(told.breakdown)}",
        problems(result.dataset),
    )


@text.register
def _check(check: v1.Check) -> str:
    spec, checked = check.spec, check.checked
    failures = [f"{failure[:1].upper()}{failure[1:]}." for failure in check.failures]
    reasons = [
        *(failures or [share_missed(spec, missed(checked.metrics), f"the {whose(spec)}")]),
        meaning_of_missed(spec),
        *check.notes,
    ]
    if not check.passed:
        reasons.append("To see whether other anchors would do better, run `anchorsmith fit`.")
    headline = (
        "Passed: the anchors meet every threshold."
        if check.passed
        else "Failed: the anchors miss a threshold."
    )
    evidence = prose(f"The evidence is {contents(check.dataset)}, {resizing(spec)}.")
    scored = table(metrics_rows({checked.title: checked.metrics}, spec))
    return paragraphs(
        _lead(headline, reasons),
        f"{evidence}\n{scored}\n{prose(*measures(spec))}",
        "By class and by size:\n"
        + breakdown_table(breakdown_rows(check.breakdown, spec, has_change=False)),
        problems(check.dataset),
    )


@text.register
def _sweep(sweep: v1.Sweep) -> str:
    spec, over = sweep.spec, v1.Spec.Over.Name(sweep.spec.over)
    heading = [over.capitalize(), *scores(v1.Metrics(), spec)]
    rows = [[point.value, *scores(point.metrics, spec).values()] for point in sweep.points]
    extras = {}
    if spec.ceiling:
        extras["Ceiling"] = [f"{point.metrics.ceiling:.4f}" for point in sweep.points]
    if over == "SIZE" and spec.detector:
        extras["Dropped"] = [f"{point.metrics.dropped:.1%}" for point in sweep.points]
        extras["Kept and served"] = [f"{point.trained:.1%}" for point in sweep.points]
    if over == "SIZE":
        extras[f"Current {heading[1].lower()}"] = [
            next(iter(scores(point.current, spec).values())) for point in sweep.points
        ]
    mark = "<- enough" if over == "SIZE" else "<- knee"
    for place, (row, point) in enumerate(zip(rows, sweep.points, strict=True)):
        row += [values[place] for values in extras.values()] + [mark * point.knee]
    scaled = "" if over == "SIZE" else f", {resizing(spec)}"
    return paragraphs(
        _lead(
            _finding(sweep),
            [meaning_of_missed(spec), *assumed_training(spec)] if spec.detector else [],
        ),
        prose(f"The evidence is {contents(sweep.dataset)}{scaled}.")
        + f"\n{table([[*heading, *extras, ''], *rows])}",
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
        "".join(f"{p.width:g} x {p.height:g}" for p in s.spread if p.percent == 50) for s in sides
    ]
    everything = ["All", *(f"{side.dataset.boxes:,}" for side in sides), *medians]
    scored = {
        "A's anchors on A": comparison.on_a,
        "A's anchors on B": comparison.kept.metrics,
        "Refitted on B": comparison.refitted.metrics,
    }
    is_refit, spec = comparison.decision == v1.Comparison.REFIT, comparison.spec
    advice = "refit the anchors for B" if is_refit else "keep the anchors that were fitted to A"
    return paragraphs(
        _lead(f"Verdict: {advice}.", [*comparison.reasons, *assumed_training(spec)]),
        *(
            "\n".join(filter(None, (f"{n}: {contents(s.dataset)}", problems(s.dataset))))
            for n, s in zip("AB", sides, strict=True)
        ),
        table(
            [["", "Boxes in A", "in B", "Median in A", "in B"], everything, *map(row, most_changed)]
        ),
        table(metrics_rows(scored, spec)),
        "On B, by class and by size, from A's anchors to refitted ones:\n"
        + breakdown_table(breakdown_rows(comparison.breakdown, spec, has_change=True)),
    )


def _lead(headline: str, reasons: Iterable[str]) -> str:
    return f"{prose(headline)}\n{prose(*reasons, indent='- ')}".rstrip()


def _finding(sweep: v1.Sweep) -> str:
    spec = sweep.spec
    advised = next((point.value for point in sweep.points if point.knee), "")
    if spec.over == v1.Spec.METHOD:
        best = max(sweep.points, key=lambda p: p.metrics.training_iou or p.metrics.mean_iou)
        return f"The method {best.value} fits most closely."
    if spec.over == v1.Spec.ANCHORS:
        if not advised:
            return "The curve has no knee: no value stands out from the others."
        return f"The knee is at {advised} anchors. Past that, each step gains less."
    if not spec.detector:
        return "Fitted anchors scale with the input. To choose its size, give --for DETECTOR."
    aim = f"{spec.detector} keeps and serves 98% of the boxes"
    if advised:
        return f"An input of {advised} is the smallest of these at which {aim}."
    best = max(sweep.points, key=lambda point: point.trained)
    return f"There is no input here at which {aim}. The best of them is {best.value}."
