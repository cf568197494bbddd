"""Anchors that cross sizes with aspect ratios, as RetinaNet and region proposal networks have.

The *unknowns* are a few scales and then a few ratios of height to width. The size in slot i is
`multiples[i] * scales[owners[i]]`, and every size is crossed with every ratio.
"""

from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I64
from anchorsmith.engine.assignment import Rule, add_anchor, worth
from anchorsmith.engine.climb import UNIT, Objective
from anchorsmith.engine.goal import Goal, Search, Solution
from anchorsmith.engine.kernel import kernel

FIRST_STEP, POLISH_STEP, LAST_STEP = 0.3, 0.05, 0.02
MOST_SWEEPS = 12
MOST_RATIO = 100.0
SMALLEST_SIDE_PX = 1.1
"""torchvision would round a side of 1 px or less to nothing."""
LEAST_GAIN = int(0.004 * UNIT)
"""An unknown whose change gains less goes back to what it was."""


class Terms(NamedTuple):
    owners: I64
    multiples: F64
    slots_a_level: int
    ratios: int
    even_sides: bool
    must_rise: bool
    """Whether each level's sizes are to stay above those of the level before."""
    rule: Rule
    objective: Objective
    match_weight: float


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    """Shift the sizes to start among the small boxes, draw a ratio from each slice, and climb."""
    terms, (widths, heights, shares) = _terms(search.goal), search.coarse.columns[:3]

    def quantiles(values: F32, places: F64) -> F64:
        order = np.argsort(values, kind="stable")
        found = np.searchsorted(np.cumsum(shares[order]), places)
        return values[order[np.minimum(found, len(order) - 1)]].astype(float)

    unknowns, count = _start(search.goal), terms.ratios
    (smallest,) = quantiles(np.sqrt(widths * heights), random.random(1) / 3)
    unknowns[:-count] *= smallest / (unknowns[0] * terms.multiples[0])
    unknowns[-count:] = quantiles(heights / widths, (range(count) + random.random(count)) / count)
    score = climb(search.coarse.columns, unknowns, terms, FIRST_STEP)
    return unknowns.astype(np.float32), score


def conclude(search: Search, finalists: list[F32]) -> list[Solution]:
    """The best, polished; then the same, ever nearer to the anchors in use."""
    goal, terms, table = search.goal, _terms(search.goal), search.fine.columns
    start = _start(goal)
    best = max((each.astype(float) for each in finalists), key=lambda u: worth_of(table, u, terms))
    record = climb(table, best, terms, POLISH_STEP)
    for members in _interchangeable(goal):
        best[members] = np.sort(best[members])
    places = np.arange(len(best))
    # Sizes must keep rising, so one may be able to go back only with all that follow it.
    tails = [
        (places >= first) & (places < len(best) - goal.ratios) for first in places[: -goal.ratios]
    ]
    for back in (*tails, *(places == place for place in places[::-1])):
        trial = np.where(back, start, best)
        if (reached := worth_of(table, trial, terms)) > record - LEAST_GAIN:
            best, record = trial, reached
    return [
        _solution(_rounded(start * (best / start) ** part, start, goal), goal, 1)
        for part in (1, 0.5, 0.25)
    ]


def unchanged(goal: Goal) -> Solution:
    return _solution(_start(goal), goal, 0)


def _terms(goal: Goal) -> Terms:
    each, trainer = goal.anchors // (len(goal.strides) * goal.ratios), goal.for_trainer()
    slots = np.arange(len(goal.strides) * each)
    strides, steps = np.repeat(goal.strides, each), slots % each
    owners, multiples = {
        "sizes": (slots, np.ones(len(slots))),
        "scales": (steps, strides * 1.0),
        "octaves": (slots * 0, strides * 2 ** (steps / each)),
    }[goal.form]
    return Terms(
        owners,
        multiples,
        each,
        goal.ratios,
        trainer.even_sides,
        goal.form == "sizes"
        and bool((np.diff(trainer.start[:: goal.ratios].prod(axis=1)) > 0).all()),
        trainer.rule,
        goal.objective,
        trainer.match_weight,
    )


def _start(goal: Goal) -> F64:
    """The unknowns of the anchors that the search starts from."""
    terms, anchors = _terms(goal), goal.for_trainer().start
    scales = np.empty(terms.owners.max() + 1)
    scales[terms.owners] = np.sqrt(anchors[:: goal.ratios].prod(axis=1)) / terms.multiples
    return np.append(scales, anchors[: goal.ratios, 1] / anchors[: goal.ratios, 0]).round(6)


def _interchangeable(goal: Goal) -> list[I64]:
    """The groups of unknowns whose order means nothing."""
    owners = _terms(goal).owners
    by_level = np.unique(owners.reshape(len(goal.strides), -1), axis=0)
    return [*map(np.unique, by_level), owners.max() + 1 + np.arange(goal.ratios)]


def _rounded(unknowns: F64, start: F64, goal: Goal) -> F64:
    """New sizes are whole pixels, and new scales and ratios have three decimals. None repeats."""
    units = np.full(len(unknowns), 1000)
    units[: -goal.ratios] = 1 if goal.form == "sizes" else 1000
    rounded = np.where(unknowns == start, start, np.ceil(unknowns * units - 0.25) / units)
    for members in _interchangeable(goal):
        rounded[members] = np.sort(rounded[members])
        for place in members[1:]:
            if rounded[place] <= rounded[place - 1]:
                rounded[place] = round(rounded[place - 1] + 1 / units[place], 6)
    return rounded


def _solution(unknowns: F64, goal: Goal, changes: int) -> Solution:
    terms = _terms(goal)
    sizes = (unknowns[terms.owners] * terms.multiples).reshape(len(goal.strides), -1)
    return Solution(
        anchors=anchors_of(unknowns, terms),
        sizes=sizes.round(4).tolist(),
        scales=[] if goal.form == "sizes" else (sizes[0] / goal.strides[0]).round(6).tolist(),
        aspect_ratios=unknowns[-goal.ratios :].tolist(),
        changes=changes,
    )


@kernel
def anchors_of(unknowns: F64, terms: Terms) -> F64:
    """(k, 2), as the detector generates them."""
    anchors = np.empty((len(terms.owners) * terms.ratios, 2))
    for j in range(len(anchors)):
        slot, root = j // terms.ratios, np.sqrt(unknowns[j % terms.ratios - terms.ratios])
        size = unknowns[terms.owners[slot]] * terms.multiples[slot]
        for side, length in enumerate((size / root, size * root)):
            anchors[j, side] = (
                max(np.rint(length / 2), 1) * 2 if terms.even_sides else np.rint(length * 100) / 100
            )
    return anchors


@kernel
def worth_of(table: F32, unknowns: F64, terms: Terms) -> int:
    each = terms.slots_a_level
    for first in range(each, len(terms.owners) if terms.must_rise else 0, each):
        if unknowns[first : first + each].min() < unknowns[first - each : first].max():
            return -1
    anchors, best = anchors_of(unknowns, terms), np.zeros((2, table.shape[1]), np.float32)
    for j in range(len(anchors)):
        a, b, level = (
            np.float32(anchors[j, 0]),
            np.float32(anchors[j, 1]),
            j // (terms.ratios * terms.slots_a_level),
        )
        add_anchor(table, a, b, np.int32(level), terms.rule, terms.objective, best)  # type: ignore[arg-type]
    return worth(table, best, terms.rule, terms.objective, terms.match_weight)


@kernel
def climb(table: F32, unknowns: F64, terms: Terms, first_step: float) -> int:
    """Improve `unknowns` in place. Each has its own step, which halves when neither way gains."""
    _allow(unknowns, terms)
    record, steps = worth_of(table, unknowns, terms), np.full(len(unknowns), first_step)
    for _ in range(MOST_SWEEPS):
        for place in range(len(unknowns)):
            for _ in range(2 if abs(steps[place]) >= LAST_STEP else 0):
                trial, factor = unknowns.copy(), 1 + abs(steps[place])
                trial[place] *= factor if steps[place] > 0 else 1 / factor
                _allow(trial, terms)
                reached = worth_of(table, trial, terms)
                if reached > record:
                    record = reached
                    for each in range(len(trial)):
                        unknowns[each] = trial[each]
                    break
                steps[place] *= -1
            else:
                steps[place] /= 2
    return record


@kernel
def _allow(unknowns: F64, terms: Terms) -> None:
    longest = 1.0
    for place in range(len(unknowns) - terms.ratios, len(unknowns)):
        unknowns[place] = min(max(unknowns[place], 1 / MOST_RATIO), MOST_RATIO)
        longest = max(longest, unknowns[place], 1 / unknowns[place])
    for place in range(len(unknowns) - terms.ratios):
        unknowns[place] = max(
            unknowns[place], SMALLEST_SIDE_PX * np.sqrt(longest) / terms.multiples[0]
        )
