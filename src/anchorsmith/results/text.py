"""Each task's outcome as text."""

from collections import defaultdict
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
            ",".join(split.splits),
            f"{split.images:,}",
            f"{split.boxes:,}",
            f"{sum(split.skipped.values()):,}",
            split.digest,
        ]
        for split in inspection.splits
    ]
    classes = [[each.name, f"{each.boxes:,}", pair(each.median)] for each in inspection.classes]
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
    spec = check.spec
    checked = check.checked
    failures = [f"{failure[:1].upper()}{failure[1:]}." for failure in check.failures]
    reasons = [
        *(failures or [share_missed(spec, missed(checked.metrics), f"the {whose(spec)}")]),
        meaning_of_missed(spec),
        *check.notes,
    ]
    headline = "Passed: the anchors meet every threshold."
    if not check.passed:
        headline = "Failed: the anchors miss a threshold."
        reasons.append("To see whether other anchors would do better, run `anchorsmith fit`.")
    evidence = prose(f"The evidence is {contents(check.dataset)}, {resizing(spec)}.")
    breakdown = breakdown_table(breakdown_rows(check.breakdown, spec, has_change=False))
    scored = table(metrics_rows({checked.title: checked.metrics}, spec))
    return paragraphs(
        _lead(headline, reasons),
        f"{evidence}\n{scored}\n{prose(*measures(spec))}",
        f"By class and by size:\n{breakdown}",
        problems(check.dataset),
    )


@text.register
def _sweep(sweep: v1.Sweep) -> str:
    spec = sweep.spec
    cells = [_cells_of_point(point, spec) for point in sweep.points]
    rows = [list(cells[0]), *(list(row.values()) for row in cells)]
    evidence = contents(sweep.dataset)
    if spec.over != v1.Spec.SIZE:
        evidence += f", {resizing(spec)}"
    reasons = [meaning_of_missed(spec), *assumed_training(spec)] if spec.detector else []
    return paragraphs(
        _lead(_finding(sweep), reasons),
        prose(f"The evidence is {evidence}.") + f"\n{table(rows)}",
        problems(sweep.dataset),
    )


def _cells_of_point(point: v1.Sweep.Point, spec: v1.Spec) -> dict[str, str]:
    """Returns one row of a sweep's table, with each cell under its heading."""
    cells = {v1.Spec.Over.Name(spec.over).capitalize(): point.value} | scores(point.metrics, spec)
    if spec.ceiling:
        cells["Ceiling"] = f"{point.metrics.ceiling:.4f}"
    mark = "<- knee"
    if spec.over == v1.Spec.SIZE:
        mark = "<- enough"
        if spec.detector:
            cells["Dropped"] = f"{point.metrics.dropped:.1%}"
            cells["Kept and served"] = f"{point.trained:.1%}"
        first_heading, first_score = next(iter(scores(point.current, spec).items()))
        cells[f"Current {first_heading.lower()}"] = first_score
    cells[""] = mark if point.knee else ""
    return cells


@text.register
def _comparison(comparison: v1.Comparison) -> str:
    spec = comparison.spec
    advice = "keep the anchors that were fitted to A"
    if comparison.decision == v1.Comparison.REFIT:
        advice = "refit the anchors for B"
    datasets = {"A": comparison.a.dataset, "B": comparison.b.dataset}
    scored = {
        "A's anchors on A": comparison.on_a,
        "A's anchors on B": comparison.kept.metrics,
        "Refitted on B": comparison.refitted.metrics,
    }
    breakdown = breakdown_table(breakdown_rows(comparison.breakdown, spec, has_change=True))
    return paragraphs(
        _lead(f"Verdict: {advice}.", [*comparison.reasons, *assumed_training(spec)]),
        *(f"{n}: {contents(each)}\n{problems(each)}".rstrip("\n") for n, each in datasets.items()),
        _changes(comparison.a, comparison.b),
        table(metrics_rows(scored, spec)),
        f"On B, by class and by size, from A's anchors to refitted ones:\n{breakdown}",
    )


def _changes(a: v1.Inspection, b: v1.Inspection) -> str:
    """Returns a table of boxes and their median: of all, and of the classes that changed most."""
    in_a = defaultdict(v1.Inspection.Class, {each.name: each for each in a.classes})
    in_b = defaultdict(v1.Inspection.Class, {each.name: each for each in b.classes})
    # Among classes that changed equally, the order is by name.
    names = sorted(in_a | in_b)
    names.sort(key=lambda name: -abs(in_a[name].boxes - in_b[name].boxes))

    medians = (pair(row) for row in (*a.spread, *b.spread) if row.percent == 50)
    rows = [
        ["", "Boxes in A", "in B", "Median in A", "in B"],
        ["All", f"{a.dataset.boxes:,}", f"{b.dataset.boxes:,}", *medians],
    ]
    for name in names[:MOST_CLASSES]:
        both = in_a[name], in_b[name]
        counts = (f"{each.boxes:,}" for each in both)
        medians = (pair(each.median) if each.boxes else "" for each in both)
        rows.append([name, *counts, *medians])
    return table(rows)


def _lead(headline: str, reasons: Iterable[str]) -> str:
    return f"{prose(headline)}\n{prose(*reasons, indent='- ')}".rstrip()


def _finding(sweep: v1.Sweep) -> str:
    """Returns what the sweep shows, in a sentence or two."""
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
