"""The pictures of a report."""

from anchorsmith import v1
from anchorsmith.results.phrases import anchors_of
from anchorsmith.results.report.canvas import INK, Canvas, Shape, Text, blend
from anchorsmith.results.report.plot import SizePlot

FITTED = "#e8590c"
FAINT = "#9aa5b1"
GRID = "#e4e7eb"
PALEST = (222, 236, 249)
DARKEST = (16, 78, 139)


def density(result: v1.AnchorSet) -> Canvas:
    """Where the boxes are, on log axes, with the current and the fitted anchors."""
    left = 56
    top = 76
    side = 512
    canvas = Canvas(600, 640, "The density of box sizes, with the anchors")
    plot = SizePlot(result.charts, left, top, side)
    for label, x, y in plot.ticks(12):
        canvas.add(Shape("rect", x, top, 1, side, GRID), Shape("rect", left, y, side, 1, GRID))
        canvas.add(Text(x, top + side + 14, label, "middle"), Text(left - 8, y, label, "end"))
    for place, shade in plot.occupied():
        canvas.add(plot.cell(place, blend(PALEST, DARKEST, shade / 255)))

    for anchor in result.baseline.anchors:
        canvas.add(_mark(*plot.point(anchor.width, anchor.height), fitted=False))
    for anchor in anchors_of(result):
        x, y = plot.point(anchor.width, anchor.height)
        canvas.add(_mark(x, y, fitted=True))
        if anchor in result.baseline.anchors:
            canvas.add(Shape("rect", x - 3, y - 3, 6, 6, "white", INK))
    canvas.add(
        Text(left + side / 2, top + side + 36, "width, px", "middle"),
        Text(8, top - 18, "height, px"),
    )
    canvas.add(Text(8, 16, f"{result.dataset.boxes:,} boxes", size=17))
    legend = ("New", result.metrics), (result.baseline.title, result.baseline.metrics)
    for line, (title, metrics) in enumerate(legend):
        words = f"{title}: mean IoU {metrics.mean_iou:.3f}, BPR {metrics.bpr:.3f}"
        canvas.add(_mark(220, 16 + 22 * line, fitted=line == 0), Text(234, 16 + 22 * line, words))
    return canvas


def levels(result: v1.AnchorSet) -> Canvas:
    """Each level's anchors, all to one scale, around one cell of the level's grid."""
    panel = min(1080 // len(result.levels), 300)
    canvas = Canvas(
        max(panel * len(result.levels), 900), panel + 30, "The anchors to scale, by level"
    )
    longest = max(
        max(a.width, a.height, each.stride) for each in result.levels for a in each.anchors
    )
    scale = (panel - 24) / longest

    def centred(x: float, width: float, height: float, **paint: str) -> Shape:
        width *= scale
        height *= scale
        return Shape("rect", x - width / 2, panel / 2 - height / 2, width, height, **paint)

    for place, level in enumerate(result.levels):
        x = (place + 0.5) * canvas.width / len(result.levels)
        canvas.add(centred(x, level.stride, level.stride, fill=FAINT))
        for anchor in level.anchors:
            canvas.add(centred(x, anchor.width, anchor.height, stroke=FITTED))
        label = f"stride {level.stride}: {level.share:.0%} of boxes"
        canvas.add(Text(x, panel + 12, label, "middle"))
    return canvas


def spread(result: v1.AnchorSet) -> Canvas:
    """The share of boxes at each best IoU, before and after."""
    left = 48
    top = 44
    width = 520
    height = 220
    canvas = Canvas(600, 312, "The spread of best IoU, before and after")
    series = (
        (result.baseline.title, result.charts.current_iou, FAINT),
        ("New", result.charts.fitted_iou, FITTED),
    )
    tallest = max(max(counts) for _, counts, _ in series)
    for share in (0, 0.5, 1):
        y = top + height * (1 - share)
        label = f"{share * tallest / result.dataset.boxes:.0%}"
        canvas.add(Shape("rect", left, y, width, 1, GRID), Text(left - 8, y, label, "end"))
    for order, (title, counts, colour) in enumerate(series):
        slot = width / len(counts)
        for place, count in enumerate(counts):
            bar = height * count / tallest
            x = left + slot * (place + 0.1 + 0.4 * order)
            canvas.add(Shape("rect", x, top + height - bar, slot * 0.4, bar, colour))
        canvas.add(
            Shape("rect", left + 220 * order, 10, 12, 12, colour),
            Text(left + 18 + 220 * order, 16, title),
        )
    for tenth in range(0, 11, 2):
        canvas.add(Text(left + width * tenth / 10, top + height + 14, f"{tenth / 10:g}", "middle"))
    canvas.add(Text(left + width / 2, top + height + 36, "IoU with the best anchor", "middle"))
    return canvas


def _mark(x: float, y: float, fitted: bool) -> Shape:
    if fitted:
        return Shape("ellipse", x - 6.5, y - 6.5, 13, 13, FITTED, "white")
    return Shape("rect", x - 4.5, y - 4.5, 9, 9, "white", INK)
