"""The kernels of one restart: assign, climb, seed and swap.

They share a file because numba's cache notices a change only in the file of the kernel called.

`table` is (3, n) float32: widths, heights and shares. `anchors` is (k, 2) float32. `floors` holds
the least area of the smallest anchor, of the second smallest, and so on.
"""

from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, Mask
from anchorsmith.engine.kernel import kernel

UNIT = np.float32(2**29)
"""A score of 1 in fixed point."""

ZERO, ONE = np.float32(0), np.float32(1)
GROW, SHRINK, LONGEST_STEP = 1.2, 0.5, 0.3
FIRST_STEP = 0.08
TRIAL_ROUNDS, SETTLE_ROUNDS = 10, 20
POLISH_STEP, POLISH_ROUNDS = 0.02, 40
PROMISING = int(0.002 * UNIT)


class Objective(NamedTuple):
    """How a box is scored against an anchor."""

    by_ratio: bool
    """By the ratio of their sides, and not by IoU."""
    cutoff: float
    """A score up to this counts as 0."""


IOU = Objective(False, 0.0)


def fitness(anchor_t: float) -> Objective:
    return Objective(True, 1 / anchor_t)


@kernel
def pair_score(w: float, h: float, a: float, b: float, objective: Objective) -> float:
    if objective.by_ratio:
        return min(min(w, a) / max(w, a), min(h, b) / max(h, b))
    overlap = min(w, a) * min(h, b)
    return overlap / (w * h + a * b - overlap)


@kernel
def assign(
    widths: F32, heights: F32, anchors: F32, objective: Objective, best: F32, owner: I32
) -> None:
    """Fill in each size's best score and the anchor that gives it; a tie goes to the first."""
    best[:] = -ONE
    for j in range(len(anchors)):
        a, b, index = anchors[j, 0], anchors[j, 1], np.int32(j)
        for i in range(len(widths)):
            score = pair_score(widths[i], heights[i], a, b, objective)
            before, holder = best[i], owner[i]
            owner[i] = index if score > before else holder
            best[i] = max(score, before)
    if objective.by_ratio:
        for i in range(len(widths)):
            best[i] = best[i] if best[i] > np.float32(objective.cutoff) else ZERO


@kernel
def slopes(table: F32, anchors: F32, objective: Objective, best: F32, owner: I32, out: I64) -> int:
    """Fill in the objective's slope along each anchor's two axes, and return the objective.

    The axes are log width and log height for IoU. For the ratio score they are the diagonals, log
    area and log aspect, because its ridges run along those. All values are in fixed point.
    """
    widths, heights, shares = table[0], table[1], table[2]
    for j in range(len(anchors)):
        a, b, index = anchors[j, 0], anchors[j, 1], np.int32(j)
        first = second = np.int32(0)
        for i in range(len(widths)):
            w, h, score = widths[i], heights[i], best[i]
            gain = shares[i] * UNIT * score
            gain = gain if owner[i] == index else ZERO
            if objective.by_ratio:
                along_first = gain if w * h > a * b else -gain
                along_second = gain if w * b > h * a else -gain
            else:
                grown = gain * (ONE + score)
                wasted = grown * (a * b / (w * h + a * b))
                along_first = (grown if w > a else ZERO) - wasted
                along_second = (grown if h > b else ZERO) - wasted
            first = np.int32(first + np.int32(along_first))
            second = np.int32(second + np.int32(along_second))
        out[j, 0], out[j, 1] = first, second
    total = np.int32(0)
    for i in range(len(widths)):
        total = np.int32(total + np.int32(shares[i] * UNIT * best[i]))
    return int(total)


@kernel
def advance(slope: float, axis: int, heading: F64, steps: F64) -> float:
    """The factor by which to move along one axis.

    The objective has a kink at every box, so only the sign of the slope is used. Each axis has its
    own step, which grows while the sign holds and halves when it turns.
    """
    sign = np.sign(slope)
    if sign * heading[axis] > 0:
        steps[axis] = min(steps[axis] * GROW, LONGEST_STEP)
    elif sign * heading[axis] < 0:
        steps[axis] *= SHRINK
    heading[axis] = sign
    return float(1 + steps[axis] if sign > 0 else 1 / (1 + steps[axis]) if sign < 0 else 1)


@kernel
def lift(anchors: F32, floors: F32, pinned: Mask) -> None:
    """Scale up each anchor whose area is under the floor for its rank, and mark those on it."""
    areas = anchors[:, 0] * anchors[:, 1]
    for j in range(len(anchors)):
        rank = 0
        for other in range(len(anchors)):
            rank += areas[other] < areas[j] or (areas[other] == areas[j] and other < j)
        pinned[j] = areas[j] < floors[rank] * 1.0001
        factor = np.sqrt(max(floors[rank] / areas[j], ONE))
        anchors[j, 0] *= factor
        anchors[j, 1] *= factor


@kernel
def climb(
    table: F32, anchors: F32, objective: Objective, floors: F32, step: float, rounds: int
) -> int:
    """Improve `anchors` in place and return their objective."""
    best, owner = np.empty(table.shape[1], np.float32), np.empty(table.shape[1], np.int32)
    slope = np.empty((len(anchors), 2), np.int64)
    heading, steps = np.zeros(anchors.size), np.full(anchors.size, step)
    moving, pinned = anchors.copy(), np.zeros(len(anchors), np.bool_)
    record = -1
    for _ in range(rounds):
        if floors[-1]:
            lift(moving, floors, pinned)
        assign(table[0], table[1], moving, objective, best, owner)
        score = slopes(table, moving, objective, best, owner, slope)
        for j in range(len(anchors)):
            if score > record:
                anchors[j, 0], anchors[j, 1] = moving[j, 0], moving[j, 1]
            first, second = float(slope[j, 0]), float(slope[j, 1])
            # An anchor that presses on its floor slides along it.
            if pinned[j] and objective.by_ratio:
                first = max(first, 0.0)
            elif pinned[j] and first + second < 0:
                first, second = first - second, second - first
            one = advance(first, 2 * j, heading, steps)
            other = advance(second, 2 * j + 1, heading, steps)
            moving[j, 0] *= one * other if objective.by_ratio else one
            moving[j, 1] *= one / other if objective.by_ratio else other
        record = max(record, score)
    return record


@kernel
def badly_served(weights: F32, scores: F32, draw: float) -> int:
    """The cell that a `draw` in [0, 1) picks, with odds of weight x (1 - score) squared; or -1."""
    odds = np.empty(len(scores))
    total = 0.0
    for i in range(len(scores)):
        distance = 1.0 - max(scores[i], ZERO)
        total += weights[i] * distance * distance
        odds[i] = total
    for i in range(len(scores)):
        if odds[i] > draw * total:
            return i
    return -1


@kernel
def draw_badly_served(table: F32, anchors: F32, objective: Objective, draw: float) -> int:
    best, owner = np.empty(table.shape[1], np.float32), np.empty(table.shape[1], np.int32)
    assign(table[0], table[1], anchors, objective, best, owner)
    return max(badly_served(table[2], best, draw), 0)


@kernel
def seed(table: F32, objective: Objective, draws: F64) -> F32:
    """k-means++ seeding: one anchor for each of the uniform `draws`."""
    anchors = np.empty((len(draws), 2), np.float32)
    for j in range(len(draws)):
        cell = draw_badly_served(table, anchors[:j], objective, draws[j])
        anchors[j, 0], anchors[j, 1] = table[0, cell], table[1, cell]
    return anchors


@kernel
def restart(
    table: F32, objective: Objective, floors: F32, seed_draws: F64, swap_draws: F64
) -> tuple[F32, int]:
    """Seed and climb; then for each pair of `swap_draws`, try one anchor somewhere else."""
    anchors = seed(table, objective, seed_draws)
    record = climb(table, anchors, objective, floors, FIRST_STEP, TRIAL_ROUNDS + SETTLE_ROUNDS)
    for swap in range(len(swap_draws)):
        trial = anchors.copy()
        moved = int(swap_draws[swap, 0] * len(trial))
        cell = draw_badly_served(table, anchors, objective, swap_draws[swap, 1])
        trial[moved, 0], trial[moved, 1] = table[0, cell], table[1, cell]
        score = climb(table, trial, objective, floors, FIRST_STEP, TRIAL_ROUNDS)
        if score > record - PROMISING:
            score = climb(table, trial, objective, floors, FIRST_STEP / 4, SETTLE_ROUNDS)
        if score > record:
            anchors, record = trial, score
    return anchors, record
