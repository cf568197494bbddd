"""A square plot of widths and heights on log axes, as both pictures of box sizes have it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from anchorsmith import v1
from anchorsmith.results.report.canvas import Shape


@dataclass(frozen=True)
class SizePlot:
    chart: v1.Charts | v1.TrainingChart
    left: float
    top: float
    side: float

    def point(self, width: float, height: float) -> tuple[float, float]:
        return self.left + self._along(width), self.top + self.side - self._along(height)

    def ticks(self, most: int) -> Iterator[tuple[str, float, float]]:
        """For some powers of two: the label, its x on the width axis, and its y on the other."""
        low = math.log2(self.chart.low_px)
        high = math.log2(self.chart.high_px)
        for power in range(round(low), round(high) + 1, math.ceil((high - low) / most)):
            yield f"{2**power:g}", *self.point(2**power, 2**power)

    def occupied(self) -> list[tuple[int, int]]:
        """The place and the shade of each cell that holds boxes."""
        return [(place, shade) for place, shade in enumerate(self.chart.density) if shade]

    def cell(self, place: int, colour: str) -> Shape:
        cells = math.isqrt(len(self.chart.density))
        row, column = divmod(place, cells)
        step = self.side / cells
        x = self.left + column * step
        y = self.top + self.side - (row + 1) * step
        return Shape("rect", x, y, step, step, colour)

    def _along(self, px: float) -> float:
        low = math.log2(self.chart.low_px)
        high = math.log2(self.chart.high_px)
        return max(math.log2(px) - low, 0) / (high - low) * self.side
