"""Results as text."""

from collections.abc import Sequence
from functools import singledispatch

import click
from google.protobuf.message import Message

from anchorsmith import detectors, v1
from anchorsmith.phrases import contents, resizing, where
from anchorsmith.result import to_json
from anchorsmith.skips import CLIPPED, UNREADABLE_FILE

EXAMPLES = 3
MOST_CLASSES = 10
COLUMNS = {"Mean IoU": "mean_iou", "Fitness": "fitness", "BPR": "bpr"}
NO_DETECTOR = (
    "These anchors are for no detector in particular. --for DETECTOR or --config FILE suits them\n"
    "to its strides, and says whether to change."
)


def table(rows: Sequence[Sequence[str]], text_columns: Sequence[int] = (0,)) -> str:
    """Text is aligned left, and numbers right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place in text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def show(message: Message, as_json: bool) -> None:
    click.echo(to_json(message) if as_json else text(message))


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


def paragraphs(*parts: object) -> str:
    return "\n\n".join(str(part) for part in parts if part)


def pair(anchor: v1.Anchor) -> str:
    return f"{anchor.width:g} x {anchor.height:g}"


@text.register
def _anchor_set(result: v1.AnchorSet) -> str:
    spec, verdict = result.spec, result.verdict
    scored = {"Fitted": result.metrics, result.baseline.title: result.baseline.metrics}
    if result.HasField("without_floors"):
        scored["Fitted ignoring strides"] = result.without_floors
    decision = f"Verdict: {v1.Verdict.Decision.Name(verdict.decision).lower()}"
    return paragraphs(
        f"{contents(result.dataset)}, {resizing(spec)}",
        _levels(result),
        "\n".join(result.notes),
        metrics_table(scored, spec),
        spec.ceiling and _ceiling(result),
        verdict.decision and breakdown_table(result.breakdown),
        verdict.decision and "\n  ".join([decision, *verdict.reasons]),
        problems(result.dataset),
        spec.detector and detectors.export(result).text.rstrip(),
        not (spec.detector or spec.current) and NO_DETECTOR,
    )


@text.register
def _check(check: v1.Check) -> str:
    return paragraphs(
        f"{contents(check.dataset)}, {resizing(check.spec)}",
        metrics_table({check.checked.title: check.checked.metrics}, check.spec),
        breakdown_table(check.breakdown),
        problems(check.dataset),
        "Passed" if check.passed else "\n  ".join(["Failed", *check.failures]),
    )


def problems(dataset: v1.Dataset) -> str:
    headings = {r: f"Skipped {n:,}: {r}" for r, n in sorted(dataset.skipped.items())}
    if dataset.clipped:
        headings[CLIPPED] = f"Clipped to their image: {dataset.clipped:,}"
    if dataset.unreadable_files:
        headings[UNREADABLE_FILE] = f"Unreadable files: {dataset.unreadable_files:,}"
    lines = [f"Note: {note}" for note in dataset.notes]
    for reason, heading in headings.items():
        examples = [problem for problem in dataset.problems if problem.reason == reason]
        lines += [heading, *(f"  {where(problem)}" for problem in examples[:EXAMPLES])]
    return "\n".join(lines)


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


def metrics_table(scored: dict[str, v1.Metrics], spec: v1.Spec) -> str:
    columns = COLUMNS | ({f"IoU >= {spec.match_iou:g}": "matched"} if spec.match_iou else {})
    rows = [[t, *(f"{getattr(m, f):.4f}" for f in columns.values())] for t, m in scored.items()]
    return table([["", *columns], *rows])


def breakdown_table(breakdown: v1.Breakdown) -> str:
    def row(group: v1.Group) -> list[str]:
        both = [group.current, group.fitted] if group.HasField("fitted") else [group.current]
        cells = (" -> ".join(f"{getattr(m, f):.3f}" for m in both) for f in COLUMNS.values())
        return [group.name, f"{group.boxes:,}", *cells]

    worst = sorted(
        breakdown.classes, key=lambda group: (group.current.matched, group.current.mean_iou)
    )
    rows = [row(group) for group in worst[:MOST_CLASSES] if group.name]
    heading = "Class" if len(worst) <= MOST_CLASSES else f"Class, worst {MOST_CLASSES}"
    rows = [[heading, "Boxes", *COLUMNS], *rows] if rows else []
    return table([*rows, ["Size", "Boxes", *COLUMNS], *map(row, breakdown.sizes)])
