"""Which training boxes a trainer serves with some anchors.

A box is within an anchor's *reach* by one of two rules: the ratio of their sides, or their IoU with
the anchor where it really stands on its grid. A box that some anchor reaches is *served*.

A `table` has rows of widths, heights and weights. For the rule on the grid it has two more rows for
each level: how far each box's centre is from the nearest anchor's, across and down.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, Mask
from anchorsmith.engine.augment import TrainingBoxes
from anchorsmith.engine.climb import IOU, ZERO, Objective, pair_score
from anchorsmith.engine.gains import Coverage
from anchorsmith.engine.kernel import kernel
from anchorsmith.engine.score import best_scores

HALF = np.float32(0.5)


class Rule(NamedTuple):
    on_grid: bool
    threshold: float


@dataclass(frozen=True)
class Trainer:
    """How a model gives boxes to its anchors."""

    rule: Rule
    levels: I32
    """The level of each anchor."""
    cells: F64
    """(levels, 2): the width and height of a cell of each level's grid."""
    mid_cell: bool = False
    """Whether anchors stand in the middle of their cells, and not at the corner."""
    least_iou: float = 0.0
    """For the rule on the grid: a box under this does not even get its best anchor."""
    best_anchor: bool = False
    """Whether it gives each box to the anchor with the best IoU, however poor."""
    also_from_iou: float = 1.0
    """With `best_anchor`: an anchor with a higher IoU than this gets the box too."""
    most_growth: float = 0.0
    """With `best_anchor`: if set, a prediction is at most this many times its anchor."""
    unmasked: F64 = field(default_factory=lambda: np.empty((0, 2)))
    """With `best_anchor`: anchors that compete for boxes and are on no level."""


class Assignment:
    """A trainer's view of some training boxes, on which any anchors can be tried."""

    def __init__(self, boxes: TrainingBoxes, trainer: Trainer) -> None:
        self.boxes = boxes
        self.trainer = trainer
        rows = [boxes.sizes, boxes.weights[None].astype(np.float32)]
        if trainer.rule.on_grid:
            for cell in trainer.cells[:, :, None].astype(np.float32):
                in_cells = boxes.centres / cell - HALF * trainer.mid_cell
                rows.append(np.abs(in_cells - np.rint(in_cells)) * cell)
        self.table = np.vstack(rows)
        self._seen = self._by_group(np.ones(len(boxes.groups), bool))

    def coverage(self, anchors: F64) -> Coverage:
        trainer = self.trainer
        reach = np.zeros((len(trainer.cells), self.table.shape[1]), np.float32)
        for (a, b), level in zip(anchors.astype(np.float32), trainer.levels, strict=True):
            extend_reach(self.table, a, b, level, trainer.rule.on_grid, reach[level])
        by_level = reach > trainer.rule.threshold
        is_assigned: Any = True
        if trainer.least_iou:
            is_assigned = reach.max(axis=0) >= trainer.least_iou
        if trainer.best_anchor:
            is_assigned, by_level = self._with_best_anchors(anchors, by_level.any(axis=0))
        served = self._by_group(by_level.any(axis=0))
        assigned = self._seen if is_assigned is True else self._by_group(is_assigned)
        return Coverage(self.boxes.counts, self._seen, served, assigned, by_level)

    def _with_best_anchors(self, anchors: F64, is_reached: Any) -> tuple[Mask, Mask]:
        """Returns whether each box gets an anchor that is on a level, and which level serves it."""
        trainer, sizes = self.trainer, self.boxes.sizes
        best, owner = best_scores(sizes, anchors, IOU)
        rival, _ = best_scores(sizes, trainer.unmasked, IOU)
        is_assigned = (best >= rival) | (best > trainer.also_from_iou)
        is_served = is_assigned & is_reached
        if trainer.most_growth:
            is_served &= (sizes < trainer.most_growth * anchors[owner].T).all(axis=0)
        levels = np.arange(len(trainer.cells))[:, None]
        return is_assigned, (trainer.levels[owner] == levels) & is_served

    def _by_group(self, is_counted: Any) -> F64:
        totals = np.zeros(self.boxes.counts.shape)
        add_by_group(self.boxes.groups, self.boxes.weights, is_counted, totals.ravel())
        return totals


@kernel
def add_by_group(groups: I32, weights: F64, is_counted: Mask, totals: F64) -> None:
    """The draws of a group are adjacent and weigh the same, so only a count is kept meanwhile."""
    count = 0
    for i in range(len(groups)):
        count += is_counted[i]
        if i + 1 == len(groups) or groups[i + 1] != groups[i]:
            totals[groups[i]] = count * weights[i]
            count = 0


@kernel
def extend_reach(
    table: F32, a: float, b: float, level: np.int32, on_grid: bool, reach: F32
) -> None:
    """Raises each box's `reach` to what the anchor a x b on that level has of it."""
    widths, heights = table[0], table[1]
    if not on_grid:
        for i in range(len(reach)):
            reach[i] = max(reach[i], pair_score(widths[i], heights[i], a, b, Objective(True, 0.0)))
        return
    across, down = table[3 + 2 * level], table[4 + 2 * level]
    for i in range(len(reach)):
        w, h = widths[i], heights[i]
        wide = max(min(min(w, a), (w + a) * HALF - across[i]), ZERO)
        overlap = wide * max(min(min(h, b), (h + b) * HALF - down[i]), ZERO)
        reach[i] = max(reach[i], overlap / (w * h + a * b - overlap))
