"""Anchors that cross sizes with aspect ratios, as RetinaNet and region proposal networks have.

The unknowns are a few scales and a few ratios of height to width. The size in slot i is
`multiples[i] * scales[owners[i]]`, and every size is crossed with every ratio.
"""

import numpy as np

from anchorsmith.arrays import F32, F64
from anchorsmith.engine import climb
from anchorsmith.engine.compress import Table
from anchorsmith.engine.goal import Goal, Search, Solution
from anchorsmith.engine.score import best_scores

ROUNDS = 30
MOST_RATIO = 100.0
SMALLEST_SIDE_PX = 1.1
"""torchvision would round a side of 1 px or less to nothing."""


class _Grid:
    def __init__(self, goal: Goal) -> None:
        self.ratios, self.levels = goal.ratios, len(goal.strides)
        self.each = goal.anchors // (self.levels * self.ratios)
        slots = np.arange(self.levels * self.each)
        strides, steps = np.repeat(goal.strides, self.each), slots % self.each
        self.owners, self.multiples = {
            "sizes": (slots, np.ones(len(slots))),
            "scales": (steps, strides * 1.0),
            "octaves": (slots * 0, strides * 2 ** (steps / self.each)),
        }[goal.form]
        self.floors = np.zeros(self.owners.max() + 1)
        floors = np.repeat(goal.level_floors(), self.each) / self.multiples
        np.maximum.at(self.floors, self.owners, floors)

    def sizes(self, scales: F64) -> F64:
        return np.asarray(scales[self.owners] * self.multiples)

    def anchors(self, scales: F64, ratios: F64) -> F64:
        sides = np.column_stack((1 / np.sqrt(ratios), np.sqrt(ratios)))
        return (self.sizes(scales)[:, None, None] * sides).reshape(-1, 2)

    def unknowns(self, anchors: F32) -> tuple[F64, F64]:
        """The inverse of `anchors`."""
        sides, scales = anchors.astype(float), np.empty(len(self.floors))
        scales[self.owners] = np.sqrt(sides[:: self.ratios].prod(axis=1)) / self.multiples
        return scales, sides[: self.ratios, 1] / sides[: self.ratios, 0]

    def allowed(self, scales: F64, ratios: F64) -> tuple[F64, F64]:
        ratios = ratios.clip(1 / MOST_RATIO, MOST_RATIO)
        least = SMALLEST_SIDE_PX * np.sqrt(max(ratios.max(), 1 / ratios.min())) / self.multiples[0]
        return np.maximum(scales, np.maximum(self.floors, least)), ratios


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    """Start from one random quantile in each of equal slices of the boxes, and climb."""
    grid, (widths, heights, shares) = _Grid(search.goal), search.coarse.columns

    def quantiles(values: F32, count: int) -> F64:
        order = np.argsort(values, kind="stable")
        places = np.searchsorted(
            np.cumsum(shares[order]), (range(count) + random.random(count)) / count
        )
        return values[order[np.minimum(places, len(order) - 1)]].astype(float)

    scales = quantiles(np.sqrt(widths * heights), len(grid.floors))
    scales /= grid.multiples[random.integers(len(grid.multiples), size=len(scales))]
    anchors = grid.anchors(*grid.allowed(scales, quantiles(heights / widths, grid.ratios)))
    return _climb(search.coarse, search.goal, anchors.astype(np.float32), climb.FIRST_STEP, ROUNDS)


def conclude(search: Search, finalists: list[F32]) -> Solution:
    """Sizes are whole pixels; scales and ratios have three decimals."""
    goal, grid = search.goal, _Grid(search.goal)
    polished = [
        _climb(search.fine, goal, a, climb.POLISH_STEP, climb.POLISH_ROUNDS) for a in finalists
    ]
    scales, ratios = grid.unknowns(max(polished, key=lambda found: found[1])[0])
    unit = 1 if goal.form == "sizes" else 1000
    ratios = _rising(ratios, np.zeros(len(ratios)), 1000)
    scales = _rising(scales, grid.allowed(scales * 0, ratios)[0], unit)
    sizes = grid.sizes(scales).reshape(grid.levels, grid.each)
    return Solution(
        anchors=grid.anchors(scales, ratios),
        sizes=sizes.round(3).tolist(),
        scales=[] if goal.form == "sizes" else (sizes[0] / goal.strides[0]).round(6).tolist(),
        aspect_ratios=ratios.tolist(),
    )


def _climb(table: Table, goal: Goal, start: F32, step: float, rounds: int) -> tuple[F32, int]:
    """As `climb.climb`, with each unknown following the summed slopes of its anchors."""
    grid = _Grid(goal)
    scales, ratios = grid.unknowns(start)
    slopes = np.empty((goal.anchors, 2), np.int64)
    steps, heading = np.full(len(scales) + len(ratios), step), np.zeros(len(scales) + len(ratios))
    record = start, -1
    for _ in range(rounds):
        anchors = grid.anchors(scales, ratios).astype(np.float32)
        best, owner = best_scores(table.columns, anchors, goal.objective)
        score = climb.slopes(table.columns, anchors, goal.objective, best, owner, slopes)
        if score > record[1]:
            record = anchors, score
        first, second = slopes.T.reshape(2, -1, grid.ratios)
        larger, wider = (
            (first, second) if goal.objective.by_ratio else (first + second, first - second)
        )
        slope = np.append(np.bincount(grid.owners, larger.sum(axis=1)), -wider.sum(axis=0))
        factors = np.array(
            [climb.advance(value, i, heading, steps) for i, value in enumerate(slope)]
        )
        scales, ratios = scales * factors[: len(scales)], ratios * factors[len(scales) :] ** 2
        scales, ratios = grid.allowed(scales, ratios)
    return record


def _rising(values: F64, floors: F64, unit: int) -> F64:
    """Rounded to 1 / unit, with no two alike."""
    units = np.maximum(np.rint(np.sort(values) * unit), np.ceil(floors * unit - 1e-6))
    steps = np.arange(len(units))
    return np.asarray((np.maximum.accumulate(units - steps) + steps) / unit)
