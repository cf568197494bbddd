"""A proven upper bound on the score of any k anchors. docs/ceiling.md has the proof.

Give each box any *price*. An anchor's *surplus* is the mean over boxes of how far its score exceeds
the price. No k anchors score more than the mean price plus k times the greatest surplus. Prices are
tuned by heuristics, which affect only how tight the bound is; the greatest surplus is bounded
rigorously, by branch and bound on the exact sizes.
"""

import heapq
import math

import numpy as np

from anchorsmith.arrays import F32, F64, I64
from anchorsmith.engine.climb import IOU, UNIT, ZERO, Objective, pair_score
from anchorsmith.engine.compress import compress, distinct
from anchorsmith.engine.kernel import kernel
from anchorsmith.engine.score import best_scores

PRICE_CELLS = 3072
PROBES, ROUNDS = 384, 3000
MOST_SIZES = 1_000_000
SLACK = 0.0005
"""The branching stops once the bound is this close to the best that these prices can give."""
MOST_WORK = 10_000_000_000
"""Or once it has scored this many sizes, or up to twice that for many: looser, and still true."""
FLOAT_ERROR = 2e-6
"""More than float32 can lose in one score."""


def ceiling(sizes: F32, anchors: F64, objective: Objective) -> float:
    """For as many anchors as `anchors` has; good ones make the search for prices quicker."""
    exact, growth = _coarsened(sizes)
    objective = objective._replace(cutoff=objective.cutoff / growth)
    (table,) = compress(exact[:2].copy(), exact[2].astype(np.int32), [PRICE_CELLS])
    prices = _prices(table.columns, anchors, objective)[: table.cells]

    _, cell = best_scores(exact, table.columns[:2, : table.cells].T, IOU)
    order = np.argsort(cell, kind="stable")
    exact, (used, starts) = exact.take(order, axis=1), np.unique(cell[order], return_index=True)
    weights = np.add.reduceat(exact[2].astype(float), starts)
    bounds = np.append(starts, len(order))
    exact[2] /= np.repeat(weights, np.diff(bounds))
    weights /= weights.sum()
    hulls = np.vstack(
        [ends.reduceat(exact[:2], starts, axis=1) for ends in (np.minimum, np.maximum)]
    )

    k = len(anchors)
    surplus = greatest_surplus(
        exact,
        bounds,
        hulls,
        prices[used],
        weights,
        objective,
        SLACK / k,
        int(MOST_WORK * (1 + len(order) / MOST_SIZES)),
    )
    bound = (math.fsum(weights * prices[used]) + k * (surplus + FLOAT_ERROR)) * growth
    return min(math.ceil((bound + FLOAT_ERROR) * 1e4) / 1e4, 1.0)


def _coarsened(sizes: F32) -> tuple[F32, float]:
    """Distinct sizes with counts, and the most by which rounding them can have lowered a score."""
    ones = np.ones(sizes.shape[1], np.int32)
    exact, growth = distinct(sizes, ones).columns, 1.0
    for kept_bits in range(10, 0, -1):
        if exact.shape[1] <= MOST_SIZES:
            break
        dropped = 23 - kept_bits
        middles = (sizes.view(np.int32) >> dropped << dropped) + (1 << dropped - 1)
        exact, growth = (
            distinct(middles.view(np.float32), ones).columns,
            (1 + 0.5**kept_bits / 2) ** 2,
        )
    return exact, growth


def _prices(table: F32, anchors: F64, objective: Objective) -> F32:
    """Descend a smoothed bound, while a crowd of probes hunts for the greatest surplus."""
    random, k = np.random.default_rng(0), len(anchors)
    prices = best_scores(table, anchors, objective)[0] * np.float32(0.8)
    cells = table[:2].T[table[2] > 0]
    probes = np.resize(anchors, (PROBES, 2)).astype(np.float32)
    surpluses, momentum = np.zeros(PROBES), np.zeros(len(prices))
    fresh = PROBES // 3
    for done in np.arange(ROUNDS) / ROUNDS:
        probes = probes[np.argsort(-surpluses, kind="stable")]
        parents = probes[random.integers(fresh, size=fresh)]
        probes[fresh : 2 * fresh] = parents * random.uniform(1, 1.2, (fresh, 2)) ** random.uniform(
            -1, 1, (fresh, 2)
        )
        probes[2 * fresh :] = cells[random.integers(len(cells), size=fresh)]
        probes[-min(k, fresh // 2) :] = anchors[random.permutation(k)[: fresh // 2]]
        cover = probe(table, prices, probes, objective, 0.04 * 0.15**done / k, surpluses)
        momentum = 0.9 * momentum + 0.1 * (k * cover - 1)
        prices = (prices + 0.005 * 0.01**done * momentum).clip(0, 1).astype(np.float32)
    return prices


@kernel
def probe(
    table: F32, prices: F32, probes: F32, objective: Objective, warmth: float, surpluses: F64
) -> F32:
    """Fill in each probe's surplus. Returns, for each cell, the share of a softmax over the probes
    that scores above its price."""
    widths, heights, shares = table[0], table[1], table[2]
    for p in range(len(probes)):
        a, b, total = probes[p, 0], probes[p, 1], np.int32(0)
        for i in range(len(widths)):
            gain = max(_counted(widths[i], heights[i], a, b, objective) - prices[i], ZERO)
            total = np.int32(total + np.int32(gain * shares[i] * UNIT))
        surpluses[p] = total / UNIT
    # A power stands in for the exponential, whose last digits differ between machines.
    odds = np.maximum(1 + (surpluses - surpluses.max()) / warmth / 8, 0) ** 8
    odds /= odds.sum()
    cover = np.zeros(len(widths), np.float32)
    for q in np.flatnonzero(odds > 1e-4):
        a, b, share = probes[q, 0], probes[q, 1], np.float32(odds[q])
        for i in range(len(widths)):
            cover[i] += (
                share if _counted(widths[i], heights[i], a, b, objective) > prices[i] else ZERO
            )
    return cover


@kernel
def greatest_surplus(
    sizes: F32,
    bounds: I64,
    hulls: F32,
    prices: F32,
    weights: F64,
    objective: Objective,
    slack: float,
    most_work: int,
) -> float:
    """An upper bound over all anchors. The rectangle with the highest bound is halved next.

    Cell c holds `sizes[:, bounds[c]:bounds[c + 1]]`, whose shares add up to 1 within the cell, and
    `hulls[:, c]` is the least width and height among them, then the greatest.
    """
    cells = sizes, bounds, hulls, prices, weights
    whole = hulls[0].min(), hulls[1].min(), hulls[2].max(), hulls[3].max()
    queue = [(-surplus_within(cells, whole, objective)[0], whole)]
    reached, work, step = 0.0, 0, 0
    while -queue[0][0] > reached + slack and work < most_work:
        _, (w0, h0, w1, h1) = heapq.heappop(queue)
        w, h = np.sqrt(w0 * w1), np.sqrt(h0 * h1)
        if step % 8 == 0:
            reached = max(reached, surplus_within(cells, (w, h, w, h), objective)[0])
        step += 1
        across = w1 / w0 > h1 / h0
        lower = (w0, h0, w, h1) if across else (w0, h0, w1, h)
        upper = (w, h0, w1, h1) if across else (w0, h, w1, h1)
        for half in (lower, upper):
            bound, scored = surplus_within(cells, half, objective)
            heapq.heappush(queue, (-bound, half))
            work += scored
    return -queue[0][0]


@kernel
def surplus_within(
    cells: tuple[F32, I64, F32, F32, F64],
    rectangle: tuple[float, float, float, float],
    objective: Objective,
) -> tuple[float, int]:
    """An upper bound for every anchor in the rectangle, and the work that it took.

    A box's best anchor in the rectangle is its own size, clamped into it.
    """
    (sizes, bounds, hulls, prices, weights), (w0, h0, w1, h1) = cells, rectangle
    hopes = np.empty(len(prices), np.float32)
    for c in range(len(prices)):
        # Both scores are highest between the two sizes that are nearest on each axis.
        w, h = min(max(w0, hulls[0, c]), hulls[2, c]), min(max(h0, hulls[1, c]), hulls[3, c])
        hopes[c] = pair_score(w, h, min(max(w, w0), w1), min(max(h, h0), h1), objective) - prices[c]
    total, work = 0.0, len(prices)
    for cell in np.flatnonzero(hopes > 0):
        start, end, price, units = bounds[cell], bounds[cell + 1], prices[cell], np.int32(0)
        for i in range(np.uint64(start), np.uint64(end)):
            w, h = sizes[0, i], sizes[1, i]
            score = _counted(w, h, min(max(w, w0), w1), min(max(h, h0), h1), objective)
            units = np.int32(units + np.int32(max(score - price, ZERO) * sizes[2, i] * UNIT))
        # Each size may have lost up to a unit, and gets it back.
        total += weights[cell] * (units + end - start) / UNIT
        work += end - start + 64
    return total, work


@kernel
def _counted(w: float, h: float, a: float, b: float, objective: Objective) -> float:
    score = pair_score(w, h, a, b, objective)
    return score if score > np.float32(objective.cutoff) else ZERO  # type: ignore[return-value]
