"""The kernels that fit free widths and heights, by climbing the objective itself.

k-means moves a centre to the mean of its boxes, which is not where it scores best. Here a restart
seeds the anchors as k-means++ does, and then *climbs*: in each round, every anchor takes a step up
the slope of the objective. That ends on a local peak. To leave it, a *swap* moves one anchor to a
poorly fitted box and climbs again, and is kept if the objective ends higher.

`floors` has the least area of the smallest anchor, of the second smallest, and so on.
"""

import numpy as np

from anchorsmith.arrays import F32, F64, I32, Mask
from anchorsmith.engine.kernel import HEIGHT, ONE, UNIT, WEIGHT, WIDTH, ZERO, kernel
from anchorsmith.engine.score import Objective, assign, assign_into, weighted_sum

# A step is a share of a side's length.
FIRST_STEP = 0.08
LONGEST_STEP = 0.3
STEP_GROWTH = 1.2

TRIAL_ROUNDS = 10
SETTLE_ROUNDS = 20
PROMISING = int(0.002 * UNIT)
"""A swap that is this close to the record after its trial rounds gets the rest too."""


@kernel
def restart(
    table: F32, objective: Objective, floors: F32, seed_draws: F64, swap_draws: F64
) -> tuple[F32, int]:
    """Returns anchors, and their objective in fixed point.

    The draws are uniform in [0, 1): one for each anchor, and a row of two for each swap.
    """
    anchors = seed(table, objective, seed_draws)
    record = climb(table, anchors, objective, floors, FIRST_STEP, TRIAL_ROUNDS + SETTLE_ROUNDS)
    for which, where in swap_draws:
        trial = anchors.copy()
        _move_to_poor_cell(trial[int(which * len(trial))], table, anchors, objective, where)
        score = climb(table, trial, objective, floors, FIRST_STEP, TRIAL_ROUNDS)
        if score > record - PROMISING:
            score = climb(table, trial, objective, floors, FIRST_STEP / 4, SETTLE_ROUNDS)
        if score > record:
            anchors = trial
            record = score
    return anchors, record


@kernel
def seed(table: F32, objective: Objective, draws: F64) -> F32:
    """k-means++ seeding. Returns one anchor for each of the uniform `draws`."""
    anchors = np.empty((len(draws), 2), np.float32)
    for count, draw in enumerate(draws):
        _move_to_poor_cell(anchors[count], table, anchors[:count], objective, draw)
    return anchors


@kernel
def _move_to_poor_cell(
    moved: F32, table: F32, anchors: F32, objective: Objective, draw: float
) -> None:
    """Gives the anchor `moved` the size of a cell that `anchors` fit poorly."""
    scores, _ = assign(table[WIDTH], table[HEIGHT], anchors, objective)
    cell = max(draw_poor_cell(table[WEIGHT], scores, draw), 0)
    moved[WIDTH] = table[WIDTH, cell]
    moved[HEIGHT] = table[HEIGHT, cell]


@kernel
def draw_poor_cell(weights: F32, scores: F32, draw: float) -> int:
    """Returns the cell that a uniform `draw` picks, or -1 if every cell has a full score.

    As in k-means++, a cell's odds are its weight times the square of its distance, 1 - score.
    """
    running_odds = np.empty(len(scores))
    total = 0.0
    for i, score in enumerate(scores):
        distance = 1.0 - max(score, ZERO)
        total += weights[i] * distance * distance
        running_odds[i] = total
    for i, odds in enumerate(running_odds):
        if odds > draw * total:
            return i
    return -1


@kernel
def climb(
    table: F32, anchors: F32, objective: Objective, floors: F32, first_step: float, rounds: int
) -> int:
    """Improves `anchors` in place, and returns their objective in fixed point."""
    moving = anchors.copy()
    scores = np.empty(table.shape[1], np.float32)
    owners = np.empty(len(scores), np.int32)
    is_on_floor = np.zeros(len(anchors), np.bool_)
    # Each anchor has two axes, and each axis has its own direction and length of step.
    signs = np.zeros(anchors.shape)
    steps = np.full(anchors.shape, first_step)
    record = -1
    for _ in range(rounds):
        if floors[-1]:
            lift(moving, floors, is_on_floor)
        assign_into(scores, owners, table[WIDTH], table[HEIGHT], moving, objective)
        score = weighted_sum(table[WEIGHT], scores)
        for anchor in range(len(anchors)):
            anchor_w = moving[anchor, WIDTH]
            anchor_h = moving[anchor, HEIGHT]
            # A step can lead downhill, so the best round is kept and not the last.
            if score > record:
                anchors[anchor, WIDTH] = anchor_w
                anchors[anchor, HEIGHT] = anchor_h
            first, second = slopes(table, scores, owners, anchor, anchor_w, anchor_h, objective)
            # An anchor that presses on its floor slides along it.
            if is_on_floor[anchor] and objective.by_ratio:
                first = max(first, 0)
            elif is_on_floor[anchor] and first + second < 0:
                first -= second
                second = -first
            first_factor = _step(first, (anchor, 0), signs, steps)
            second_factor = _step(second, (anchor, 1), signs, steps)
            if objective.by_ratio:
                moving[anchor, WIDTH] *= first_factor * second_factor
                moving[anchor, HEIGHT] *= first_factor / second_factor
            else:
                moving[anchor, WIDTH] *= first_factor
                moving[anchor, HEIGHT] *= second_factor
        record = max(record, score)
    return record


@kernel
def slopes(
    table: F32,
    scores: F32,
    owners: I32,
    anchor: int,
    anchor_w: float,
    anchor_h: float,
    objective: Objective,
) -> tuple[int, int]:
    """Returns the objective's slopes along the two axes of one anchor, in fixed point.

    For IoU, the axes are log width and log height. For the ratio score they are the diagonals, log
    area and log aspect, because its ridges run along those.
    """
    anchor_area = anchor_w * anchor_h
    first = second = np.int32(0)
    for i in range(len(scores)):
        w = table[WIDTH, i]
        h = table[HEIGHT, i]
        score = scores[i]
        pull = table[WEIGHT, i] * UNIT * score
        pull = pull if owners[i] == np.int32(anchor) else ZERO
        if objective.by_ratio:
            along_first = pull if w * h > anchor_area else -pull
            along_second = pull if w * anchor_h > h * anchor_w else -pull
        else:
            # Growing a side adds overlap only where the box is longer, and always adds area.
            gained = pull * (ONE + score)
            lost = gained * (anchor_area / (w * h + anchor_area))
            along_first = (gained if w > anchor_w else ZERO) - lost
            along_second = (gained if h > anchor_h else ZERO) - lost
        first = np.int32(first + np.int32(along_first))
        second = np.int32(second + np.int32(along_second))
    return int(first), int(second)


@kernel
def _step(slope: float, axis: tuple[int, int], signs: F64, steps: F64) -> float:
    """Returns the factor by which to move along one axis.

    The objective has a kink at every box, so only the sign of the slope is used, as in Rprop. The
    step grows while the sign holds, and halves when it turns.
    """
    sign = np.sign(slope)
    agreement = sign * signs[axis]
    step: float = steps[axis]
    if agreement > 0:
        step = min(step * STEP_GROWTH, LONGEST_STEP)
    elif agreement < 0:
        step /= 2
    signs[axis] = sign
    steps[axis] = step
    if sign == 0:
        return 1
    return 1 + step if sign > 0 else 1 / (1 + step)


@kernel
def lift(anchors: F32, floors: F32, is_on_floor: Mask) -> None:
    """Scales up each anchor whose area is under the floor for its rank, and marks those on it."""
    areas = anchors[:, WIDTH] * anchors[:, HEIGHT]
    for anchor, area in enumerate(areas):
        rank = 0
        for other, other_area in enumerate(areas):
            rank += (other_area, other) < (area, anchor)
        is_on_floor[anchor] = area < floors[rank] * 1.0001
        factor = np.sqrt(max(floors[rank] / area, ONE))
        anchors[anchor, WIDTH] *= factor
        anchors[anchor, HEIGHT] *= factor
