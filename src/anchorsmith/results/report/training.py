"""The picture of the boxes that a trainer sees: a row for each set of anchors, with a panel for
each level and one for the boxes that no level serves."""

import math
from collections.abc import Iterator, Sequence

from anchorsmith import v1
from anchorsmith.results.phrases import word_for_missed
from anchorsmith.results.report.canvas import Canvas, Shape, Text, blend
from anchorsmith.results.report.pictures import DARKEST, FITTED, GRID

WIDTH, MARGIN, LARGEST_PANEL = 1080, 40, 230
WHITE, GREY, RED = (255, 255, 255), (150, 160, 170), (201, 42, 42)


def by_level(result: v1.AnchorSet) -> Canvas:
    chart, word = result.charts.training, word_for_missed(result.spec).capitalize()
    rows = [(result.baseline.title, chart.current, list(result.baseline.anchors))]
    if chart.HasField("fitted"):
        rows.append(("New", chart.fitted, [a for level in result.levels for a in level.anchors]))
    step = WIDTH / (1 + max(len(assignment.levels) for _, assignment, _ in rows))
    side = min(step - MARGIN - 4, LARGEST_PANEL)
    canvas = Canvas(WIDTH, round(len(rows) * (side + 84)), "The training boxes of each level")
    for row, (title, assignment, anchors) in enumerate(rows):
        top, each = row * (side + 84) + 52, len(anchors) // len(assignment.levels)
        canvas.add(Text(0, top - 40, f"{title} anchors", size=16))
        panels = [
            (f"Stride {stride}", part, DARKEST, anchors[level * each : (level + 1) * each])
            for level, (stride, part) in enumerate(
                zip(assignment.strides, assignment.levels, strict=True)
            )
        ]
        panels.append((word, assignment.missed, RED, []))
        for column, (name, part, colour, own) in enumerate(panels):
            left = column * step + MARGIN
            canvas.add(Text(left, top - 14, f"{name}: {part.share:.1%}", size=12))
            canvas.add(*_panel(chart, part, colour, own, (left, top, side)))
    return canvas


def _panel(
    chart: v1.TrainingChart,
    part: v1.TrainingChart.Part,
    colour: Sequence[int],
    anchors: list[v1.Anchor],
    frame: tuple[float, float, float],
) -> Iterator[Shape | Text]:
    (left, top, side), cells = frame, math.isqrt(len(chart.density))
    low, high, step = math.log2(chart.low_px), math.log2(chart.high_px), side / cells

    def along(px: float) -> float:
        return max(math.log2(px) - low, 0) / (high - low) * side

    yield Shape("rect", left, top, side, side, stroke=GRID)
    for power in range(round(low), round(high) + 1, math.ceil((high - low) / 4)):
        at, label = along(2**power), f"{2**power:g}"
        yield Text(left + at, top + side + 10, label, "middle", 11)
        yield Text(left - 4, top + side - at, label, "end", 11)
    occupied = [(place, shade) for place, shade in enumerate(chart.density) if shade]
    for (place, shade), share in zip(occupied, part.cells, strict=True):
        row, column = divmod(place, cells)
        hue = [grey + (own - grey) * share // 255 for grey, own in zip(GREY, colour, strict=True)]
        fill = blend(WHITE, hue, 0.3 + 0.7 * shade / 255)
        yield Shape("rect", left + column * step, top + side - (row + 1) * step, step, step, fill)
    for anchor in anchors:
        x, y = left + along(anchor.width), top + side - along(anchor.height)
        yield Shape("ellipse", x - 4, y - 4, 8, 8, FITTED, "white")
