"""Results as text."""

from collections.abc import Sequence
from functools import singledispatch

import click
from google.protobuf.message import Message

from anchorsmith import v1
from anchorsmith.detectors import yolov5
from anchorsmith.result import to_json, where
from anchorsmith.skips import CLIPPED, UNREADABLE_FILE

EXAMPLES = 3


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
    return f"{anchor.width:.2f} x {anchor.height:.2f}"


@text.register
def _anchor_set(result: v1.AnchorSet) -> str:
    sections = [
        f"{contents(result.dataset)}, {resizing(result.spec)}",
        _levels(result),
        _metrics(result),
        problems(result.dataset),
    ]
    if result.spec.detector:
        sections.append(yolov5.write(result))
    return "\n\n".join(filter(None, sections))


def contents(dataset: v1.Dataset) -> str:
    kind = ", ".join([dataset.format, *dataset.splits])
    return f"{dataset.boxes:,} boxes on {dataset.images:,} images ({kind})"


def resizing(spec: v1.Spec) -> str:
    if spec.resize == v1.Spec.NONE:
        return "in image pixels"
    verb = "stretched" if spec.resize == v1.Spec.STRETCH else "letterboxed"
    return f"{verb} to {spec.size.width}x{spec.size.height}"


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


def _levels(result: v1.AnchorSet) -> str:
    rows = [
        [str(level.stride), f"{level.share:.1%}"] + [pair(anchor) for anchor in level.anchors]
        for level in result.levels
    ]
    heading = ["Stride", "Boxes", "Anchors, w x h"]
    return table([heading + [""] * (len(rows[0]) - 3), *rows], text_columns=())


def _metrics(result: v1.AnchorSet) -> str:
    scored = {"Fitted": result.metrics, result.baseline.title: result.baseline.metrics}
    rows = [[t, f"{m.mean_iou:.4f}", f"{m.fitness:.4f}", f"{m.bpr:.4f}"] for t, m in scored.items()]
    return table([["", "Mean IoU", "Fitness", "BPR"], *rows])
