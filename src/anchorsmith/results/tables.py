"""The pieces of text that several kinds of outcome share."""

from collections.abc import Sequence

from anchorsmith import v1
from anchorsmith.formats.skips import CLIPPED, UNREADABLE_FILE
from anchorsmith.results.phrases import where

EXAMPLES = 3
MOST_CLASSES = 10
COLUMNS = {"Mean IoU": "mean_iou", "Fitness": "fitness", "BPR": "bpr"}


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


def paragraphs(*parts: object) -> str:
    return "\n\n".join(str(part) for part in parts if part)


def pair(anchor: v1.Anchor) -> str:
    return f"{anchor.width:g} x {anchor.height:g}"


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


def columns(spec: v1.Spec) -> dict[str, str]:
    """The heading of each metric that is shown. The one that a verdict rests on comes first."""
    if spec.match_iou:
        return {f"IoU >= {spec.match_iou:g}": "matched", **COLUMNS}
    return {"Matched": "matched", **COLUMNS} if spec.detector else COLUMNS


def metrics_table(scored: dict[str, v1.Metrics], spec: v1.Spec) -> str:
    rows = [
        [t, *(f"{getattr(m, f):.4f}" for f in columns(spec).values())] for t, m in scored.items()
    ]
    return table([["", *columns(spec)], *rows])


def breakdown_table(breakdown: v1.Breakdown, spec: v1.Spec) -> str:
    def row(group: v1.Group) -> list[str]:
        both = [group.current, group.fitted] if group.HasField("fitted") else [group.current]
        cells = (" -> ".join(f"{getattr(m, f):.3f}" for m in both) for f in columns(spec).values())
        return [group.name, f"{group.boxes:,}", *cells]

    worst = sorted(
        breakdown.classes, key=lambda group: (group.current.matched, group.current.mean_iou)
    )
    rows = [row(group) for group in worst[:MOST_CLASSES] if group.name]
    heading = "Class" if len(worst) <= MOST_CLASSES else f"Class, worst {MOST_CLASSES}"
    rows = [[heading, "Boxes", *columns(spec)], *rows] if rows else []
    return table([*rows, ["Size", "Boxes", *columns(spec)], *map(row, breakdown.sizes)])
