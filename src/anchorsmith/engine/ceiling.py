"""A proven upper bound on the score of any k anchors. docs/ceiling.md has the proof.

Give each box any *price*. An anchor's *surplus* is the mean over boxes of how far its score exceeds
the price. No k anchors score more than the mean price plus k times the greatest surplus. Prices are
tuned by heuristics, which affect only how tight the bound is. The greatest surplus is bounded
rigorously, by branch and bound on the exact sizes.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I64
from anchorsmith.engine.compress import compress, distinct
from anchorsmith.engine.kernel import HEIGHT, UNIT, WEIGHT, WIDTH, ZERO, kernel
from anchorsmith.engine.score import IOU, Objective, above_cutoff, best_scores, pair_score

PRICE_CELLS = 3072
PROBES = 384
ROUNDS = 3000
MOST_SIZES = 1_000_000
SLACK = 0.0005
"""The branching stops once the bound is this close to the best that these prices can give."""
MOST_WORK = 10_000_000_000
"""Or once it has scored this many sizes, or up to twice that for many: looser, and still true."""
FLOAT_ERROR = 2e-6
"""More than float32 can lose in one score."""

Rectangle = tuple[float, float, float, float]
"""A range of anchors: the least width and height, and then the greatest."""
LOW_W, LOW_H, HIGH_W, HIGH_H = range(4)


class PricedCells(NamedTuple):
    """The exact sizes, gathered into cells that each have one price."""

    table: F32
    """The sizes, cell by cell. Their weights add up to 1 within each cell."""
    starts: I64
    """Where each cell starts in the table, and where the last one ends."""
    hulls: F32
    """(4, cells): the rectangle around each cell's sizes."""
    prices: F32
    weights: F64


def ceiling(sizes: F32, anchors: F64, objective: Objective) -> float:
    """Returns the bound for as many anchors as `anchors` has. Good ones help to find prices."""
    exact, growth = _coarsened(sizes)
    objective = objective._replace(cutoff=objective.cutoff / growth)
    cells = _priced_cells(exact, anchors, objective)
    k = len(anchors)
    most_work = int(MOST_WORK * (1 + exact.shape[1] / MOST_SIZES))
    surplus = greatest_surplus(cells, objective, SLACK / k, most_work)
    mean_price = math.fsum(cells.weights * cells.prices)
    bound = (mean_price + k * (surplus + FLOAT_ERROR)) * growth
    return min(math.ceil((bound + FLOAT_ERROR) * 1e4) / 1e4, 1.0)


def _coarsened(sizes: F32) -> tuple[F32, float]:
    """Returns a table of the distinct sizes, which are rounded if there are too many. With it comes
    the greatest factor by which that can have lowered a score."""
    ones = np.ones(sizes.shape[1], np.int32)
    table = distinct(sizes, ones)
    growth = 1.0
    for kept_bits in range(10, 0, -1):
        if table.shape[1] <= MOST_SIZES:
            break
        # A float32 has 23 bits of fraction. A side goes to the middle of those that it joins.
        dropped = 23 - kept_bits
        middles = (sizes.view(np.int32) >> dropped << dropped) + (1 << dropped - 1)
        table = distinct(middles.view(np.float32), ones)
        growth = (1 + 0.5**kept_bits / 2) ** 2
    return table, growth


def _priced_cells(exact: F32, anchors: F64, objective: Objective) -> PricedCells:
    """Finds prices on a compressed table, and gives each exact size that of its nearest cell."""
    (small,) = compress(exact[:WEIGHT], exact[WEIGHT].astype(np.int32), [PRICE_CELLS])
    prices = _prices(small, anchors, objective)
    _, cell_of_size = best_scores(exact, small[:WEIGHT].T, IOU)
    order = np.argsort(cell_of_size, kind="stable")
    used, starts, lengths = np.unique(cell_of_size[order], return_index=True, return_counts=True)

    table = exact.take(order, axis=1)
    weights = np.add.reduceat(table[WEIGHT], starts, dtype=float)
    table[WEIGHT] /= np.repeat(weights, lengths)
    ends = [end.reduceat(table[:WEIGHT], starts, axis=1) for end in (np.minimum, np.maximum)]
    return PricedCells(
        table=table,
        starts=np.append(starts, len(order)),
        hulls=np.vstack(ends),
        prices=prices[used],
        weights=weights / weights.sum(),
    )


def _prices(table: F32, anchors: F64, objective: Objective) -> F32:
    """Returns a price for each cell that makes the bound low, by gradient descent with momentum.

    The gradient depends on which anchors have the greatest surplus. A crowd of *probes* hunts for
    those as the prices change. A cell's price rises if more than one in k of them score above it.
    """
    random = np.random.default_rng(0)
    k = len(anchors)
    scores, _ = best_scores(table, anchors, objective)
    prices = scores * np.float32(0.8)
    sizes = table[:WEIGHT].T
    probes = np.resize(anchors, (PROBES, 2)).astype(np.float32)
    surpluses = np.zeros(PROBES)
    momentum = np.zeros(len(prices))
    third = PROBES // 3
    for done in np.arange(ROUNDS) / ROUNDS:
        # The best third stays. The next are its mutants, and the last are random cells and anchors.
        probes = probes[np.argsort(-surpluses, kind="stable")]
        best, mutants, newcomers = probes.reshape(3, third, 2)
        parents = best[random.integers(third, size=third)]
        strengths = random.uniform(1, 1.2, best.shape)
        mutants[:] = parents * strengths ** random.uniform(-1, 1, best.shape)
        newcomers[:] = sizes[random.integers(len(sizes), size=third)]
        some_anchors = anchors[random.permutation(k)[: third // 2]]
        newcomers[-len(some_anchors) :] = some_anchors

        temperature = 0.04 * 0.15**done / k
        cover = probe(table, prices, probes, objective, temperature, surpluses)
        momentum = 0.9 * momentum + 0.1 * (k * cover - 1)
        prices = (prices + 0.005 * 0.01**done * momentum).clip(0, 1).astype(np.float32)
    return prices


@kernel
def probe(
    table: F32, prices: F32, probes: F32, objective: Objective, temperature: float, surpluses: F64
) -> F32:
    """Fills in each probe's surplus. Returns, for each cell, the share of the probes that score
    above its price, when the probes are weighted by a softmax of their surpluses."""
    widths = table[WIDTH]
    heights = table[HEIGHT]
    weights = table[WEIGHT]
    for place, (probe_w, probe_h) in enumerate(probes):
        total = np.int32(0)
        for i in range(len(widths)):
            gain = _gain(widths[i], heights[i], probe_w, probe_h, objective, prices[i])
            total = np.int32(total + np.int32(gain * weights[i] * UNIT))
        surpluses[place] = total / UNIT
    # A power stands in for the exponential, whose last digits differ between machines.
    odds = np.maximum(1 + (surpluses - surpluses.max()) / temperature / 8, 0) ** 8
    odds /= odds.sum()
    cover = np.zeros_like(prices)
    for strong in np.flatnonzero(odds > 1e-4):
        probe_w, probe_h = probes[strong]
        share = np.float32(odds[strong])
        for i in range(len(widths)):
            gain = _gain(widths[i], heights[i], probe_w, probe_h, objective, prices[i])
            cover[i] += share if gain > ZERO else ZERO
    return cover


@kernel
def greatest_surplus(
    cells: PricedCells, objective: Objective, slack: float, most_work: int
) -> float:
    """Returns an upper bound on the surplus of any anchor.

    The rectangle with the highest bound is halved, until some anchor comes within `slack` of it.
    """
    low_ws, low_hs, high_ws, high_hs = cells.hulls
    whole = (low_ws.min(), low_hs.min(), high_ws.max(), high_hs.max())
    bound, _ = surplus_within(cells, whole, objective)
    # The queue gives its least entry first, so its bounds are negated.
    queue = [(-bound, whole)]
    reached = 0.0
    work = 0
    halvings = 0
    while True:
        negated, (low_w, low_h, high_w, high_h) = heapq.heappop(queue)
        if -negated <= reached + slack or work >= most_work:
            return -negated
        w = np.sqrt(low_w * high_w)
        h = np.sqrt(low_h * high_h)
        # Now and then, see what one real anchor reaches.
        if halvings % 8 == 0:
            surplus, _ = surplus_within(cells, (w, h, w, h), objective)
            reached = max(reached, surplus)
        halvings += 1
        if high_w / low_w > high_h / low_h:
            halves = (low_w, low_h, w, high_h), (w, low_h, high_w, high_h)
        else:
            halves = (low_w, low_h, high_w, h), (low_w, h, high_w, high_h)
        for half in halves:
            bound, scored = surplus_within(cells, half, objective)
            heapq.heappush(queue, (-bound, half))
            work += scored


@kernel
def surplus_within(
    cells: PricedCells, rectangle: Rectangle, objective: Objective
) -> tuple[float, int]:
    """Returns an upper bound for every anchor in the rectangle, and the work that it took.

    A box's best anchor in the rectangle is its own size, clamped into it.
    """
    table, starts, hulls, prices, weights = cells
    low_w, low_h, high_w, high_h = rectangle

    # Most cells can be passed over: even the size in their hull that is nearest gains nothing.
    hopes = np.empty_like(prices)
    for i in range(len(prices)):
        w = _clamp(low_w, hulls[LOW_W, i], hulls[HIGH_W, i])
        h = _clamp(low_h, hulls[LOW_H, i], hulls[HIGH_H, i])
        anchor_w = _clamp(w, low_w, high_w)
        anchor_h = _clamp(h, low_h, high_h)
        hopes[i] = pair_score(w, h, anchor_w, anchor_h, objective.by_ratio)

    total = 0.0
    work = len(prices)
    for cell in np.flatnonzero(hopes > prices):
        start = starts[cell]
        end = starts[cell + 1]
        price = prices[cell]
        units = np.int32(0)
        # An unsigned index cannot count from the end, so that the loop can be vectorised.
        for size in range(np.uint64(start), np.uint64(end)):
            w = table[WIDTH, size]
            h = table[HEIGHT, size]
            gain = _gain(w, h, _clamp(w, low_w, high_w), _clamp(h, low_h, high_h), objective, price)
            units = np.int32(units + np.int32(gain * table[WEIGHT, size] * UNIT))
        # Each size may have lost up to a unit by rounding down, and gets it back.
        count = end - start
        total += weights[cell] * (units + count) / UNIT
        work += count + 64
    return total, work


@kernel
def _gain(
    w: float, h: float, anchor_w: float, anchor_h: float, objective: Objective, price: float
) -> float:
    """How far a box's score exceeds its price, if it does."""
    score = above_cutoff(pair_score(w, h, anchor_w, anchor_h, objective.by_ratio), objective)
    return max(score - price, ZERO)  # type: ignore[return-value]


@kernel
def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
