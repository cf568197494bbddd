from itertools import combinations, product

import numpy as np
import pytest

import anchorsmith
from anchorsmith.engine import ceiling
from anchorsmith.engine.score import IOU, fitness
from support import plain

both_objectives = pytest.mark.parametrize(
    ("name", "objective"), [("iou", IOU), ("ratio", fitness(4))]
)


def candidates(sizes):
    """Every width with every height, and a fine grid between them."""
    axes = [np.union1d(side, np.geomspace(side.min(), side.max(), 12)) for side in sizes.T]
    return np.array(list(product(*axes)))


@both_objectives
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [1, 2])
def test_no_anchors_found_by_brute_force_beat_it(name, objective, seed, count):
    sizes = np.repeat(plain.random_sizes(8, seed), np.arange(8) % 3 + 1, axis=0)
    scores = plain.scores(sizes, candidates(sizes), objective)
    sets = np.array(list(combinations(range(scores.shape[1]), count)))
    best = scores[:, sets].max(axis=2).mean(axis=0).max()
    bound = anchorsmith.fit(sizes, anchors=count, objective=name, ceiling=True).metrics.ceiling
    assert best <= bound < best + 0.02


@both_objectives
@pytest.mark.parametrize(
    ("setting", "value"), [("ROUNDS", 3), ("MOST_WORK", 0), ("MOST_SIZES", 40), ("PRICE_CELLS", 5)]
)
def test_it_stays_true_however_it_is_starved(monkeypatch, name, objective, setting, value):
    sizes = plain.random_sizes(600)
    best = anchorsmith.fit(sizes, anchors=3, objective=name, restarts=50).anchors
    monkeypatch.setattr(ceiling, setting, value)
    poor = np.array([[5.0, 5], [6, 6], [900, 900]])
    assert ceiling.ceiling(sizes.T.copy(), poor, objective) >= plain.objective(
        sizes, best, objective
    )


@both_objectives
def test_the_surplus_of_a_rectangle_and_of_a_probe(name, objective):
    sizes = plain.random_sizes(128)
    table = np.vstack((sizes.T, np.full(128, 1 / 128))).astype(np.float32, order="C")
    prices, probes = np.full(128, 0.4, np.float32), plain.random_sizes(5, seed=1)

    def surplus(anchors):
        return (plain.scores(sizes, anchors, objective) - 0.4).clip(0).mean(axis=0)

    found = np.zeros(5)
    cover = ceiling.probe(table, prices, probes, objective, 1e-6, found)
    np.testing.assert_allclose(found, surplus(probes), atol=1e-6)
    assert np.array_equal(cover, plain.scores(sizes, probes, objective)[:, found.argmax()] > 0.4)

    hull = np.append(sizes.min(axis=0), sizes.max(axis=0))[:, None].copy()
    cells = ceiling.PricedCells(table, np.array([0, 128]), hull, prices[:1], np.ones(1))
    bound, _ = ceiling.surplus_within(cells, tuple(np.float32([30, 40, 60, 50])), objective)
    clamped = (
        plain.scores(sizes, sizes.clip((30, 40), (60, 50)), objective).diagonal() - 0.4
    ).clip(0)
    assert bound == pytest.approx(clamped.mean(), abs=1e-6)
    highest = surplus(candidates(sizes)).max()
    assert highest <= ceiling.greatest_surplus(cells, objective, 1e-4, 10**9) < highest + 0.001
