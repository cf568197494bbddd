"""Which training boxes get a positive from some anchors.

An anchor's *reach* for a box is a score from 0 to 1, by one of two rules. By ratio, as in YOLOv5,
it is the ratio score. On the grid, as in RetinaNet, it is the IoU with the anchor where that really
stands, in the nearest cell of its level. A box is *served* if some reach is over the threshold.

Darknet's rule comes on top of that by ratio: a box goes to the anchor with the best IoU, however
poor. Such a box is *assigned*, and is served only if it is also within reach.

For the rule on the grid, a table has two more rows for each level: how far each box's centre is
from that of the level's nearest anchor, across and down.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anchorsmith.arrays import F32, F64, I32, Floats, Mask
from anchorsmith.engine.augment import TrainingBoxes
from anchorsmith.engine.gains import Coverage
from anchorsmith.engine.kernel import HALF, HEIGHT, WIDTH, ZERO, kernel
from anchorsmith.engine.score import IOU, best_scores, pair_score

NO_ANCHORS = np.empty((0, 2))


@dataclass(frozen=True)
class Matcher:
    """Some training boxes, and a model's way to give them to anchors. Any anchors can be tried."""

    boxes: TrainingBoxes
    on_grid: bool
    threshold: float
    levels: I32
    """The level of each anchor."""
    strides: F64
    """(levels, 2): the width and height of a cell of each level's grid."""
    mid_cell: bool = False
    """Whether anchors stand in the middle of their cells, and not at the corner."""
    least_iou: float = 0.0
    """For the rule on the grid: a box under this does not even get its best anchor."""
    best_anchor: bool = False
    """Whether Darknet's rule applies."""
    also_from_iou: float = 1.0
    """With `best_anchor`: an anchor with a higher IoU than this gets the box too."""
    most_growth: float = 0.0
    """With `best_anchor`: if set, a prediction is at most this many times its anchor."""

    @cached_property
    def table(self) -> F32:
        """A column for each training box. The weights are in annotated boxes."""
        boxes = self.boxes
        rows: list[Floats] = [boxes.sizes, boxes.weights]
        if self.on_grid:
            for stride in self.strides[:, :, None].astype(np.float32):
                in_cells = boxes.centres / stride - HALF * self.mid_cell
                rows.append(np.abs(in_cells - np.rint(in_cells)) * stride)
        return np.vstack(rows, dtype=np.float32)

    def coverage(self, anchors: F64, unmasked: F64 = NO_ANCHORS) -> Coverage:
        """With `best_anchor`, the `unmasked` anchors compete for boxes but are on no level."""
        sizes = self.boxes.sizes
        reach = np.zeros((len(self.strides), sizes.shape[1]), np.float32)
        for (w, h), level in zip(anchors.astype(np.float32), self.levels, strict=True):
            extend_reach(self.table, w, h, level, self.on_grid, reach[level])
        by_level = reach > self.threshold
        is_served = np.asarray(by_level.any(axis=0))

        assigned = self._seen
        if self.least_iou:
            assigned = self._by_group(reach.max(axis=0) >= self.least_iou)
        if self.best_anchor:
            ious, owners = best_scores(sizes, anchors, IOU)
            unmasked_ious, _ = best_scores(sizes, unmasked, IOU)
            is_assigned = (ious >= unmasked_ious) | (ious > self.also_from_iou)
            assigned = self._by_group(is_assigned)
            is_served &= is_assigned
            if self.most_growth:
                is_served &= (sizes < self.most_growth * anchors[owners].T).all(axis=0)
            each_level = np.arange(len(reach))[:, None]
            by_level = (self.levels[owners] == each_level) & is_served
        served = self._by_group(is_served)
        return Coverage(self.boxes.counts, self._seen, served, assigned, by_level)

    @cached_property
    def _seen(self) -> F64:
        return self._by_group(np.ones_like(self.boxes.groups, bool))

    def _by_group(self, is_counted: Mask) -> F64:
        """Returns (classes, bands): how many annotated boxes the counted ones stand for."""
        boxes = self.boxes
        totals = np.zeros(boxes.counts.shape)
        _add_by_group(boxes.groups, boxes.weights, is_counted, totals.ravel())
        return totals


@kernel
def _add_by_group(groups: I32, weights: F64, is_counted: Mask, totals: F64) -> None:
    """The draws of a group are adjacent and weigh the same, so they need only be counted."""
    count = 0
    for i, group in enumerate(groups):
        count += is_counted[i]
        if i + 1 == len(groups) or groups[i + 1] != group:
            totals[group] = count * weights[i]
            count = 0


@kernel
def extend_reach(
    table: F32, anchor_w: float, anchor_h: float, level: np.int32, on_grid: bool, reach: F32
) -> None:
    """Raises each box's `reach` to that of one more anchor, where that is higher."""
    widths = table[WIDTH]
    heights = table[HEIGHT]
    if not on_grid:
        for i in range(len(reach)):
            score = pair_score(widths[i], heights[i], anchor_w, anchor_h, by_ratio=True)
            reach[i] = max(reach[i], score)
        return
    row = 3 + 2 * level
    across = table[row]
    down = table[row + 1]
    for i in range(len(reach)):
        w = widths[i]
        h = heights[i]
        overlap = _shared_length(w, anchor_w, across[i]) * _shared_length(h, anchor_h, down[i])
        reach[i] = max(reach[i], overlap / (w * h + anchor_w * anchor_h - overlap))


@kernel
def _shared_length(one: float, other: float, apart: float) -> float:
    """Of two lengths on one axis, whose centres are so far apart."""
    return max(min(one, other, (one + other) * HALF - apart), ZERO)  # type: ignore[return-value]
