"""The picture of the boxes that a trainer sees: a row for each set of anchors, with a panel for
each level and one for the boxes that no level serves."""

from collections.abc import Iterator, Sequence
from itertools import islice

from anchorsmith import v1
from anchorsmith.results.phrases import anchors_of, word_for_missed
from anchorsmith.results.report.canvas import Canvas, Shape, Text, blend
from anchorsmith.results.report.pictures import DARKEST, FITTED, GRID
from anchorsmith.results.report.plot import SizePlot

WIDTH = 1080
MARGIN = 40
LARGEST_PANEL = 230
WHITE = (255, 255, 255)
GREY = (150, 160, 170)
RED = (201, 42, 42)


def by_level(result: v1.AnchorSet) -> Canvas:
    chart = result.charts.training
    word = word_for_missed(result.spec).capitalize()
    rows = [(result.baseline.title, chart.current, list(result.baseline.anchors))]
    if chart.HasField("fitted"):
        rows.append(("New", chart.fitted, anchors_of(result)))
    step = WIDTH / (1 + max(len(assignment.levels) for _, assignment, _ in rows))
    side = min(step - MARGIN - 4, LARGEST_PANEL)
    canvas = Canvas(WIDTH, round(len(rows) * (side + 84)), "The training boxes of each level")
    for row, (title, assignment, anchors) in enumerate(rows):
        top = row * (side + 84) + 52
        counts = [len(level.anchors) for level in result.levels]
        if (sum(counts), len(counts)) != (len(anchors), len(assignment.levels)):
            # The anchors in use have another layout than the new ones.
            counts = [len(anchors) // len(assignment.levels)] * len(assignment.levels)
        remaining = iter(anchors)
        canvas.add(Text(0, top - 40, f"{title} anchors", size=16))
        panels = [
            (f"Stride {stride}", part, DARKEST, list(islice(remaining, count)))
            for stride, part, count in zip(
                assignment.strides, assignment.levels, counts, strict=True
            )
        ]
        panels.append((word, assignment.missed, RED, []))
        for column, (name, part, colour, own) in enumerate(panels):
            left = column * step + MARGIN
            canvas.add(Text(left, top - 14, f"{name}: {part.share:.1%}", size=12))
            canvas.add(*_panel(SizePlot(chart, left, top, side), part, colour, own))
    return canvas


def _panel(
    plot: SizePlot, part: v1.TrainingChart.Part, colour: Sequence[int], anchors: list[v1.Anchor]
) -> Iterator[Shape | Text]:
    yield Shape("rect", plot.left, plot.top, plot.side, plot.side, stroke=GRID)
    for label, x, y in plot.ticks(4):
        yield Text(x, plot.top + plot.side + 10, label, "middle", 11)
        yield Text(plot.left - 4, y, label, "end", 11)
    for (place, shade), share in zip(plot.occupied(), part.cells, strict=True):
        hue = [grey + (own - grey) * share // 255 for grey, own in zip(GREY, colour, strict=True)]
        yield plot.cell(place, blend(WHITE, hue, 0.3 + 0.7 * shade / 255))
    for anchor in anchors:
        x, y = plot.point(anchor.width, anchor.height)
        yield Shape("ellipse", x - 4, y - 4, 8, 8, FITTED, "white")
