"""Sweeps and comparisons as text."""

from anchorsmith import v1
from anchorsmith.cli.render import (
    COLUMNS,
    MOST_CLASSES,
    breakdown_table,
    metrics_table,
    pair,
    paragraphs,
    problems,
    table,
    text,
)
from anchorsmith.phrases import contents, resizing


@text.register
def _sweep(sweep: v1.Sweep) -> str:
    over = v1.Spec.Over.Name(sweep.spec.over)
    heading = [over.capitalize(), *COLUMNS]
    rows = [
        [p.value, *(f"{getattr(p.metrics, f):.4f}" for f in COLUMNS.values())] for p in sweep.points
    ]
    extras = {}
    if sweep.spec.ceiling:
        extras["Ceiling"] = [point.metrics.ceiling for point in sweep.points]
    if over == "SIZE":
        extras["Current IoU"] = [point.current.mean_iou for point in sweep.points]
        extras["Current BPR"] = [point.current.bpr for point in sweep.points]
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
        f"On B, from A's anchors to refitted ones:\n{breakdown_table(comparison.breakdown)}",
        "\n  ".join([decision, *comparison.reasons]),
    )
