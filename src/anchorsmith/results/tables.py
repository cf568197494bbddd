"""The pieces of text that several kinds of outcome share."""

import textwrap
from collections.abc import Sequence

from anchorsmith import v1
from anchorsmith.errors import where
from anchorsmith.formats.skips import CLIPPED, UNREADABLE_FILE
from anchorsmith.results.phrases import leaves_some_out, missed, word_for_missed

EXAMPLES = 3
MOST_CLASSES = 10
BANDS = {"small": "small, under 32 px", "medium": "medium, under 96 px"}
WIDTH = 92
Rows = list[list[str]]
"""The rows of a table. The first has the headings."""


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


def prose(*sentences: str, indent: str = "") -> str:
    """Returns the sentences wrapped, each on a new line."""
    wrapper = textwrap.TextWrapper(
        WIDTH, indent, " " * len(indent), break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, sentences))


def pair(anchor: v1.Anchor | v1.Inspection.Percentile) -> str:
    return f"{anchor.width:g} x {anchor.height:g}"


def problems(dataset: v1.Dataset) -> str:
    """Returns the notes on reading, and a count and some examples for each kind of problem."""
    skipped = sorted(dataset.skipped.items())
    headings = {reason: f"Skipped {count:,}: {reason}" for reason, count in skipped}
    if dataset.clipped:
        headings[CLIPPED] = f"Clipped to their image: {dataset.clipped:,}"
    if dataset.unreadable_files:
        headings[UNREADABLE_FILE] = f"Unreadable files: {dataset.unreadable_files:,}"
    lines = [f"Note: {note}" for note in dataset.notes]
    for reason, heading in headings.items():
        examples = [problem for problem in dataset.problems if problem.reason == reason]
        lines += [heading, *(f"  {where(problem)}" for problem in examples[:EXAMPLES])]
    return "\n".join(lines)


def scores(metrics: v1.Metrics, spec: v1.Spec, digits: int = 4) -> dict[str, str]:
    """Returns the scores that mean something for the detector, as text under their headings."""
    shares = {}
    if leaves_some_out(spec):
        weak = max(missed(metrics) - metrics.unassigned, 0)
        shares = {"Missed": metrics.unassigned, "Weakly matched": weak}
    elif spec.detector or spec.current or spec.match_iou:
        shares = {word_for_missed(spec).capitalize(): missed(metrics)}
    means = {"Mean IoU": metrics.mean_iou}
    if spec.refit:
        means["IoU in training"] = metrics.training_iou
    if has_autoanchor(spec):
        means |= {"Fitness": metrics.fitness, "BPR": metrics.bpr}
    shown = {heading: f"{share:.1%}" for heading, share in shares.items()}
    return shown | {heading: f"{mean:.{digits}f}" for heading, mean in means.items()}


def has_autoanchor(spec: v1.Spec) -> bool:
    """Whether the two scores of YOLOv5's AutoAnchor are of interest."""
    return spec.detector.startswith("yolov") or not spec.detector or spec.objective == v1.Spec.RATIO


def metrics_rows(scored: dict[str, v1.Metrics], spec: v1.Spec) -> Rows:
    rows = [[title, *scores(metrics, spec).values()] for title, metrics in scored.items()]
    return [["Anchors", *scores(v1.Metrics(), spec)], *rows]


def breakdown_rows(breakdown: v1.Breakdown, spec: v1.Spec, has_change: bool) -> Rows:
    """Every class, the worst first, and then the sizes. Each has its first two scores."""

    def row(kind: str, title: str, group: v1.Group) -> list[str]:
        cells = list(scores(group.current, spec, digits=3).values())
        if has_change:
            after = scores(group.fitted, spec, digits=3).values()
            cells = [f"{old} -> {new}" for old, new in zip(cells, after, strict=True)]
        return [kind, title, f"{group.boxes:,}", *cells[:2]]

    worst_first = sorted(
        breakdown.classes, key=lambda group: (-missed(group.current), group.current.mean_iou)
    )
    return [
        ["", "", "Boxes", *list(scores(v1.Metrics(), spec))[:2]],
        *(row("Class", group.name, group) for group in worst_first if group.name),
        *(row("Size", BANDS.get(group.name, group.name), group) for group in breakdown.sizes),
    ]


def breakdown_table(rows: Rows) -> str:
    """Returns the rows as text, with only the worst classes."""
    classes = sum(kind == "Class" for kind, *_ in rows)
    if classes <= MOST_CLASSES:
        return table(rows, text_columns=(0, 1))
    shown = table(rows[: 1 + MOST_CLASSES] + rows[1 + classes :], text_columns=(0, 1))
    return f"{shown}\nThese are the worst {MOST_CLASSES} classes; --json has all."
